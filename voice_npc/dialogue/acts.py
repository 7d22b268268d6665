"""What a line of small talk does."""

from collections.abc import Mapping
from typing import Literal, get_args

Act = Literal[
    "remark", "good", "bad", "news", "tease", "insult", "kind", "apology", "pause", "leave", "favour", "other"
]
"""A remark is on the surroundings. `good`, `bad` and `news` are the visitor's own news. A favour needs a deed."""

ACTS: tuple[Act, ...] = get_args(Act)
OWN_NEWS: tuple[Act, ...] = "good", "bad", "news"
MAY_TELL_NEED: tuple[Act, ...] = "bad", "remark", "favour", "other"
_SURE = 0.75  # odds
_SURE_OF = {"tease": 0.95, "leave": 0.6}  # the probe finds teasing in much sympathy, and is slow to find a leave-taking


def likeliest(odds: Mapping[Act, float], *, is_first: bool = False) -> Act:
    """In doubt it is `other`. Words that suit both a meeting and a parting are a greeting in a first line."""
    best = max(odds, key=odds.__getitem__)
    return best if odds[best] >= _SURE_OF.get(best, _SURE) and not (is_first and best == "leave") else "other"
