"""Reads what a model has written: what guards look for, its tone, its promises, and what it says that it sees."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from voice_npc.language import claims, wording

breaks_character = wording.finder(r"\b$machine_initials\b|(?i:\b$breaks_character\b)")
names_machine = wording.finder(r"\b$machine_initials\b|(?i:\b$names_machine\b)")
claims_humanity = wording.finder(r"(?i)\b$claims_humanity\b")
pleads_ignorance = wording.finder("(?i)$pleads_ignorance")
hands_over = wording.finder(r"(?i)\b$hands_over\b")
refuses = wording.finder("(?i)$refuses")
_lacks_ability = wording.finder(r"(?i)(n't|\bnot) have the (ability|capability)\b")  # as assistants are taught to say
_HEDGES = re.compile(r"(?i)\b(if|when|once|unless|later|tomorrow|first)\b")
_PROMISES = re.compile(
    r"(?i)\b(?:(?:i'll|i will|i shall|let me|i'm going to) ([^.,!?]{1,200}+)"
    r"|here(?:'s| is| are) ([^.,!?]{1,200}+))[.,!]"
)
quotes = wording.finder(r"(?i)[\"“”]|(?<!\w)['‘](?=\w)|\byou (said|told|mentioned|wrote)\b")
laughs = wording.finder(r"(?i)\b(ha(ha)*|heh)\b")
greets = wording.finder(r"(?i)^(hello|hail|greetings|welcome|well met|good (morning|day|evening))\b")
defers = wording.finder(r"(?i)\b(thank you|at your service|an honou?r)\b")
Side = Literal["left", "ahead", "right"]
_SIDES: dict[str, Side] = {"left": "left", "right": "right"}


@dataclass(frozen=True)
class Sighting:
    thing: str
    side: Side


def is_helpless(speech: str) -> bool:
    """It pleads that it does not know how or where, which is no refusal."""
    return (claims.admits_ignorance(speech) and not refuses(speech)) or _lacks_ability(speech)


def promise_as_request(speech: str) -> str:
    """What the character has firmly said that it does now, as a visitor would ask for it."""
    promise = _PROMISES.search(speech.replace("’", "'"))
    if not promise or wording.declines(promise[0]) or _HEDGES.search(speech):
        return ""
    return f"Please {wording.turned_around(promise[1])}." if promise[1] else f"Give me {promise[2]}."


def sightings_in(scene: str, things: Mapping[str, str]) -> tuple[Sighting, ...]:
    found: dict[str, Sighting] = {}
    for clause in re.split(r"[.,;]| and | but | with ", scene.lower()):
        side: Side = next((_SIDES[word] for word in clause.split() if word in _SIDES), "ahead")
        for thing, pattern in things.items() if not re.search(r"\b(no|not|nothing)\b", clause) else ():
            if re.search(rf"\b(?:{pattern})s?\b", clause):
                found.setdefault(thing, Sighting(thing, side))
    return tuple(found.values())
