# Each target makes its own environment in .venv. It needs Python 3.11+ and a C compiler.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
BUILD_INPUTS := pyproject.toml setup.py $(wildcard cython_core/*)

.PHONY: example test test-install test-lowest test-sanitized lint

example: .venv/installed
	$(BIN)/msensemble identify workflows/example/plate.mzML.gz \
		--fasta workflows/example/proteins.fasta -o out
	@awk -F'\t' 'NR == 1 || $$3 == 1 { printf "%-15s %-10s %-8s %-12s %s\n", $$1, $$2, $$4, $$7, $$9 }' \
		out/proteins.tsv

test: .venv/installed-dev
	$(BIN)/pytest -q

test-install:
	PYTHON=$(PYTHON) bash .ci/install

test-lowest:
	PYTHON=$(PYTHON) bash .ci/lowest

test-sanitized: .venv/installed-dev
	bash .ci/sanitize

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cython-lint cython_core/*

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/installed
