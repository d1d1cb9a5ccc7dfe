PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-quick faults bench lint check-install check-spark live-hooks live-frameworks census

demo: $(INSTALLED)
	@$(BIN)/ledger demo

test: $(INSTALLED)
	$(PYTEST)

test-quick: $(INSTALLED)
	$(PYTEST) -m "not postgresql and not more_seeds" tests/unit tests/contract

faults: $(INSTALLED)
	FAULTS_IN_FULL=1 FAULTS_SEED=$(SEED) $(BIN)/pytest --verbose --timeout 0 tests/faults

bench: $(INSTALLED)
	@LOGS="$(LOGS)" PYTHONPATH=tests $(BIN)/python -m benchmarks $(PARTS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install:
	PYTHON=$(PYTHON) scripts/check-install

check-spark: $(INSTALLED)
	$(BIN)/python scripts/check-spark

live-hooks: $(INSTALLED)
	scripts/live-hooks/run

live-frameworks: $(INSTALLED)
	scripts/live-frameworks/run $(RECIPES)

census: $(INSTALLED)
	$(if $(LOGS),,$(error Name a folder of Claude Code logs: make census LOGS=folder))
	@$(BIN)/python scripts/census "$(LOGS)" $(if $(DETAILS),--details)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
