PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
WORKERS := --numprocesses auto --maxprocesses 4 --dist worksteal
PYTEST := $(BIN)/pytest $(WORKERS)
UV := build/uv/bin/uv
FLOORS := build/floors
WITNESS := build/witness
WITNESS_PYTHON ?= python3.12
FRAMEWORKS := google-adk strands-agents pydantic-ai crewai openai-agents langgraph \
	agent-framework-core smolagents traceloop-sdk

.PHONY: demo docs test test-quick test-floors witness faults bench lint check-install check-frameworks check-spark live-hooks live-frameworks census

demo: $(INSTALLED)
	@$(BIN)/ledger demo

docs: $(INSTALLED)
	$(BIN)/python scripts/write-commands-page > docs/reference/commands.md
	$(BIN)/python scripts/write-rules-page > docs/reference/rules.md

test: $(INSTALLED)
	$(PYTEST)

test-quick: $(INSTALLED)
	$(PYTEST) -m "not postgresql and not more_seeds" tests/unit tests/contract

test-floors: $(FLOORS)/installed
	$(FLOORS)/bin/pytest $(WORKERS) $(or $(TESTS),$$(grep -o '^tests[^ ]*' tests/floors.txt))

witness: $(WITNESS)/installed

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

check-frameworks: $(UV)
	@PYTHON=$(PYTHON) UV=$(UV) scripts/check-frameworks $(FRAMEWORKS)

check-spark: $(INSTALLED)
	$(BIN)/python scripts/check-spark

live-hooks: $(INSTALLED)
	scripts/live-hooks/run

live-frameworks: $(INSTALLED) $(UV)
	PATH="$(abspath $(dir $(UV))):$$PATH" scripts/live-frameworks/run $(RECIPES)

census: $(INSTALLED)
	$(if $(LOGS),,$(error Name a folder of Claude Code logs: make census LOGS=folder))
	@$(BIN)/python scripts/census "$(LOGS)" $(if $(DETAILS),--details)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

# uv keeps the versions in its output file where it can, so all else stays as in constraints.txt.
$(FLOORS)/installed: pyproject.toml constraints.txt scripts/list-floors | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) $(FLOORS)
	$(FLOORS)/bin/python scripts/list-floors > $(FLOORS)/floors.txt
	cp constraints.txt $(FLOORS)/versions.txt
	$(UV) pip compile --quiet --python $(FLOORS) --all-extras --constraints $(FLOORS)/floors.txt \
		--output-file $(FLOORS)/versions.txt pyproject.toml
	$(UV) pip install --quiet --python $(FLOORS) --requirements $(FLOORS)/versions.txt --editable .
	@touch $@

# An independent witness for the tests. It needs a later Python than the ledger does.
$(WITNESS)/installed:
	$(WITNESS_PYTHON) -m venv --clear $(WITNESS)
	$(WITNESS)/bin/pip install --quiet aics-witness==0.1.0 aics-tlog==0.2.1
	@touch $@

$(UV):
	$(PYTHON) -m venv build/uv
	build/uv/bin/pip install --quiet uv==0.14.0
