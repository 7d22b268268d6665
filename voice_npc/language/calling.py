"""Whom a line calls by name. "Ada, where is Wren?" calls Ada, and only mentions Wren."""

import functools
import re

import jellyfish
from rapidfuzz import fuzz

from voice_npc.language import wording
from voice_npc.language.languages import Language, Pattern, current

Names = tuple[tuple[str, str], ...]
"""Ids with their names."""

_OPENING = Pattern(r"(?:$before_call(?: |$))*")
# What may follow a name that a recogniser gave no comma, as opposed to "Ada sells rope".
_GOES_ON_TO_THEM, _INVERTED = Pattern(r"$after_call\b"), Pattern(r"$inverted\b")
_AND, _YOU = Pattern(" $and "), Pattern("$you")
_MISHEARD_LIKENESS = 80


def _sound(word: str) -> tuple[str, int]:
    """Equal for "Wren" and "Ren", "Carl" and "Karl", or "Ada" and "Ida".

    Metaphone keeps a first vowel, which is often misheard, and drops the rest, which tell "Finn" from "fine".
    It has no code for a word in another script.
    """
    consonants = jellyfish.metaphone(re.sub("^[aeiou]+", "a", word)) if word.isascii() else ""
    return consonants or word, len(re.findall("[aeiouy]+", word))


def _forms(name: str) -> frozenset[str]:
    return _forms_in(current(), name)


@functools.lru_cache(256)  # asked for every clause
def _forms_in(language: Language, name: str) -> frozenset[str]:
    parts = [word for word in wording.words(name) if not word.isdigit()]
    telling = {part for part in parts if wording.content_words(part) or len(parts) == 1}
    return frozenset(
        form
        for form in (" ".join(parts), *telling)
        if _OPENING().sub("", form, 1) and not _GOES_ON_TO_THEM().match(form)
    )


def _bearers(spoken: str, names: Names, *, loosely: bool, set_apart: bool = False) -> set[str]:
    """A word that is `set_apart` by commas is most likely a name, so its first letters are enough."""
    exact = {someone for someone, name in names if spoken in _forms(name)}
    if exact or not loosely or not wording.content_words(spoken):
        return exact
    return {
        someone
        for someone, name in names
        for form in _forms(name)
        if _sound(form) == _sound(spoken)
        or fuzz.ratio(form, spoken) >= _MISHEARD_LIKENESS
        or (set_apart and " " not in spoken and spoken[:3] == form[:3] and abs(len(spoken) - len(form)) <= 1)
    }


def called(text: str, names: Names) -> frozenset[str]:
    return _called_in(current(), text, names)


@functools.lru_cache(64)  # asked on every tick
def _called_in(language: Language, text: str, names: Names) -> frozenset[str]:
    found = set[str]()
    for sentence in wording.sentences(text[-1000:]):
        asks = sentence.endswith("?")
        for number, clause in enumerate(re.split(r"[,;:—]", sentence)):
            spoken = _OPENING().sub("", " ".join(wording.words(clause)), 1)
            each_called = [
                _bearers(part, names, loosely=True, set_apart="," in sentence) for part in _AND().split(spoken)
            ]
            if all(each_called):
                found = found.union(*each_called)
            for length in (1, 2) if number == 0 else ():
                *first, rest = spoken.split(" ", length)
                if len(first) == length and (_GOES_ON_TO_THEM().match(rest) or (asks and _INVERTED().match(rest))):
                    found |= _bearers(" ".join(first), names, loosely=length == 1)
    return frozenset(found)


def without_call(text: str, name: str, title: str = "") -> str:
    """Without the name or title, where commas set it apart. It says whom the line is for, not what it means."""
    forms = "|".join(map(re.escape, sorted(_forms(name) | _forms(title), key=len, reverse=True)))
    pattern = rf"(?i)^\W*(?:{forms})\s*[,:]\s*|,\s*(?:{forms})(?=\s*(?:[,.!?]|$))"
    return (re.sub(pattern, "", text) if forms else text).strip() or text


def ends_by_calling(text: str, name: str) -> bool:
    """As in "what do you think Ada". It might as well be "have you met Ada", so it counts for less."""
    spoken = wording.words(text)
    return any(map(_YOU().fullmatch, spoken)) and spoken[-1] in _forms(name)
