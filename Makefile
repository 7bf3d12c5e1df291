PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
MQSRUN := $(BIN)/mqsrun
INSTALLED := $(VENV)/installed
COMPILE := uv pip compile pyproject.toml --python-version 3.11 --no-header --no-annotate --quiet

.PHONY: reproduce test quick lint lowest newest bench reference lock

# Set up, download, and run the paper's study. Without STRICT=1 a failed download is survived:
# the study then runs on the shipped data and says what it left out.
reproduce: $(INSTALLED)
ifeq ($(STRICT),1)
	$(MQSRUN) fetch
	$(MQSRUN) experiment configs/paper.yaml --strict
else
	$(MQSRUN) fetch --allow-missing
	$(MQSRUN) experiment configs/paper.yaml
endif

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

quick: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not slow"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run a study, and then every learner, on the oldest or the newest libraries that pyproject.toml
# admits. Name the newest Python too, as in `make newest PYTHON=python3.15`.
lowest: PINS = --constraint requirements-lowest.lock
lowest newest: | $(VENV)
	$(PYTHON) -m venv --clear $(VENV)/$@
	$(VENV)/$@/bin/pip install --quiet $(PINS) .
	$(VENV)/$@/bin/mqsrun experiment quick --out $(VENV)/$@/quick
	$(VENV)/$@/bin/mqsrun experiment quick --out $(VENV)/$@/learners --datasets zoo --seeds 1 \
		--methods mqs,mqs-plus,c45,cart,evo-tree,acdt,id3,chaid

# ARGS goes to the benchmarks, as in ARGS="commands --write".
bench: $(INSTALLED)
	$(MQSRUN) fetch
	$(BIN)/python -m benchmarks $(ARGS)

# Write results/reference/ afresh, from strict runs.
reference: $(INSTALLED)
	$(MQSRUN) fetch
	$(MQSRUN) fetch informative
	$(BIN)/python scripts/write_reference.py

# Pin every dependency anew, for all platforms and Python versions. Needs uv.
lock:
	$(COMPILE) --upgrade --extra dev --universal --output-file requirements.lock
	$(COMPILE) --upgrade --resolution lowest-direct --output-file requirements-lowest.lock

$(INSTALLED): pyproject.toml requirements.lock | $(VENV)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable ".[dev]"
	touch $@

# Made once, ahead of the environments in it: parallel jobs would race to make it.
$(VENV):
	mkdir -p $@
