"""Finds the amounts in a sentence, each with the words that say what it is. English only."""

import re
from typing import NamedTuple

from voice_npc.language import wording

MASK = "500"
"""Stands for the amount in its clause, so that a classifier goes by the words."""
_AMOUNT = re.compile(
    r"(?i)(?<![\w.,:/])(?P<sign>[$€£])?(?P<number>\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?P<cents>\.\d{1,2})?(?![\d:/]|[,.]\d)"
    r"(?: ?(?P<scale>k|m|grand)\b)?(?: ?(?P<percent>%|per ?cent\b))?(?!\w)"
)
_SCALES = {"k": 1e3, "grand": 1e3, "m": 1e6}
_SCALE_IN_WORDS = re.compile(r"(?i)(?<=\d) (thousand|million)\b")
_COUNTS_TIME = re.compile(r"(?i)[ -](more )?(minute|hour|day|week|month|year|time|o'clock|am|pm)s?\b")
_ENDS_CLAUSE = re.compile(r"(?i)[,;:](?!\d)| (?=(?:and|but|so|which|because|while|or)\b)")
_FILLER = re.compile(r"(?i)\b(u+[mh]+|e+rm?|h+m+)\b|\b(you know|i mean|like|basically),")
_ORDINALS = {"first": 0, "second": 1, "third": 2, "last": -1}
_SMALLEST, _MAX_WORDS_AROUND = 10, 12


class Amount(NamedTuple):
    value: float
    is_percent: bool
    clause: str


def amounts_in(sentence: str) -> list[Amount]:
    """Not those that count time, nor a small number without a unit, which mostly counts things."""
    text = _SCALE_IN_WORDS.sub(lambda match: "k" if match[1].lower() == "thousand" else "m", sentence.replace("’", "'"))
    text = wording.with_digits(text)
    found, matches = [], list(_AMOUNT.finditer(text))
    for index, match in enumerate(matches):
        value = float(match["number"].replace(",", "") + (match["cents"] or ""))
        value *= _SCALES.get((match["scale"] or "").lower(), 1)
        if _COUNTS_TIME.match(text, match.end()) or not (value >= _SMALLEST or match["percent"] or match["sign"]):
            continue
        before = text[matches[index - 1].end() if index else 0 : match.start()]
        after = text[match.end() : matches[index + 1].start() if index + 1 < len(matches) else None]
        # What stands between two amounts of one clause, as in "from 10 to 20", leads to the second.
        tail, *later = _ENDS_CLAUSE.split(after)
        tail = tail if later or index + 1 == len(matches) else ""
        head = _ENDS_CLAUSE.split(before)[-1].split()[-_MAX_WORDS_AROUND:]
        words = [*head, MASK, *["percent"] * bool(match["percent"]), *tail.split()[:_MAX_WORDS_AROUND]]
        found.append(Amount(value, bool(match["percent"]), " ".join(words).strip(" .!")))
    return found


def without_amounts(text: str) -> str:
    return " ".join(_AMOUNT.sub("", text).split())


def count_fillers(text: str) -> int:
    return len(_FILLER.findall(text))


def ordinal_in(text: str) -> int | None:
    """As an index."""
    return next((_ORDINALS[word] for word in wording.words(text) if word in _ORDINALS), None)
