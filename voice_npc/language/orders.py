"""Reads whether a line calls for an action, and what it says of the things and people to act on."""

import re

from voice_npc.language import wording
from voice_npc.language.languages import Pattern

_of_the_past = wording.finder(r"(?i)\b$of_the_past\b")
_narrates = wording.finder(r"(?i)^\W*$narrates\b")
_looks_ahead = wording.finder(r"(?i)\?|!|\b$looks_ahead\b|[.,;] +\w")
_refers_back = wording.finder(r"(?i)\b$refers_back\b")
_closes = wording.finder(r"(?i)\b$closes\b")
_offers = wording.finder(r"(?i)\b$offers\b")
_requests = wording.finder(r"(?i)\b$requests\b")
_THING = Pattern(r"(?i)\b$determiner (?=(\w+)(?: (\w{3,}))?)")
names_caster = wording.finder(r"(?i)wizard|sorcerer|cleric|druid|bard|mage|pale master")
calls_retreat = wording.finder(r"(?i)retreat|fall back|withdraw")
calls_defence = wording.finder(r"(?i)defend|protect|guard")


def only_recounts(text: str) -> bool:
    return _narrates(text) and _of_the_past(text) and not _looks_ahead(text)


def wants_nothing(text: str) -> bool:
    return wording.declines(text) and not _requests(text)


def antecedent(text: str, last_line: str, last_reply: str) -> str:
    """What a line's "yes" or "it" stands for, if anything."""
    if len(text.split()) > 16 or not _refers_back(text) or _closes(text):
        return ""
    offered = wording.sentences(last_reply)[-1]
    accepts = wording.agrees(text) and offered.endswith("?") and _offers(offered)
    return wording.turned_around(offered) if accepts else last_line


def things_in(line: str) -> list[str]:
    return [each for pair in _THING().findall(line) for each in (*pair, " ".join(pair)) if wording.content_words(each)]


def shrine_alignment(description: str) -> str:
    found = re.match(r"(?i)\W*(?:\w+ ){0,4}?(good|evil) (?:shrine|altar|god|spirit)", description)
    return found[1] if found else ""
