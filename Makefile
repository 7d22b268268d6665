PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-live test-models test-rest test-last lint bench constraints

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

# Tests in real time run one by one, and come first for the cores. The others take what time those leave.
test: install
	$(BIN)/python -m compileall -q voice_npc
	$(MAKE) --no-print-directory --keep-going -j3 test-live test-models test-rest test-last

test-live:
	$(BIN)/python -m pytest -m "live and not models" -o cache_dir=.pytest_cache/live

test-models:
	nice -n 8 $(BIN)/python -m pytest -m models -o cache_dir=.pytest_cache/models

test-rest:
	nice -n 8 $(MAKE) --no-print-directory lint
	nice -n 8 $(BIN)/python -m pytest -m "not live" $(LAST:%=--ignore=%)

# These start when one of the three above has ended, so that both cores are busy to the end.
LAST := $(addprefix tests/,providers release server sight story transports web)
test-last:
	nice -n 8 $(BIN)/python -m pytest -m "not live" -o cache_dir=.pytest_cache/last $(LAST)

# It takes hours, so each result is kept until the package changes, and a run that was stopped goes on where it was.
# Benchmarks that count things share the cores. Those that time things have them to themselves.
RESULTS := build/bench
SCORED := consent_held_out wishes_held_out grounding_held_out held_out
COUNTED := languages soak_simulated soak hearing crowd lookups forbidden word_errors recall coach commands guide voices mystery story_reading $(SCORED)
TIMED := pauses peers turn_taking latency latency_fast remembering retrieval town town_local fleet server long_memory speakers \
	stopping text_growth against_release
RUN_against_release := against_release --llm local:medium --llm local:medium/free --llm local:large
RUN_hearing := languages.hearing
RUN_latency_fast := latency --llm local:fast --scenario start
RUN_mystery := story.mystery
RUN_pauses := peers.pauses
RUN_recall := remembering --part recall
RUN_remembering := remembering --part history --part first_audio
RUN_soak_simulated := soak --simulated --minutes 1440
RUN_story_reading := story.reading
RUN_town_local := town --llm local

bench: install
	VOICE_NPC_THREADS=1 $(MAKE) --no-print-directory -j3 $(COUNTED:%=$(RESULTS)/%.txt)
	$(MAKE) --no-print-directory -j1 $(TIMED:%=$(RESULTS)/%.txt)
	tail -n +1 $(RESULTS)/*.txt

$(RESULTS)/%.txt: COMMAND = $(BIN)/python -m benchmarks.$(or $(RUN_$*),$*)
$(addprefix $(RESULTS)/,coach.txt languages.txt mystery.txt): export VOICE_NPC_SEED = 1
$(SCORED:%=$(RESULTS)/%.txt): COMMAND = VOICE_NPC_SEED=1 $(BIN)/voice-npc eval $* --transcript $(@:.txt=.jsonl)
$(RESULTS)/%.txt: $(shell find voice_npc -name '*.py' -o -name '*.np[yz]') $(wildcard voice_npc/language/data/*)
	mkdir -p $(@D)
	$(COMMAND) > $@.part
	mv $@.part $@

# Pins what is installed now. Run it on the oldest supported Python, so that the pins suit the newer ones too.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
