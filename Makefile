PYTHON ?= python3
BIN := .venv/bin

.PHONY: verify test lint report benchmarks

verify: .venv/installed  ## decide every statement of the paper
	$(BIN)/nbdpd verify

test: .venv/installed
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

report: .venv/installed  ## regenerate derivations/
	$(BIN)/nbdpd report

benchmarks: .venv/installed  ## measure everything, and rewrite docs/benchmarks.md
	$(BIN)/python benchmarks/run.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e ".[test,lint]"
	$(BIN)/python -m compileall -q symbolic_nbdpd
	touch $@
