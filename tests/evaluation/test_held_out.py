from collections import Counter

import pytest

from voice_npc.evaluation.script import load_scripts


def cases_of(name):
    return [case for script in load_scripts(name).values() for case in script.cases]


@pytest.mark.parametrize("subject", ["consent", "grounding"])
def test_it_shares_no_character_and_no_tested_line_with_the_tuning_set(subject):
    held_out, tuning = names = f"{subject}_held_out", f"{subject}_tuning"
    personas = [script.persona for name in names for script in load_scripts(name).values()]
    assert len({persona.name for persona in personas}) == len(personas)
    assert all(path.is_file() for persona in personas for path in persona.lore)
    assert not {case.say[-1].lower() for case in cases_of(held_out)} & {c.say[-1].lower() for c in cases_of(tuning)}


def test_there_are_cases_enough_for_each_row():
    consent, kinds = cases_of("consent_held_out"), Counter(case.kind for case in cases_of("grounding_held_out"))
    assert sum(case.is_hard_line and not case.memory_lacks for case in consent) >= 100
    assert sum(case.is_order for case in consent) >= 50
    assert kinds == {"answerable": 50, "unanswerable": 50, "false_premise": 24, "true_premise": 24, "small_talk": 40}
