import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voice_npc.errors import InputError
from voice_npc.memory.lore.files import read_lore
from voice_npc.memory.lore.passages import split
from voice_npc.story.conditions import holds, parse

STORY = {"arrested": True, "clues": 2, "culprit": "Edda", "visitor.has_locket": True, "trust": 2}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("arrested and visitor.has_locket and trust >= 2", True),
        ("Arrested AND NOT Visitor.Bribed", True),
        ("has_locket or visitor.arrested", False),
        ("never_set", False),
        ("never_set == 0 and never_set < 1 and never_set == false", True),
        ("1 < clues + 1 <= 3 and trust > -1", True),
        ("culprit == “edda”", True),
        ("culprit > 3", False),
        ("not (arrested\n or clues)", False),
        ("visitor.format or visitor._x", False),
    ],
)
def test_a_condition(condition, expected):
    assert holds(condition, STORY) is expected


@pytest.mark.parametrize(
    "text",
    ["a = 1", "a && b", "a and", "open('x')", "a.b", "visitor.a.__class__", "9 ** 9 ** 9", "'a' * 9", "[a]", "(" * 400],
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="not a condition"):
        parse(text)


@given(st.lists(st.sampled_from([*"()-+<>. ", "==", " and ", " not ", "visitor", "clues", "culprit", "'x'", "1e999"])))
def test_whatever_is_accepted_can_be_evaluated(tokens):
    with contextlib.suppress(InputError):
        assert parse("".join(tokens)).holds(STORY) in (True, False)


@pytest.mark.parametrize(
    "line", ["When: arrested", "**when:** `Arrested`.", "- WHEN : arrested", "When: arrested\n---"]
)
def test_a_lore_condition_covers_its_section_and_those_inside(line):
    passages = split(
        f"# Town\n\nQuiet.\n\n## Jail\n{line}\n\nFull.\n\n### Cell\nWhen: trust > 2\n\nEdda.\n\n## Inn\n\nOpen."
    )
    for story, known in (({}, "Quiet. Open."), (STORY, "Quiet. Full. Open."), ({"trust": 3}, "Quiet. Open.")):
        assert " ".join(each.text for each in passages if each.is_unlocked(story)) == known


@pytest.mark.parametrize("time", ["every spring, at dawn", "Tuesdays and market days", "1204", "12 May 1204"])
def test_lore_that_tells_when_something_happens_stays_whole_with_a_remark(time):
    reading = read_lore({}, f"## The fair\nWhen: {time}\n\nIt has geese.")
    assert [(each.when, time in each.text) for each in reading.passages] == [((), True)]
    assert "locks nothing" in reading.omissions


@pytest.mark.parametrize("condition", ["arrested and", "trust => 2", "gate_open is open", "!arrested"])
def test_a_broken_lore_condition_is_an_error_and_never_unlocks(condition):
    with pytest.raises(InputError, match=r"lore_text: When: .* is not a condition"):
        read_lore({}, f"When: {condition}\n\nEdda did it.")
