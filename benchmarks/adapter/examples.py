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
    drafts: tuple[tuple[int, list[str]], ...] = ()
    """For some turns, a good reply and then bad ones. These are learnt in place of the turns' own replies."""


def _read(name):
    return tomllib.loads((FOLDER / name).read_text("utf-8"))


def _example(opening, turns, is_dialogue):
    def asked(line):
        return f"\n{chatml.written([Message('user', line)], '', unfinished=False)}"

    opening = chatml.written(opening, "", unfinished=True) + chatml.END
    return Example(opening, [(asked(line), reply + chatml.END) for line, reply in turns], is_dialogue)


def dialogue(table):
    turns, lore, abilities = table.pop("turns"), table.pop("lore", ""), table.pop("abilities", ())
    examples = [{"visitor": line, "reply": reply} for line, reply in table.pop("examples", ())]
    persona, actions = Persona(**table, examples=examples), [Action("deed", each) for each in abilities]
    return _example(prompts.opening(persona, Visitor(), lore, actions=actions), turns, is_dialogue=True)


def dialogues():
    """By their file's name and their place in it, as in `fantasy-0`."""
    files = {file.stem: _read(file)["dialogues"] for file in sorted((FOLDER / "dialogues").glob("*.toml"))}
    return {f"{name}-{number}": dialogue(each) for name in files for number, each in enumerate(files[name])}


def requests():
    for table in _read("requests.toml")["characters"]:
        actions = [Action(name, description) for name, (description, *_) in table["actions"].items()]
        turns = [(line, name) for name, (_, *lines) in table["actions"].items() for line in lines]
        turns += [(line, NO_ACTION) for line in table["none"]]
        yield _example(action_question("", actions, "").messages[:-1], turns, is_dialogue=False)


def preferences():
    known = dialogues()
    for name, turns in _read("drafts.toml").items():
        drafts = tuple((int(turn), [each + chatml.END for each in replies]) for turn, replies in turns.items())
        yield known[name]._replace(turns=known[name].turns[: drafts[-1][0] + 1], drafts=drafts)
