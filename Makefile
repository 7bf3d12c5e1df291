PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
MQSRUN := $(BIN)/mqsrun
INSTALLED := $(VENV)/installed

.PHONY: reproduce test lint bench reference lock

# Set up, download, and run the paper's study. Without STRICT=1 a failed download is survived:
# the study then runs on the shipped data and says what it left out.
reproduce: $(INSTALLED)
ifeq ($(STRICT),1)
	$(MQSRUN) fetch
	$(MQSRUN) experiment configs/paper.yaml --strict
else
	-$(MQSRUN) fetch
	$(MQSRUN) experiment configs/paper.yaml
endif

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(MQSRUN) fetch
	$(MQSRUN) fetch configs/false-positives.yaml
	$(BIN)/python -m benchmarks

# Write results/reference/ afresh, from strict runs.
reference: $(INSTALLED)
	$(MQSRUN) fetch
	$(BIN)/python scripts/write_reference.py

# Pin every dependency anew, for all platforms and Python versions. Needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable ".[dev]"
	touch $@
