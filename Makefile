BIN := .venv/bin

.PHONY: demo test

demo: .venv/installed
	$(BIN)/mosaic demo -o out/demo --overwrite

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q

.venv/installed: pyproject.toml
	test -d .venv || python3 -m venv .venv
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
