"""The adapter's training examples, as the very prompts that a conversation makes."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from voice_npc.dialogue.requests import action_question
from voice_npc.personas import prompts
from voice_npc.personas.actions import NO_ACTION
from voice_npc.personas.persona import Persona
from voice_npc.providers.local import chatml
from voice_npc.providers.protocols import Message
from voice_npc.scene import Action, Visitor

FOLDER = Path(__file__).parent


class Example(NamedTuple):
    opening: str
    turns: list[tuple[str, str]]
    """What is read, and what the model is to write after it."""
    is_dialogue: bool
    """Otherwise each turn follows the opening alone. They share it, since reading it takes most of the time."""


def _example(opening, turns, is_dialogue):
    def asked(line):
        return f"\n{chatml.written([Message('user', line)], '', unfinished=False)}"

    opening = chatml.written(opening, "", unfinished=True) + chatml.END
    return Example(opening, [(asked(line), reply + chatml.END) for line, reply, *_ in turns], is_dialogue)


def dialogue(table):
    turns, lore, abilities = table.pop("turns"), table.pop("lore", ""), table.pop("abilities", ())
    examples = [{"visitor": line, "reply": reply} for line, reply in table.pop("examples", ())]
    persona, actions = Persona(**table, examples=examples), [Action("deed", each) for each in abilities]
    return _example(prompts.opening(persona, Visitor(), lore, actions=actions), turns, is_dialogue=True)


def tables(folder, name, key):
    for file in sorted((FOLDER / folder).glob(f"{name}.toml")):
        yield from tomllib.loads(file.read_text("utf-8"))[key]


def dialogues(name="*"):
    return map(dialogue, tables("dialogues", name, "dialogues"))


def labelled_lines():
    """The visitors' lines, of the turns that end with their kind. Small talk and requests have their act too."""
    for line, _, *labels in (turn for table in tables("dialogues", "*", "dialogues") for turn in table["turns"]):
        if labels and prompts.bare(line):
            yield prompts.bare(line), *labels, *["other"] * (labels[0] not in ("chat", "request"))


def requests(name="*"):
    for table in tables("requests", name, "characters"):
        actions = [Action(name, description) for name, (description, *_) in table["actions"].items()]
        turns = [(line, name) for name, (_, *lines) in table["actions"].items() for line in lines]
        turns += [(line, NO_ACTION) for line in table["none"]]
        yield _example(action_question("", actions, "").messages[:-1], turns, is_dialogue=False)
