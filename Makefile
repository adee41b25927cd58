PYTHON ?= python3
BIN := .venv/bin
# Two workers have a core each, so more threads would only wait for one another.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile -rfER
export DENO_NO_UPDATE_CHECK := 1

.PHONY: run test quick lint benchmark chromium

run: .venv/app
	$(BIN)/lcnn-viz

test: lint chromium
	$(PYTEST)

# The tests that need no browser.
quick: .venv/test
	$(PYTEST) --ignore tests/browser --ignore tests/site

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/deno fmt --check
	$(BIN)/deno lint
	$(BIN)/deno check --quiet $(wildcard lcnn_viz/*/web/*.js lcnn_viz/hosts/*/web/*.js)

benchmark: .venv/benchmark chromium
	$(BIN)/python -m benchmarks

# The one on PATH; else Debian's, if we may install it; else Playwright's own.
chromium: .venv/test
	@command -v chromium || command -v chromium-browser \
	|| { [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/app: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/test .venv/benchmark: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	@touch $@
