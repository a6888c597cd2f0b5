PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: install demo test test-all format

install: .venv/.installed

demo: install
	$(BIN)/maskwright synth examples/support.jsonl -o .venv/demo.jsonl --spans-column entities -n 2 --force
	@$(BIN)/python examples/compare.py examples/support.jsonl .venv/demo.jsonl

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -q -m "not slow" --numprocesses 2

test-all: test
	.ci/browser
	$(BIN)/pytest -q -m slow --numprocesses 2 --dist loadfile

format: .venv/.installed-dev
	$(BIN)/python scripts/write_keywords.py
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[data,share,train,private,eval,play]"
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[data,share,train,private,eval,harness,ray,play,spacy,dev]"
	@touch $@ .venv/.installed
