"""What a character card's words become, and what an import says of the rest."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import run
from voice_npc.errors import InputError
from voice_npc.language.card_speech import speech
from voice_npc.memory.lore.macros import expand
from voice_npc.personas.cards import UNPROMPTED, read_card
from voice_npc.personas.files import load_persona


def read(**fields):
    Path("card.json").write_text(json.dumps({"name": "Tom Reed"} | fields))
    remarks = []
    return read_card(Path("card.json"), remarks.append), " ".join(remarks)


def examples(text):
    table, remarks = read(mes_example=text)
    return [(example["visitor"], example["reply"]) for example in table["examples"]], remarks


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (
            '*waves* Hello {{user}}, they call me "the Fox". What do you need?',
            'Hello friend, they call me "the Fox". What do you need?',
        ),
        ("That is **not for sale**, friend.", "That is not for sale, friend."),
        ("**Stop right there!** Who are you?", "Stop right there! Who are you?"),
        ("I would *never in my life* cheat you.", "I would never in my life cheat you."),
        ("I would ***never ever*** do _that_.", "I would never ever do that."),
        ("*Never* do that. *You*! Out. *points*", "Never do that. You! Out."),
        ("* ties off the rope * Evening. _nods slowly_", "Evening."),
        ("Evening *He ties off the rope.* Step in.", "Evening Step in."),
        ("*He lifts the **heavy** oar.* Step in.", "Step in."),
        ('Tom wipes his hands. "Two coppers," he says.', "Two coppers."),
        ('The door creaks. "Who is there?"', "Who is there?"),
        ("*He looks up.* “Well,” he says, “come *right* in.”", "Well, come right in."),
        ('"*Get out!*" *He points.*', "Get out!"),
        ('*He looks up. "Evening," he says.*', "Evening."),
        ('*The so-called "Fox" grins.* Evening.', "Evening."),
        ('The so-called "Fox" lifts his hat. "Evening."', "Evening."),
        ('He turns. "Evening." He spits. "Well, get in', "Evening. Well, get in"),
        ("{{char}}: Evening.", "Evening."),
        ("![the ferry](ferry.png)\n---\nEvening.<br>Step in.", "Evening. Step in."),
    ],
)
def test_a_greeting_is_what_the_character_says(written, said):
    assert read(first_mes=written)[0]["greeting"] == said


@pytest.mark.parametrize(
    "line",
    [
        'They call me "the Fox." Mind your purse.',
        "Welcome to “The Drowned Bell”. Sit anywhere.",
        '"The Fox," they call me. What do you need?',
        'My father always said, "Never trust a goat." He was right, I think.',
        'The sign says, "No entry." Go away.',
        '"Fox" is what they call him.',
        'A 6" nail and a 4" one.',
        "It costs 2 * 3 * 4 coppers, or 5*6*7.",
        "Ask for old_tom_reed.",
    ],
)
def test_speech_with_something_quoted_in_it_is_kept_whole(line):
    table, remarks = read(first_mes=line)
    assert (table["greeting"], remarks) == (line, "")


@given(st.lists(st.sampled_from(["w", "W", " ", " ", ". ", ", ", "? ", "*", "**", '"', "“", "”", "\n", " he "])))
def test_every_word_is_either_said_or_reported(parts):
    text = "".join(f"{part}{number}x" if part in "wW" else part for number, part in enumerate(parts))
    said, cut = speech(text, ["Tom"])
    assert sorted(re.findall(r"\d+x", " ".join([said, *cut]))) == sorted(re.findall(r"\d+x", text))


@pytest.mark.parametrize("label", ["<char>:", "<BOT>:", "{{Char}} :", "Tom:", "TOM REED:", "**{{char}}:**"])
def test_every_label_of_the_character_starts_its_turn(label):
    assert examples(f"<START>\r\n<user>: Deep?\r\n{label} Very.") == ([("Deep?", "Very.")], "")


def test_lines_of_the_character_alone_are_examples_too():
    text = (
        "<START>\n{{char}}: Mind the step.\n{{char}}: Sit.\n<START>\n{{user}}: *nods*\n{{char}}: Good.\n<START>\nRow."
    )
    assert examples(text)[0] == [(UNPROMPTED, line) for line in ("Mind the step.", "Sit.", "Good.", "Row.")]


def test_exchanges_are_preferred_and_what_does_not_fit_is_reported():
    kept, remarks = examples("At dusk.\n" + "{{char}}: Hm.\n" * 7 + "You: Oi.\nYou: Deep?\nTom: Very.\nYou: Bye.")
    assert kept == [(UNPROMPTED, "Hm.")] * 5 + [("Oi. Deep?", "Very.")]
    assert "2 of the 8 examples" in remarks and "At dusk" in remarks and "Bye" in remarks


@pytest.mark.parametrize(
    ("written", "value", "is_reported"),
    [
        ("{{roll:d6}} {{ROLL:20}} {{roll::2d6+3}} {{roll 1}}", "3 10 10 1", True),
        (r"{{random:Well\, well,Hi}} {{pick::at 10:30, sharp::later}}", "Well, well at 10:30, sharp", True),
        ("{{random:{{char}},{{user}}}}", "Tom", True),
        ("a{{// {{char}} lies}}{{comment: b}}{{hidden_key:c}}{{time}}{{roll:many}}", "a", True),
        ("{{ USER }} <Char> {{reverse:olleH}}{{original}}", "friend Tom Hello", False),
    ],
)
def test_macros(written, value, is_reported):
    remarks = []
    assert expand(written, "Tom", "friend", remarks.append) == value and bool(remarks) == is_reported


def test_a_card_from_before_v1():
    card = {
        "char_name": "Tam",
        "char_persona": "{{char}} herds goats.",
        "char_greeting": "Morning!",
        "world_scenario": "A hill.",
        "example_dialogue": "You: Goats?\nTam: Forty.",
    }
    Path("tam.json").write_text(json.dumps(card))
    tam = load_persona("tam.json")
    assert (tam.name, tam.description, tam.greeting, tam.backstory) == (
        "Tam",
        "Tam herds goats.",
        "Morning!",
        "A hill.",
    )
    assert [(each.visitor, each.reply) for each in tam.examples] == [("Goats?", "Forty.")]


def test_an_import_says_what_it_leaves_out():
    entries = [{"name": "Draft", "content": "@@dont_activate\nUnused."}, {"name": "Boat", "content": "It leaks."}]
    table, _ = read(
        first_mes="*spits* It is {{time}}.",
        alternate_greetings=["Oi."],
        tags=[],
        scenario={"place": "river"},
        character_book={"entries": entries},
        extensions={"depth_prompt": {"prompt": "{{char}} is tired."}, "world": "River"},
    )
    assert table["personality"] == "Tom Reed is tired." and table["lore_text"] == "## Boat\n\nIt leaks.\n\n"
    assert run("personas", "import", "card.json").stdout.splitlines()[:-1] == [
        "Left out the macro {{time}}.",
        "Cut from the greeting as narration: 'spits'.",
        "Left out the lorebook entry 'Draft', which is marked @@dont_activate.",
        "Left out these fields: alternate_greetings, scenario, extensions.world.",
    ]


def test_world_info_imports_as_lore_and_is_no_persona():
    Path("River.json").write_text(json.dumps({"name": "River", "entries": {"0": {"key": ["eel"], "content": "Big."}}}))
    assert run("personas", "import", "River.json").returncode == 0
    assert Path("personas/lore/River.md").read_text() == "## eel\nKeywords: eel\n\nBig.\n\n"
    assert "already exists" in run("personas", "import", "River.json").stderr
    with pytest.raises(InputError, match="is World Info"):
        load_persona("River.json")
