"""Reads short commands to move, such as "ally, come here", as a recogniser may have written them."""

import re
from collections.abc import Collection
from typing import Literal

from rapidfuzz import fuzz, process

from voice_npc.language import wording

Verb = Literal["come", "go", "flee", "dance", "jump", "stop"]

_EVERYONE = r"every ?one|every ?body|all of you|you all|y'all|all|guys|team"
_FILLER = re.compile(
    r"\b(please|now|hey|hi|ok|okay|just|quick(ly)?|right now|at once|for me|for us|a bit|a little"
    r"|(can|could|would|will) you|i (want|need) (you )?to|i'd like you to|you|and|let's|time to)\b"
)
_VERBS: dict[Verb, str] = {
    "come": r"come( (over|back|on|along|closer))*( (here|hear|to me|with me|this way))?"
    r"|((get|go) )?over here|get here|follow( me)?|to me",
    "flee": r"(run|go|get|back|move|keep|stay) ?(away|off|back|lost)( from (me|here))?"
    r"|flee|retreat|run( for it)?|scram|shoo|leave( me alone)?|get out( of here)?",
    "dance": r"(do a |do |start |show me a )?danc(e|ing)|show me your moves|boogie",
    "jump": r"jump( up( down)?)?|hop",
    "stop": r"(stop|halt|freeze|wait|stay|hold|stand)( (it|that|moving|still|put|(right )?(there|here)|on|where are))?"
    r"|don't move",
}
_GO = re.compile(
    r"((go|move|walk|head|run|get|come|stand|return|make your way) )?((over|back|on) )?"
    r"((to|too|two|towards?|into|in|on|onto|for) )?(the )?(.+)"
)
_AREA = re.compile(r"\b(area|square|one|spot|pad|corner)$")
_MISHEARD_LIKENESS = 75


def addressed(text: str, names: Collection[str]) -> tuple[list[str], str]:
    """Whom the words are for, if they begin or end with names, and the rest of them."""
    spoken = " ".join(
        _FILLER.sub("", " ".join(wording.words(text)).replace("all of you", "all").replace("you all", "all")).split()
    )
    if everyone := re.fullmatch(rf"(?:{_EVERYONE}) (.*)|(.*) (?:{_EVERYONE})", spoken):
        return list(names), everyone[1] or everyone[2] or ""
    words, called = spoken.removeprefix("the ").split(), []
    for end in (0, -1):
        while words and (name := _closest(words[end], names)):
            called.append(name)
            words.pop(end)
    return list(dict.fromkeys(called)), " ".join(words)


def read_command(words: str, places: Collection[str]) -> tuple[Verb, str] | None:
    """The verb, and the place to go. All of the words must be the order: "stop by the shop" is conversation."""
    for verb, pattern in _VERBS.items():
        if re.fullmatch(pattern, words):
            return verb, ""
    if (going := _GO.fullmatch(words)) and (going[1] or going[5]):
        wanted = _AREA.sub("zone", going[8])
        if place := _closest(wanted, places, 85) or _closest(f"{wanted} zone", places, 85):
            return "go", place
    return None


def _closest(spoken: str, names: Collection[str], likeness: float = _MISHEARD_LIKENESS) -> str | None:
    def sounded(text: str) -> str:
        return re.sub(r"(ie|ey|i)\b", "y", text.casefold())

    found = process.extractOne(spoken, list(names), scorer=fuzz.ratio, processor=sounded, score_cutoff=likeness)
    return found[0] if found else None
