"""A language's data file, and which language is being spoken.

As with gettext, that is a matter of context. An NPC sets it where it is called, and its tasks inherit it.
"""

import contextlib
import functools
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from voice_npc.errors import InputError
from voice_npc.util.documents import nearest, read_toml

ENGLISH = "en"
BUILT_IN, FOLDER = Path(__file__).with_name("data"), Path("languages")
_TAG = re.compile(r"([a-z]{2,3})(-[a-z0-9]{2,8})*")
_REFERENCE = re.compile(r"\$([a-z_]{2,})")
_TO_LOOSEN = re.compile(r"\\.|\[(?:\\.|[^]])+\]|(\((?!\?))|([^\x00-\x7f])")
_SPELT_OUT = {"ß": "ss", "ä": "ae?", "ö": "oe?", "ü": "ue?", "œ": "oe"}
# Keys that an older file lacks, each with the one that stands in for it.
_OPTIONAL = (
    ("lines", "acknowledgement", "agreement"),
    ("lines", "confirmation", "agreement"),
    ("lines.shop", "stock_line", "which_line"),
    ("lines.shop", "total_line", "price_line"),
    ("lines.quest", "wrong_answer_line", "not_yet_line"),
    ("lists", "private", "unknown"),
    ("lists", "no_remedy", "unknown"),
    ("lists", "unable", "unknown"),
)
# Without a file no word is known, so every line may ask whether this is a machine.
_WITHOUT_FILE = {"may_ask_nature": r"\w", "before_name": r"(?<=[\w,;] )", "unspaced_mark": "[,.]"}


def without_accents(text: str) -> str:
    return text if text.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def typed_forms(word: str) -> set[str]:
    """How somebody in a hurry may write it."""
    spelt_out = "".join(_SPELT_OUT.get(letter, letter).rstrip("?") for letter in word.lower())
    return {word.lower(), without_accents(word.lower()), without_accents(spelt_out)}


def loosened(pattern: str) -> str:
    """Its groups capture nothing, and its letters are also found as people type them without accents."""

    def loosen(match: re.Match[str]) -> str:
        if not (letter := match[2]):
            return "(?:" if match[1] else match[0]
        plain = _SPELT_OUT.get(letter.lower()) or without_accents(letter)
        return letter if plain == letter else f"(?:{letter}|{plain})"

    return _TO_LOOSEN.sub(loosen, pattern)


@dataclass(frozen=True, eq=False)
class Language:
    code: str
    """Without a region, as in "es"."""
    name: str
    decimal_mark: str
    capitalises_nouns: bool
    voices: Mapping[str, Any]
    lines: Mapping[str, Any]
    lists: Mapping[str, list[str]]
    examples: Mapping[str, list[list[str]]]
    rewrites: Mapping[str, list[list[str]]]
    patterns: Mapping[str, str]
    has_file: bool = True
    _compiled: dict[str, re.Pattern[str]] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_english(self) -> bool:
        return self.code == ENGLISH

    def expanded(self, template: str) -> str:
        """With each `$name` replaced by that pattern."""
        return _REFERENCE.sub(lambda each: f"(?:{self.expanded(loosened(self.patterns[each[1]])) or '(?!)'})", template)

    def compiled(self, template: str) -> re.Pattern[str]:
        if template not in self._compiled:
            self._compiled[template] = re.compile(self.expanded(template))
        return self._compiled[template]


_TEMPLATES = list[str]()


class Pattern:
    """A regular expression in which `$name` stands for that pattern of the language being spoken."""

    def __init__(self, template: str) -> None:
        self._template = template
        _TEMPLATES.append(template)

    def __call__(self) -> re.Pattern[str]:
        return current().compiled(self._template)


def normalised(tag: str) -> str:
    if not _TAG.fullmatch(folded := tag.strip().lower().replace("_", "-")):
        raise InputError(f"{tag!r} is not a language tag. Give one such as en, es, fr, de or pt-BR.")
    code, *rest = folded.split("-")
    return "-".join([code, *(each.upper() if len(each) == 2 else each.title() for each in rest)])


def files() -> dict[str, Path]:
    """By code. One in `./languages/` adds to the built-in ones."""
    found = (path for folder in (FOLDER, BUILT_IN) for path in sorted(folder.glob("*")))
    return {path.stem.lower(): path for path in found if path.suffix.lower() == ".toml"}


@functools.cache
def load(tag: str) -> Language:
    """A language without a file has English lines, and knows no words."""
    if (code := normalised(tag).partition("-")[0]) != tag:
        return load(code)
    if not (file := files().get(code)):
        return _without_file(code)
    table = read_toml(file, "language file")
    for section, key, instead in _OPTIONAL:
        entries: object = table
        for name in section.split("."):
            entries = entries.get(name) if isinstance(entries, dict) else None
        if isinstance(entries, dict) and instead in entries:
            entries.setdefault(key, entries[instead])
    if code != ENGLISH:
        _check_shape(table, read_toml(BUILT_IN / f"{ENGLISH}.toml", "language file"), file)
    language = Language(code, **table)
    for name in language.patterns if file.parent != BUILT_IN else ():
        try:
            language.compiled(f"${name}")
        except (re.error, KeyError, RecursionError) as error:
            raise InputError(f"{file}: patterns.{name} is not a valid pattern: {error}.") from None
    for template in _TEMPLATES:  # now, and not on the event loop in the middle of a turn
        language.compiled(template)
    return language


def _without_file(code: str) -> Language:
    import babel

    if not (name := babel.Locale(ENGLISH).languages.get(code)):
        raise InputError(f"There is no language {code!r}. Give a tag such as en, es, fr, de or pt-BR.")
    english = load(ENGLISH)
    lines = {"prompt": f"Always speak {name}.", "recogniser_call": "{name}.", "recogniser_close": ""}
    return replace(
        english,
        code=code,
        name=name,
        voices={"phonemes": code, "piper": [], "licences": [], "aura": []},
        lines={**english.lines, **lines},
        patterns=dict.fromkeys(english.patterns, "") | _WITHOUT_FILE,
        has_file=False,
    )


def _check_shape(table: Mapping[str, Any], model: Mapping[str, Any], file: Path, above: str = "") -> None:
    for key in table.keys() - model.keys():
        raise InputError(f"{file}: unknown key {above + key!r}.{nearest(key, model)}")
    for key, value in model.items():
        if type(table.get(key)) is not type(value):
            raise InputError(f"{file}: {above + key!r} is missing, or is not of the same type as in {ENGLISH}.toml.")
        if isinstance(value, dict):
            _check_shape(table[key], value, file, f"{above}{key}.")


_SPOKEN = ContextVar[Callable[[], str]]("language", default=lambda: ENGLISH)


def current() -> Language:
    return load(_SPOKEN.get()())


@contextlib.contextmanager
def speaking(tag: str | Callable[[], str]) -> Iterator[None]:
    """Given a function, tasks that outlast the block follow what it returns."""
    token = _SPOKEN.set(tag if callable(tag) else lambda: tag)
    try:
        yield
    finally:
        _SPOKEN.reset(token)


def line(name: str) -> str:
    """One of the engine's own, such as "agreement" or "shop.sold_line"."""
    table, _, key = name.rpartition(".")
    return str((current().lines[table] if table else current().lines)[key])


def default_line(name: str, min_length: int | None = None) -> Any:
    """A field of a persona file, whose default is that line in the language that is spoken while the file is read."""
    return Field(
        default_factory=lambda: line(name),
        min_length=min_length,
        json_schema_extra=lambda schema: schema.update(default=line(name)),
    )
