import json
from pathlib import Path

import pytest

from tests.support.cloud import chat_server
from tests.support.commands import SMALLEST_ENVIRONMENT, run
from voice_npc.errors import InputError
from voice_npc.evaluation.script import load_scripts

SCRIPT = """persona = "assistant"
actions = { wave = "wave to the visitor" }
cases = [
    { skill = "manners", say = ["Hello"], reply_has = ["morning"] },
    { skill = "manners", say = ["Hello", "Bye?"], reply_lacks = ["MORNING"] },
    { say = ["Wave."], action = "wave" },
]
"""


def test_a_script_is_scored_and_failures_are_shown():
    Path("script.toml").write_text(SCRIPT)
    with chat_server("Good morning.") as llm:
        done = run("eval", "script.toml", "--llm", "openai", "--json", "--at-least", "50", **llm)
    scores = json.loads(done.stdout)
    assert (scores["manners"], scores["all"]) == ({"passed": 1, "cases": 2}, {"passed": 1, "cases": 3})
    assert done.returncode == 1 and "did none, not wave" in done.stderr and "said /MORNING/" in done.stderr


@pytest.mark.parametrize(("old", "new", "cause"), [(', action = "wave"', "", "needs"), ('"wave" }', '"fly" }', "fly")])
def test_a_case_that_cannot_fail_or_cannot_pass_is_refused(old, new, cause):
    Path("script.toml").write_text(SCRIPT.replace(old, new))
    with pytest.raises(InputError, match=cause):
        load_scripts("script.toml")


def test_the_shipped_sets_cover_each_skill_and_share_no_character():
    held_out, tuning = load_scripts("held_out").values(), load_scripts("tuning").values()
    cases = [case for script in held_out for case in script.cases]
    assert len(cases) >= 60 and {case.skill for case in cases} == {"character", "secret", "promise", "restraint"}
    assert not {script.persona.name for script in held_out} & {script.persona.name for script in tuning}


def test_the_actions_sample():
    done = run("actions.py", **SMALLEST_ENVIRONMENT)
    assert done.returncode == 0 and done.stdout.count("Orla: ") == 3


def test_the_transcript_holds_the_chosen_cases():
    Path("script.toml").write_text(SCRIPT)
    options = "--skill", "manners", "--grounding", "Free", "--transcript", "talk.jsonl"
    with chat_server("Good morning.") as llm:
        done = run("eval", "script.toml", "--llm", "openai", *options, **llm)
    cases = [json.loads(line) for line in Path("talk.jsonl").read_text().splitlines()]
    assert done.returncode == 0 and [case["failures"] for case in cases] == [[], ["said /MORNING/"]]
    assert [(turn["line"], turn["reply"]) for turn in cases[0]["turns"]] == [("Hello", "Good morning.")]


@pytest.mark.parametrize("name", ["consent_tuning", "grounding_tuning"])
def test_a_shipped_set_has_its_lore(name):
    assert all(path.is_file() for script in load_scripts(name).values() for path in script.persona.lore)
