"""The `{{macros}}` of character cards and lorebooks. Text is expanded once, so those of chance get one fixed value."""

import re
from collections.abc import Callable

Report = Callable[[str], object]
"""Is given a sentence for each thing that is left out or changed."""

_INNERMOST = re.compile(r"\{\{([^{}]*)\}\}")
_CALL = re.compile(r"(?s)(\w*)\s*(::|:|)\s*(.*)")
_DICE = re.compile(r"(?i)(?:(\d{1,6})?d)?(\d{1,9})\s*([+-]\d{1,9})?")
_MAX_NESTING = 5


def expand(text: str, character: str, visitor: str, report: Report) -> str:
    fixed = {"char": character, "bot": character, "user": visitor, "newline": "\n", "trim": "", "original": ""}

    def replace(macro: re.Match[str]) -> str:
        call = _CALL.fullmatch(macro[1].strip())
        assert call is not None
        name, separator, argument = call[1].lower(), call[2], call[3]
        if name in fixed and not argument:
            return fixed[name]
        if name == "reverse":
            return argument[::-1]
        value = _chance(name, separator, argument)
        shown = macro[0] if len(macro[0]) <= 40 else f"{macro[0][:35]}...}}}}"
        report(f"{shown} is fixed as {value!r}." if value else f"Left out the macro {shown}.")
        return value

    text = re.sub(r"(?i)<(char|bot|user)>", r"{{\1}}", text)
    for _ in range(_MAX_NESTING):
        text = _INNERMOST.sub(replace, text)
    return text.strip()


def _chance(name: str, separator: str, argument: str) -> str:
    """The first of the choices, or the average of the dice."""
    if name in ("random", "pick"):
        between = "::" if separator == "::" and "::" in argument else r"(?<!\\),"
        return re.split(between, argument)[0].replace("\\,", ",").strip()
    if name == "roll" and (dice := _DICE.fullmatch(argument)):
        return str(int(dice[1] or 1) * (int(dice[2]) + 1) // 2 + int(dice[3] or 0))
    return ""
