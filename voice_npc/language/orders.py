"""Reads whether a line calls for an action, and what it says of the things and people to act on."""

import re

from voice_npc.language import wording

_OF_THE_PAST = re.compile(r"(?i)\b(used to|yesterday|ago|(?<!at )once(?! more| again)|last (night|week|month|year))\b")
_NARRATES = re.compile(r"(?i)\W*(i|we|you|he|she|they|it|my|our|your|the|an?|some\w+|once|yesterday|last)\b")
_LOOKS_AHEAD = re.compile(r"(?i)\?|!|\b(please|now|again|today|need|want|like|would|can|could|so)\b|[.,;] +\w")
_REFERS_BACK = re.compile(
    r"(?i)\b(it|one|them|some|mine|there|then|yes|yeah|sure|please do|go ahead|that(?=[.,!?]|$))\b"
)
_CLOSES = re.compile(r"(?i)\b(thanks|thank you|cheers|bye|goodbye|that was|it was|well done)\b")
_OFFERS = re.compile(r"(?i)\b(shall i|should i|can i|(do|would) you (want|like)|want me|care for)\b")
_REQUESTS = re.compile(r"(?i)\b(please|(can|could|would|will) you|i need|i want|i'd like)\b")
_THING = re.compile(r"(?i)\b(?:the|that|this|those|these|an?|my|your) (?=(\w+)(?: (\w{3,}))?)")
names_caster = wording.finder(r"(?i)wizard|sorcerer|cleric|druid|bard|mage|pale master")
calls_retreat = wording.finder(r"(?i)retreat|fall back|withdraw")
calls_defence = wording.finder(r"(?i)defend|protect|guard")


def only_recounts(text: str) -> bool:
    return bool(_NARRATES.match(text) and _OF_THE_PAST.search(text) and not _LOOKS_AHEAD.search(text))


def wants_nothing(text: str) -> bool:
    return wording.declines(text) and not _REQUESTS.search(text)


def antecedent(text: str, last_line: str, last_reply: str) -> str:
    """What a line's "yes" or "it" stands for, if anything."""
    if len(text.split()) > 16 or not _REFERS_BACK.search(text) or _CLOSES.search(text):
        return ""
    offered = wording.sentences(last_reply)[-1]
    accepts = wording.agrees(text) and offered.endswith("?") and _OFFERS.search(offered)
    return wording.turned_around(offered) if accepts else last_line


def things_in(line: str) -> list[str]:
    return [each for pair in _THING.findall(line) for each in (*pair, " ".join(pair)) if wording.content_words(each)]


def shrine_alignment(description: str) -> str:
    found = re.match(r"(?i)\W*(?:\w+ ){0,4}?(good|evil) (?:shrine|altar|god|spirit)", description)
    return found[1] if found else ""
