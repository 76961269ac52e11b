PYTHON ?= python3
BIN := .venv/bin

.PHONY: install quickstart test test-system test-cluster lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cgplab needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

quickstart: install
	$(BIN)/cgplab run configs/quickstart.yaml

test: install
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m 'not system and not cluster'

test-system: install
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m system

test-cluster: install
	$(BIN)/pytest -m cluster

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
