# Each target does its own set-up.
BIN := .venv/bin
PYTEST_ARGS ?=
FUZZ_SECONDS ?= 900

.PHONY: demo test lint bench fuzz lock setup setup-tests

demo: setup
	@$(BIN)/python -m demo

test: setup-tests
	$(BIN)/pytest -rs $(PYTEST_ARGS)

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
