PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

demo: install
	$(BIN)/voice-npc demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32
	$(BIN)/lint-imports

test: lint
	$(BIN)/python -m pytest

bench: install
	$(BIN)/python -m benchmarks.latency
	$(BIN)/python -m benchmarks.word_errors
	$(BIN)/python -m benchmarks.turn_taking
	$(BIN)/python -m benchmarks.stopping
	$(BIN)/python -m benchmarks.crowd
	$(BIN)/python -m benchmarks.retrieval
	$(BIN)/python -m benchmarks.remembering
	$(BIN)/python -m benchmarks.town
	$(BIN)/python -m benchmarks.town --llm local

# Pins what is installed now. Run it on the oldest supported Python, so that the pins suit the newer ones too.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
