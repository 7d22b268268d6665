from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.support.data import ROOT
from tests.support.written import written
from voice_npc.cli.app import app
from voice_npc.personas.story_check import StoryCheck


def topics(*rules):
    return "".join(f'[[topics]]\nasks = ["Ask {n}"]\nsay = "So."\n{rule}\n' for n, rule in enumerate(rules))


@pytest.mark.parametrize(
    ("rules", "fault"),
    [
        (['when = "arested"', "sets = { arrested = true }"], "nothing sets arested. Did you mean arrested?"),
        (['when = "has_key"', "sets = { visitor.has_key = true }"], "Did you mean visitor.has_key?"),
        (['when = "turst > 1"'], "Did you mean trust?"),
        (['when = "gate and not gate"'], "nothing can make 'gate and not gate' true"),
        (['when = "trust > 5"'], "nothing can make"),
        (["when = 'end == \"jail\"'", 'sets = { end = "gaol" }'], "nothing can make"),
        (['when = "gate"', "sets = { gate = false }"], "nothing can make"),
        (['when = "hen"\nsets = { egg = true }', 'when = "egg"\nsets = { hen = true }'], "nothing can make"),
        (['when = "visitor.clues >= 3"', *["adds = { visitor.clues = 1 }"] * 2], "nothing can make"),
        (['when = "visitor.clues >= 3"', *["adds = { visitor.clues = 1 }"] * 3], ""),
        (['when = "visitor.clues == 7"', "adds = { visitor.clues = 1 }\nrepeats = true"], ""),
        (['when = "clue_1 and clue_2"', "sets = { clue_1 = true }"], ""),
        (['when = "not met"\nsets = { met = true }', 'when = "met and trust >= 2 and hour > 20"'], ""),
    ],
)
def test_what_is_surely_wrong(rules, fault):
    faults, _ = StoryCheck([name := written("Ola", topics(*rules))]).findings(name)
    assert fault in " ".join(faults) and bool(faults) == bool(fault)


def test_names_are_followed_through_lore_and_neighbours_and_may_be_left_to_the_game():
    ola = written("Ola", f'lore = ["town.md"]\n{topics("sets = { flod = true }")}', "cast")
    written("Bo", topics("sets = { arrested = true }"), "cast")
    Path("cast/town.md").write_text("## Jail\nWhen: arrested and night and not flood\n\nFull.")
    faults, doubts = StoryCheck([ola]).findings(ola)
    assert (
        "the lore 'town, Jail': nothing sets flood" in faults[0] and "sets night" in doubts[1] and "flod" in doubts[0]
    )
    assert CliRunner().invoke(app, ["personas", "check", "cast"]).exit_code == 2
    written("Ola", 'lore = ["town.md"]\nset_by_game = ["Night", "flood"]', "cast")
    assert StoryCheck([ola]).findings(ola) == ([], [])
    assert CliRunner().invoke(app, ["personas", "check", "cast", str(ROOT / "personas/clock_tower")]).exit_code == 0
