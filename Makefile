# Each target does its own set-up.
BIN := .venv/bin
PYTEST_ARGS ?=
# One more than the cores, since tests also wait.
WORKERS ?= $(shell expr $$(nproc) + 1)
FUZZ_SECONDS ?= 900

.PHONY: demo test quick lint bench fuzz lock setup setup-tests

demo: setup
	@$(BIN)/python -m demo

test: setup-tests
	$(BIN)/pytest -rs -n $(WORKERS) --dist loadfile $(PYTEST_ARGS)

# No box, browser or database server, and few examples of each property.
quick: setup
	$(BIN)/pytest -q -n $(WORKERS) --dist loadfile -m "not sandbox and not slow" --hypothesis-profile=quick $(PYTEST_ARGS)

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m bench

# Rounds of every property test, with fresh seeds, until one fails or the time is up.
fuzz: setup
	end=$$(($$(date +%s) + $(FUZZ_SECONDS))); while [ $$(date +%s) -lt $$end ]; do \
		$(BIN)/pytest -q -x -n auto -m hypothesis --hypothesis-profile=fuzz $(PYTEST_ARGS) || exit; done

lock: setup
	$(BIN)/uv pip compile pyproject.toml --extra otlp --group dev --generate-hashes --universal --no-header \
		--quiet -o requirements.lock

setup:
	@scripts/install-packages.sh
	@scripts/make-venv.sh

setup-tests:
	@scripts/install-packages.sh --tests
	@scripts/make-venv.sh
