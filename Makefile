PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-live test-rest lint bench constraints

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

# Tests on real models and in real time run one by one, on one core. Everything else runs beside them.
test: install
	$(BIN)/python -m compileall -q voice_npc
	$(MAKE) --no-print-directory --keep-going -j2 test-live test-rest

test-live:
	$(BIN)/python -m pytest -m live -o cache_dir=.pytest_cache/live

test-rest:
	nice -n 8 $(MAKE) --no-print-directory lint
	nice -n 8 $(BIN)/python -m pytest -m "not live"

bench: install
	$(BIN)/python -m benchmarks.text_growth
	$(BIN)/python -m benchmarks.retrieval
	$(BIN)/python -m benchmarks.remembering
	$(BIN)/python -m benchmarks.lookups
	$(BIN)/python -m benchmarks.speakers
	$(BIN)/python -m benchmarks.town
	$(BIN)/python -m benchmarks.town --llm local
	$(BIN)/python -m benchmarks.latency
	$(BIN)/python -m benchmarks.latency --llm local:fast --scenario start
	$(BIN)/python -m benchmarks.against_release --llm local:medium --llm local:medium/free --llm local:large
	$(BIN)/python -m benchmarks.word_errors
	$(BIN)/python -m benchmarks.turn_taking
	$(BIN)/python -m benchmarks.stopping
	$(BIN)/python -m benchmarks.crowd
	$(BIN)/python -m benchmarks.fleet
	$(BIN)/python -m benchmarks.peers
	$(BIN)/python -m benchmarks.peers.pauses
	$(BIN)/python -m benchmarks.soak
	$(BIN)/python -m benchmarks.soak --simulated --minutes 1440

# Pins what is installed now. Run it on the oldest supported Python, so that the pins suit the newer ones too.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
