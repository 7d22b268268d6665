"""What a line of small talk does, and how a reply to it may begin."""

from collections.abc import Mapping
from typing import Literal, get_args

from voice_npc.personas.openings import USUAL
from voice_npc.personas.persona import Persona

Act = Literal[
    "remark", "good", "bad", "news", "tease", "insult", "kind", "apology", "pause", "leave", "favour", "greet",
    "noted", "reacts", "idea", "other",
]  # fmt: skip
"""A remark is on the surroundings. `good`, `bad` and `news` are the visitor's own news. A favour needs a deed, and an
idea only words. `noted` and `reacts` take up the last reply: calmly, or with surprise or dismay."""
Occasion = Act | Literal["question", "rumour", "help"]

ACTS: tuple[Act, ...] = get_args(Act)
OWN_NEWS: tuple[Act, ...] = "good", "bad", "news"
RESPONSES: tuple[Act, ...] = "noted", "reacts"
MAY_TELL_NEED: tuple[Act, ...] = "bad", "remark", "favour", "other", "greet"
_SURE, _GREETS_FIRST, _MAY_GREET_FIRST = 0.75, 0.4, 0.1  # odds
_SURE_OF = {"tease": 0.8, "leave": 0.5, "bad": 0.6, "favour": 0.7}  # lower where a wrong opening does little harm
_MAY_GREET: tuple[Act, ...] = "greet", "leave", "pause"
_KEYS: dict[Occasion, str] = {
    "greet": "greeting",
    "leave": "parting",
    "tease": "teasing",
    "insult": "teasing",
    "kind": "kindness",
    "good": "good_news",
    "bad": "bad_news",
    "news": "news",
    "noted": "acknowledgement",
    "reacts": "reaction",
    "idea": "idea",
    "favour": "favour",
    "question": "question",
    "rumour": "rumour",
    "help": "help",
}


def likeliest(odds: Mapping[Act, float], *, is_first: bool = False) -> Act:
    """In doubt it is `other`. Words that suit both a meeting and a parting are a greeting in a first line."""
    if is_first and sum(odds.get(each, 0) for each in _MAY_GREET) >= _GREETS_FIRST:
        return "greet"
    best = max(odds, key=odds.__getitem__)
    if odds[best] >= _SURE_OF.get(best, _SURE):
        return best
    if is_first and best not in (*OWN_NEWS, "favour", "other") and odds.get("greet", 0) >= _MAY_GREET_FIRST:
        return "greet"
    if sum(odds.get(each, 0) for each in RESPONSES) >= _SURE:
        return best if best in RESPONSES else "noted"
    return "news" if sum(odds.get(each, 0) for each in OWN_NEWS) >= _SURE else "other"


def openings(persona: Persona, occasion: Occasion, said: str) -> tuple[str, ...]:
    """Those that have been `said` wait until all have."""
    key = _KEYS.get(occasion, "other")
    if (every := getattr(persona.openings, key)) is None:
        every = getattr(USUAL[persona.grounding], key) or ()
    fewest = min(map(said.count, every), default=0)
    return tuple(each for each in every if said.count(each) == fewest)
