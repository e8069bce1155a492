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

# It stops at the first failure, so running out of time (status 124) means that there was none.
fuzz: setup
	timeout --signal=INT $(FUZZ_SECONDS) $(BIN)/pytest -x -n auto -m hypothesis --hypothesis-profile=fuzz --timeout=0 \
		$(PYTEST_ARGS) || [ $$? = 124 ]

lock: setup
	$(BIN)/uv pip compile pyproject.toml --extra otlp --group dev --generate-hashes --universal --no-header \
		--quiet -o requirements.lock

setup:
	@scripts/install-packages.sh
	@scripts/make-venv.sh

setup-tests:
	@scripts/install-packages.sh --tests
	@scripts/make-venv.sh
