PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: book test test-slow test-device test-gpu accept released-book lab lint sync setup

book: $(READY)  ## execute every chapter and build _build/html
	$(BIN)/blmlib book

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

test-slow: $(READY)  ## killed sweeps, torchrun, whole reports, real encoders, sets of the paper's size
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal -m slow

test-device: $(READY)  ## every study's smallest run on an emulated second device, beside the CPU's
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal tests/devices --device emulated

test-gpu: $(READY)  ## the same tests on CUDA; the benchmark among them writes its record into _build
	HF_HUB_OFFLINE=1 $(BIN)/pytest tests/devices --device cuda

accept: $(READY)  ## after make book; it needs Chromium
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup tests/acceptance

released-book: $(READY)  ## the release's own notebooks, unchanged, on today's library
	rm -rf _build/released && mkdir -p _build/released
	git archive 801e0c0 notebooks book _config.yml _toc.yml | tar -x -C _build/released
	$(BIN)/blmlib book --source _build/released --out _build/released-html

lab: $(READY)
	$(BIN)/jupyter lab notebooks $(LAB_FLAGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

sync: $(READY)  ## write each .ipynb from its .py, without outputs, and the README's figures from the records
	$(BIN)/python tests/pairing.py
	$(BIN)/python book/headline.py
	$(BIN)/python book/parameter_tables.py

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "blmlib needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[cluster,dev,lab]'
	touch $@
