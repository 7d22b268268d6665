"""Reads Character Cards up to V3, as JSON or inside a PNG. Real cards stray from the spec, so this is lenient."""

import base64
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voice_npc.errors import InputError
from voice_npc.language import card_speech
from voice_npc.memory.lore import lorebook
from voice_npc.memory.lore.macros import Report, expand
from voice_npc.util.documents import lower_keyed, read_json, text_in

SUFFIXES = (".json", ".png")
MAX_CARD_BYTES = 50_000_000
_MAX_EXAMPLES = 6
_MAX_NAME_CHARACTERS = 80
# An example needs a visitor's turn. This one is a note, as the visitor's arrival is in the prompt.
UNPROMPTED = "[The visitor waits for you to speak.]"
_VISITOR = r"\{\{ *(?:user|random_user_\d+) *\}\}|<user>|you|user"
_CHARACTER = r"\{\{ *(?:char|bot) *\}\}|<bot>|<char>"
_OLDER_KEYS = {
    "char_name": "name",
    "char_persona": "description",
    "char_greeting": "first_mes",
    "world_scenario": "scenario",
    "example_dialogue": "mes_example",
}
_MANNER = ("personality", "system_prompt", "post_history_instructions")
_READ = {
    *_OLDER_KEYS,
    *_OLDER_KEYS.values(),
    *_MANNER,
    "nickname",
    "character_book",
    "extensions",
    "spec",
    "spec_version",
}


@dataclass(frozen=True)
class _Character:
    name: str
    called: str
    report: Report

    @property
    def names(self) -> list[str]:
        """Tom Reed is also Tom, and Reed."""
        parts = re.findall(r"\w{3,}", f"{self.name} {self.called}")
        return [self.name, self.called, *(part for part in parts if part.lower() not in ("the", "and"))]

    def prose(self, text: str) -> str:
        return expand(text, self.called, "the visitor", self.report)

    def speech(self, text: str, where: str) -> str:
        said, cut = card_speech.speech(expand(text, self.called, "friend", self.report), self.names)
        if cut:
            self.report(f"Cut from {where} as narration: {', '.join(map(_excerpt, cut))}.")
        return said


def read_card(path: Path, report: Report = lambda remark: None) -> dict[str, Any]:
    """The card as the table of a persona file."""
    card = lower_keyed(document := decode(path))
    data = lower_keyed(card.get("data")) or card
    data |= {key: data[older] for older, key in _OLDER_KEYS.items() if older in data and not text_in(data, key)}
    if lorebook.entries_of(document) is not None:
        raise InputError(f"{path} is World Info and not a character card. Give it as lore, with --lore.")
    if not (name := " ".join(text_in(data, "name").split())):
        raise InputError(f"{path} is not a character card: it names no character.")
    character = _Character(name, text_in(data, "nickname") or name, report)
    if len(name) > _MAX_NAME_CHARACTERS:
        report(f"The name is cut to {_MAX_NAME_CHARACTERS} characters.")

    # The card's own prompts are added to ours and do not replace it, since ours is what makes a reply speakable.
    note = text_in(lower_keyed(lower_keyed(data.get("extensions")).get("depth_prompt")), "prompt")
    manner = (*(text_in(data, key) for key in _MANNER), note)
    greeting = re.sub(rf"(?i)\A{_label(character, _CHARACTER)}", "", text_in(data, "first_mes"))
    entries = lorebook.entries_of(data.get("character_book"))
    table = {
        "version": 1,
        "name": name[:_MAX_NAME_CHARACTERS],
        "description": character.prose(text_in(data, "description")) or f"You are the character {name}.",
        "personality": "\n".join(filter(None, map(character.prose, manner))),
        "backstory": character.prose(text_in(data, "scenario")),
        "greeting": character.speech(greeting, "the greeting"),
        "examples": _examples(text_in(data, "mes_example"), character),
        "lore_text": "".join(lorebook.sections(entries or [], character.called, report)),
    }
    if unused := _unused(data, has_book=entries is not None):
        report(f"Left out these fields: {', '.join(unused)}.")
    return {key: value for key, value in table.items() if value}


def decode(path: Path) -> Any:
    if path.suffix.lower() != ".png":
        return read_json(path, "character card", MAX_CARD_BYTES)
    try:
        from PIL import PngImagePlugin

        if path.stat().st_size > MAX_CARD_BYTES:
            raise InputError(f"{path} is larger than a character card may be (50 MB).")
        with PngImagePlugin.PngImageFile(path) as image:
            if image.width * image.height > 100_000_000:  # the pixels are decoded on the way to the text
                raise InputError(f"{path} has more pixels than a character card may (100 million).")
            chunks = {key.lower(): text for key, text in image.text.items()}
        if not (encoded := chunks.get("ccv3") or chunks.get("chara")):
            raise InputError(f"{path} is a plain picture, with no character card inside. Was it saved again?")
        return json.loads(base64.b64decode(encoded + "=="))
    except OSError as error:
        raise InputError(f"Cannot read the character card {path}: {error.strerror or error}.") from None
    except (ValueError, SyntaxError, RecursionError) as error:
        raise InputError(f"{path} is not a readable character card: {error}.") from None


def _unused(data: dict[str, Any], has_book: bool) -> list[str]:
    extensions = lower_keyed(data.get("extensions"))
    unused = [key for key, value in data.items() if value and key not in _READ]
    unused += [key for key in (*_OLDER_KEYS.values(), *_MANNER) if data.get(key) and not text_in(data, key)]
    unused += ["character_book"] if data.get("character_book") and not has_book else []
    return unused + [f"extensions.{key}" for key, value in extensions.items() if value and key != "depth_prompt"]


def _excerpt(text: str) -> str:
    return repr(textwrap.shorten(text, 50, placeholder="...").strip(".") or text[:50])


def _label(character: _Character, speakers: str) -> str:
    return rf"[ \t]*(?:\*\*)?({'|'.join((speakers, *map(re.escape, character.names)))})(?:\*\*)? *:(?:\*\*(?=\s))?"


def _examples(text: str, character: _Character) -> list[dict[str, str]]:
    blocks = re.split(r"(?i)<start>|\bEND_OF_DIALOG\b", text)
    pairs = [pair for block in blocks for pair in _exchanges(block, character)]
    # Where there are too many, whole exchanges teach a model more than lone lines do.
    kept = sorted(sorted(range(len(pairs)), key=lambda number: not pairs[number][0])[:_MAX_EXAMPLES])
    if len(kept) < len(pairs):
        character.report(f"Left out {len(pairs) - len(kept)} of the {len(pairs)} examples, to keep the prompt short.")
    return [{"visitor": pairs[number][0] or UNPROMPTED, "reply": pairs[number][1]} for number in kept]


def _exchanges(block: str, character: _Character) -> Iterator[tuple[str, str]]:
    """Each of the character's lines, after what the visitor said, if anything."""
    preface, *turns = re.split(rf"(?im)^{_label(character, f'{_VISITOR}|{_CHARACTER}')}", block)
    if not turns:  # lines with no speaker are samples of the character's own
        turns = [part for line in preface.splitlines() for part in ("", line)]
    elif preface.strip():
        character.report(f"Left out of the examples, as nobody says it: {_excerpt(preface)}.")
    asked = ""
    for label, message in zip(turns[::2], turns[1::2], strict=True):
        line = character.speech(message, "an example")
        if re.fullmatch(_VISITOR, label, re.IGNORECASE):
            asked = f"{asked} {line}".strip()
        elif line:
            yield asked, line
            asked = ""
    if asked:
        character.report(f"Left out of the examples, as it gets no reply: {_excerpt(asked)}.")
