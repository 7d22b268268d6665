"""Reads Character Cards, V1 to V3, as JSON or inside a PNG. Real cards stray from the spec, so this is lenient."""

import base64
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from voice_npc.documents import read_text
from voice_npc.errors import InputError

SUFFIXES = (".json", ".png")
MAX_CARD_BYTES = 50_000_000
_MAX_EXAMPLES = 6
_VISITOR = r"(?i)\{\{user\}\}|<user>"
_CHARACTER = r"(?i)\{\{char\}\}|<bot>|<char>"


def read_card(path: Path) -> dict[str, Any]:
    """The card as the table of a persona file."""
    card = _decode(path)
    data = card.get("data") if isinstance(card, dict) and isinstance(card.get("data"), dict) else card
    if not isinstance(data, dict) or not (name := " ".join(_text(data, "name").split())):
        raise InputError(f"{path} is not a character card: it names no character.")
    called = _text(data, "nickname") or name

    def prose(key: str) -> str:
        return _expand(_text(data, key), called, "the visitor")

    def speech(text: str) -> str:
        return _spoken(_expand(text, called, "friend"))

    # The card's own prompts are added to ours and do not replace it, since ours is what makes a reply speakable.
    manner = prose("personality"), prose("system_prompt"), prose("post_history_instructions")
    table = {
        "version": 1,
        "name": name[:80],
        "description": prose("description") or f"You are the character {name}.",
        "personality": "\n".join(filter(None, manner)),
        "backstory": prose("scenario"),
        "greeting": speech(_text(data, "first_mes")),
        "examples": _examples(_text(data, "mes_example"), (name, called), speech),
        "lore_text": _lorebook(data.get("character_book"), called),
    }
    return {key: value for key, value in table.items() if value}


def _decode(path: Path) -> Any:
    try:
        if path.suffix.lower() != ".png":
            return json.loads(read_text(path, "character card", MAX_CARD_BYTES))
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


def _text(table: dict[str, Any], key: str) -> str:
    value = table.get(key)
    return value.replace("\r\n", "\n").encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def _expand(text: str, character: str, visitor: str) -> str:
    text = re.sub(_CHARACTER, lambda _: character, re.sub(_VISITOR, visitor, text))
    text = re.sub(r"(?i)\{\{(?:random|pick)::?([^,:{}]*)[^{}]*\}\}", r"\1", text)
    return re.sub(r"\{\{[^{}]*\}\}", "", text).strip()


def _spoken(text: str) -> str:
    """Cards mix narration with speech, and only speech is wanted."""
    text = re.sub(r"\*+([^*]*)\*+", lambda match: match[1] if re.fullmatch(r"\w+", match[1]) else " ", text)
    return " ".join(" ".join(re.findall(r"[\"“]([^\"“”]+)[\"”]", text) or [text]).split())


def _examples(text: str, names: tuple[str, ...], speech: Callable[[str], str]) -> list[dict[str, str]]:
    labels = "|".join((r"\{\{user\}\}", "<user>", "you", r"\{\{char\}\}", "<bot>", *map(re.escape, names)))
    examples = []
    for block in re.split(r"(?i)<start>", text):
        _, *turns = re.split(rf"(?im)^\s*({labels})\s*:", block)
        asked = ""
        for label, line in zip(turns[::2], map(speech, turns[1::2]), strict=True):
            if label.lower() == "you" or re.fullmatch(_VISITOR, label):
                asked = line
            elif asked and line:
                examples.append({"visitor": asked, "reply": line})
                asked = ""
    return examples[:_MAX_EXAMPLES]


def _lorebook(book: Any, character: str) -> str:
    """As Markdown lore, a heading for each entry."""
    entries = book.get("entries") if isinstance(book, dict) else None
    sections = []
    for entry in entries.values() if isinstance(entries, dict) else entries if isinstance(entries, list) else ():
        if not isinstance(entry, dict) or entry.get("enabled") is False:
            continue
        keys = [key for key in entry["keys"] if isinstance(key, str)] if isinstance(entry.get("keys"), list) else []
        content = _expand(re.sub(r"(?m)^@@.*\n?|^#+ *", "", _text(entry, "content")), character, "the visitor")
        title = _text(entry, "name") or _text(entry, "comment") or next(iter(keys), "Lore")
        header = [f"## {title}", *([f"Keywords: {', '.join(keys)}"] if keys else [])]
        header += ["Always: yes"] if entry.get("constant") is True else []
        if content:
            sections.append("\n".join(" ".join(line.split()) for line in header) + f"\n\n{content}\n")
    return "\n".join(sections)
