"""The shape of a look-up case."""

from typing import NamedTuple

NOTHING = r"\b(0|zero|none|no|not|out|empty|gone)\b|n't"
NO = r"\b(no|not|closed|shut|nope)\b|n't"
YES = rf"^(?!.*({NO}))"


class Case(NamedTuple):
    say: str | tuple[str, ...]
    call: str = ""
    """A pattern for `NAME(ARGUMENTS)` on the last line. Empty if no call is needed."""
    reply_has: str = ""


def entry(table, name, default=0):
    """As a builder's function would: lenient about case, plurals and extra words."""
    return next((value for key, value in table.items() if key in name.lower()), default)
