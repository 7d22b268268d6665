"""Turns a lorebook into Markdown lore: a card's `character_book`, a V3 lorebook, or SillyTavern's World Info."""

import re
from collections.abc import Iterator
from typing import Any

from voice_npc.memory.lore.macros import Report, expand
from voice_npc.memory.lore.passages import DIRECTIVE, WHEN
from voice_npc.util.documents import lower_keyed, text_in

ANY_CHARACTER = "this character"
_DECORATOR = re.compile(r"(?m)^[ \t]*@@(@?)(\w+)(.*)\n?")
_OBEYED = ("activate", "dont_activate", "is_greeting")


def entries_of(document: Any) -> list[Any] | None:
    """None if the document is no lorebook."""
    book = lower_keyed(document)
    entries = (lower_keyed(book.get("data")) or book).get("entries")
    entries = list(entries.values()) if isinstance(entries, dict) else entries
    if isinstance(entries, list) and (not entries or any("content" in lower_keyed(entry) for entry in entries)):
        return entries
    return None


def sections(entries: list[Any], character: str, report: Report) -> Iterator[str]:
    """One for each entry, which is empty if the entry is left out."""
    for number, entry in enumerate(entries, 1):
        yield _section(lower_keyed(entry), number, character, report)


def _section(entry: dict[str, Any], number: int, character: str, report: Report) -> str:
    def expanded(text: str) -> str:
        return expand(text, character, "the visitor", report)

    keys = [word for key in _listed(entry.get("keys") or entry.get("key")) for word in _keywords(expanded(key))]
    title = expanded(text_in(entry, "name", "comment")) or next(iter(keys), "")
    called = f"lorebook entry {title or number!r}"
    decorators = _decorators(text := text_in(entry, "content"))
    if reason := _why_unused(entry, decorators):
        report(f"Left out the {called}, which {reason}.")
        return ""
    if not (content := _as_prose(expanded(_DECORATOR.sub("", text)))):
        report(f"Left out the {called}, which has no text.")
        return ""
    if ignored := _ignored(entry, decorators):
        report(f"The {called} is used without its {', '.join(ignored)}.")
    audience = lower_keyed(entry.get("characterfilter"))
    directives = {
        "Keywords": ", ".join(keys),
        "Always": "yes" if _flag(entry, "constant") or "activate" in decorators else "",
        "Only": "" if _flag(audience, "isexclude") else ", ".join(_listed(audience.get("names"))),
    }
    header = [f"## {_as_prose(title) or 'Lore'}", *(f"{name}: {value}" for name, value in directives.items() if value)]
    return "".join(" ".join(line.split()) + "\n" for line in header) + f"\n{content}\n\n"


def _flag(table: dict[str, Any], key: str) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(str(table.get(key)).lower())


def _listed(value: Any) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else ()
    return [text for item in items if (text := text_in({"": item}, ""))]


def _keywords(key: str) -> list[str]:
    """Of a regular expression, its words. `use_regex` is no guide, since exporters set it on plain keys too."""
    pattern = re.fullmatch(r"/(.+)/[a-z]*", key)
    if not (pattern or re.search(r"[\\|]", key)):
        return [key] if key else []
    return re.findall(r"\w[\w' -]+\w", re.sub(r"\\.|\(\?\w*|\[[^][]*\]", "|", pattern[1] if pattern else key))


def _decorators(content: str) -> dict[str, str]:
    """With their values. One with three @ stands in for the one above it, where that is not obeyed."""
    found, obeyed = dict[str, str](), False
    for is_fallback, name, value in _DECORATOR.findall(content):
        if not (is_fallback and obeyed):
            found.setdefault(name.lower(), value.strip())
            obeyed = name.lower() in _OBEYED
    return found


def _why_unused(entry: dict[str, Any], decorators: dict[str, str]) -> str:
    if _flag(entry, "enabled") is False or _flag(entry, "disable"):
        return "is switched off"
    if "activate" in decorators:
        return ""
    if "dont_activate" in decorators:
        return "is marked @@dont_activate"
    return "belongs to another greeting" if re.fullmatch(r"[1-9]\d*", decorators.get("is_greeting", "")) else ""


def _ignored(entry: dict[str, Any], decorators: dict[str, str]) -> list[str]:
    """The rules on when and where it is used that a search by meaning has no place for."""
    settings = lower_keyed(entry.get("extensions")) | entry
    audience = lower_keyed(entry.get("characterfilter"))
    rules = {
        "secondary keys": _flag(entry, "selective") and (entry.get("secondary_keys") or entry.get("keysecondary")),
        "probability": _flag(settings, "useprobability") and text_in(settings, "probability") not in ("", "100"),
        "character filter": audience.get("tags") or (_flag(audience, "isexclude") and audience.get("names")),
        **{name: settings.get(name) for name in ("group", "delay", "cooldown", "sticky")},
        **{f"@@{name}": name not in _OBEYED for name in decorators},
    }
    return [name for name, is_set in rules.items() if is_set]


def _as_prose(text: str) -> str:
    """An entry is not written as lore is, so none of it may pass for a heading, a tag, a fence or an instruction."""
    lines = []
    for written in text.splitlines():
        line = re.sub(r"^(?:#+(?:\s+|$)|[-=]+$|`{3,}|~{3,}|>\s*|[-+*]\s+(?=[#`~]))+", "", written.strip())
        if DIRECTIVE.match(plain := re.sub(r"^[\W\d]+|[*_`]", "", line)) or WHEN.match(plain):
            line = line.replace(":", " -", 1)
        lines.append(line.replace("<", "\\<").replace("]:", "]\\:"))
    return "\n".join(lines).strip()
