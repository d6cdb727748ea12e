PYTHON ?= python3
BIN := .venv/bin
FOLDERS := adapters bot inference training

.PHONY: run doctor test lint

run: .venv/.installed
	$(BIN)/deadpan run --config config.toml

doctor: .venv/.installed
	$(BIN)/deadpan doctor --config config.toml

test: .venv/.installed-dev
	$(BIN)/pytest

# mypy needs the four folders under the name that they install as.
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typing/deadpan
	for folder in $(FOLDERS); do ln -sfn ../../../$$folder build/typing/deadpan/$$folder; done
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -e '.[dev]'
	touch $@ .venv/.installed
