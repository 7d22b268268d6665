"""Printing. What people and models say is never read as markup or as a terminal's control codes."""

import functools
import io
import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


@functools.cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot carry every character
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+", " ", text)


def show(text: str, style: str | None = None) -> None:
    console().print(printable(text), style=style)


def note(text: str, style: str = "dim") -> None:
    """On standard error, so that standard output holds only the conversation."""
    console(stderr=True).print(printable(text), style=style)
