PYTHON ?= python3
OUT ?= results
BIN := .venv/bin

reproduce = $(BIN)/cgplab $1 configs/$2.yaml --out '$(OUT)' $(OPTIONS) && $(BIN)/cgplab report '$(OUT)'/$2 || exit

.PHONY: install quickstart reproduce-reorder reproduce-gomea test test-system test-cluster lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cgplab needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

quickstart: install
	$(BIN)/cgplab run configs/quickstart.yaml

# Each goes on where it was interrupted. OUT is the workspace, and OPTIONS go to every experiment, as in
# OPTIONS='--set seeds=5 --workers 4'.
reproduce-reorder: install
	for name in table1 operators; do $(call reproduce,run,reorder-$$name); done
	for name in protocol protocol-multiply; do $(call reproduce,tune,reorder-$$name); done

reproduce-gomea: install
	for name in table2 table3 table4 figure2; do $(call reproduce,run,gomea-$$name); done

test: install
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m 'not system and not cluster'

test-system: install
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m system

test-cluster: install
	$(BIN)/pytest --numprocesses=2 --dist=loadfile -m cluster

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
