"""What a line of small talk does, and the note that tells a small model so. It takes an oblique line literally."""

from collections.abc import Mapping
from typing import Literal, get_args

from voice_npc.personas import prompts

Act = Literal[
    "remark", "good", "bad", "news", "tease", "insult", "kind", "apology", "pause", "leave", "favour", "other"
]
"""A remark is on the surroundings. `good`, `bad` and `news` are the visitor's own news. A favour needs a deed."""

ACTS: tuple[Act, ...] = get_args(Act)
OWN_NEWS: tuple[Act, ...] = "good", "bad", "news"
_SURE = {True: 0.95, False: 0.75}  # odds, by whether it is teasing, which the probe finds in much sympathy too
# The adapter was trained on these. They are short, since each token delays the reply.
_NOTES: dict[Act, str] = {
    "remark": "remark",
    "good": "good news",
    "bad": "bad news",
    "news": "own news",
    "tease": "mocking",
    "insult": "mocking",
    "kind": "kindness",
    "pause": "wait",
    "leave": "goodbye",
    "favour": "request",
}


def likeliest(odds: Mapping[Act, float]) -> Act:
    """In doubt it is `other`, since the model would follow a wrong note."""
    best = max(odds, key=odds.__getitem__)
    chance = sum(odds[each] for each in odds if note_on(each) == note_on(best))
    return best if chance >= _SURE[best == "tease"] else "other"


def note_on(act: Act) -> str:
    return prompts.note(_NOTES.get(act, ""))
