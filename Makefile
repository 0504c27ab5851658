BIN := .venv/bin
FLOORS ?= .venv-floors
TESTS ?= tests

.PHONY: demo test floors

demo: .venv/light
	$(BIN)/mosaic demo -o out/demo --overwrite

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q $(TESTS)

# The tests on the oldest version of each library that pyproject.toml allows.
floors: $(FLOORS)/installed
	$(FLOORS)/bin/pytest -q $(TESTS)

.venv/light: pyproject.toml
	test -d .venv || python3 -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: pyproject.toml
	test -d .venv || python3 -m venv .venv
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

$(FLOORS)/installed: pyproject.toml
	test -d $(FLOORS) || python3 -m venv $(FLOORS)
	sed -nE 's/.*"([a-z][a-z0-9-]+)>=([0-9.]+)".*/\1==\2/p' pyproject.toml > $(FLOORS)/floors.txt
	$(FLOORS)/bin/pip install -q -c $(FLOORS)/floors.txt -e ".[dev]"
	touch $@
