"""Rewrites money, times, dates, years, regnal numbers and units as they are said.

A voice reads plain numbers and ordinals well, so those stay in figures. Each written word gets its own spoken form, so
that captions can keep the written one. The rules here are for English. Other languages have theirs in their files.
"""

import calendar
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from voice_npc.language import languages
from voice_npc.language.languages import Pattern

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DECADES = ("tens", "twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties")
_CURRENCIES = {"$": ("dollar", "cent", "cents"), "£": ("pound", "penny", "pence"), "€": ("euro", "cent", "cents")}
_SCALES = {"k": "thousand", "m": "million", "bn": "billion"}
_UNITS = {
    "km": "kilometre", "m": "metre", "cm": "centimetre", "mm": "millimetre", "kg": "kilogram", "g": "gram",
    "mg": "milligram", "ml": "millilitre", "lb": "pound", "lbs": "pound", "oz": "ounce", "ft": "foot", "mi": "mile",
    "mph": "mile per hour", "km/h": "kilometre per hour", "min": "minute", "hr": "hour", "hrs": "hour",
    "ms": "millisecond", "°C": "degree Celsius", "°F": "degree Fahrenheit", "MB": "megabyte", "GB": "gigabyte",
    "Mbps": "megabit per second", "kW": "kilowatt", "kWh": "kilowatt-hour", "gp": "gold-piece", "TB": "terabyte",
}  # fmt: skip
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}
_COUNTED = Pattern("(?i)$counted")
_NUMERAL = re.compile(r"(?=[IVX])(?!XL|XX+L)X{0,3}(?:IX|IV|V?I{0,3})")
_BEFORE_YEAR = {"in", "since", "until", "till", "year", "circa", "before", "after", "early", "late", "ad"}
_MAYBE_BEFORE_YEAR = {"of", "from", "to", "by", "and", "around", "between"}  # but "a fine of 1250 coins"
_NUMBER = r"\d[\d,]{0,20}(?:\.\d{1,9})?"
_WORD = re.compile(r"([(\"'“‘«„¿¡]*)(.*?)((?:['’]s)?[.,;:!?)\"'”’“»…]{0,8})", re.DOTALL)


class _Place(NamedTuple):
    """What stands around a word, without punctuation."""

    before: str
    after: str
    ends_clause: bool
    follows_stop: bool


def _ordinal(number: int) -> str:
    return f"{number}{'th' if number % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _counted(number: str, unit: str) -> str:
    noun, *rest = unit.split()
    return " ".join((noun if number == "1" else "feet" if noun == "foot" else f"{noun}s", *rest))


def _money(match: re.Match[str], place: _Place) -> str:
    whole, one, many = _CURRENCIES[match["sign"]]
    number, per = match["number"], f" per {match['per']}" if match["per"] else ""
    if match["scale"]:
        return f"{number} {_SCALES[match['scale'].lower()]} {whole}s{per}"
    if place.after in ("thousand", "million", "billion") and not place.ends_clause:
        return number
    units, _, cents = number.partition(".")
    if len(cents) > 2:
        return f"{number} {whole}s{per}"
    small = int(cents.ljust(2, "0"))
    parts = [f"{units} {_counted(units, whole)}"] * (units != "0" or not small)
    return " and ".join([*parts, *[f"{small} {one if small == 1 else many}"] * bool(small)]) + per


def _time(match: re.Match[str], place: _Place) -> str:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), (match["half"] or "").upper()
    has_half = half or place.after.lower().replace(".", "") in ("am", "pm")
    full = "" if has_half else "o'clock" if 0 < hour <= 12 else "hundred"
    minutes = f"oh {minute}" if 0 < minute < 10 else str(minute or full)
    return " ".join(filter(None, (str(hour), minutes, half and f"{half}.M.")))


def _year(number: int) -> str:
    century, rest = divmod(number, 100)
    if century % 10 == 0 and rest < 10:
        return str(number)
    return f"{century} {'hundred' if not rest else f'oh {rest}' if rest < 10 else rest}"


def _maybe_year(match: re.Match[str], place: _Place) -> str:
    before = place.before.lower()
    is_dated = place.before in _MONTHS or re.fullmatch(r"\d\d?(st|nd|rd|th)?", before) or place.after in ("AD", "BC")
    is_alone = place.ends_clause or place.after in _MAYBE_BEFORE_YEAR
    is_year = match[2] or is_dated or before in _BEFORE_YEAR or (before in _MAYBE_BEFORE_YEAR and is_alone)
    if match[2] and (rest := int(match[1]) % 100) and rest % 10 == 0:
        return f"{int(match[1]) // 100} {_DECADES[rest // 10 - 1]}"
    return _year(int(match[1])) + (match[2] or "") if is_year else match[0]


def _date(match: re.Match[str], place: _Place) -> str:
    year, month, day = map(int, match.groups())
    is_real = 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]
    return f"{_MONTHS[month - 1]} {_ordinal(day)}, {_year(year)}" if is_real else match[0]


def _day(match: re.Match[str], place: _Place) -> str:
    if place.before in _MONTHS and not place.follows_stop:
        return _ordinal(int(match[0]))
    return f"the {_ordinal(int(match[0]))} of" if place.after in _MONTHS and not place.ends_clause else match[0]


def _roman(match: re.Match[str], place: _Place) -> str:
    values = [_ROMAN[each] for each in match[0]]
    number = sum(-each if each < later else each for each, later in zip(values, [*values[1:], 0], strict=True))
    if place.follows_stop:
        return match[0]
    if _COUNTED().fullmatch(place.before) and (len(values) > 1 or place.before.istitle()):
        return str(number)
    # A lone letter after a name is mostly "I", or an initial.
    if not (
        place.before.istitle() and (len(values) > 1 or match[0] in ("V" if languages.current().is_english else "IV"))
    ):
        return match[0]
    if languages.current().is_english:
        return f"the {_ordinal(number)}"
    return next(iter(languages.current().lists["regnal"][number - 1 :]), str(number))


def _unit(match: re.Match[str], place: _Place) -> str:
    if match["number"]:
        return f"{match['number']} {_counted(match['number'], _UNITS[match['unit']])}"
    return _counted(place.before, _UNITS[match["unit"]]) if re.fullmatch(_NUMBER, place.before) else match[0]


_RULES: list[tuple[re.Pattern[str], Callable[[re.Match[str], _Place], str]]] = [
    (re.compile(pattern), rewrite)
    for pattern, rewrite in (
        (rf"(?P<sign>[$£€])(?P<number>{_NUMBER})(?P<scale>(?i:k|m|bn))?(?:/(?P<per>[a-z]+))?", _money),
        (r"(?P<hour>[01]?\d|2[0-3])(?=:|[ap]\.?m)(?::(?P<minute>[0-5]\d))?(?:(?P<half>[ap])\.?m)?", _time),
        (r"([12]\d{3})-(\d\d)-(\d\d)", _date),
        (r"(1\d{3}|20\d\d)(s)?", _maybe_year),
        (r"[12]?\d|3[01]", _day),
        (_NUMERAL.pattern, _roman),
        (rf"(?P<number>{_NUMBER})?(?P<unit>{'|'.join(map(re.escape, _UNITS))})", _unit),
        (r"(\d{1,6})[-–](\d{1,6})", lambda match, _: f"{match[1]} to {match[2]}" if len(match[2]) < 4 else match[0]),
    )
]


def _in_english(word: str, place: _Place) -> str:
    if word in ("thousand", "million", "billion") and place.before[:1] in _CURRENCIES and not place.follows_stop:
        return f"{word} {_CURRENCIES[place.before[0]][0]}s"
    return next((rewrite(match, place) for pattern, rewrite in _RULES if (match := pattern.fullmatch(word))), word)


def _by_file(word: str, place: _Place) -> str:
    if (numeral := _NUMERAL.fullmatch(word)) and languages.current().has_file:
        return _roman(numeral, place)
    text, start = f"{place.before} {word} {place.after}", len(place.before) + 1
    for pattern, replacement in languages.current().rewrites["spoken"]:
        if (match := re.compile(f"(?:{pattern})(?= )").match(text, start)) and match[0] == word:
            return match.expand(replacement).strip()
    return word


def spoken_forms(text: str, pronunciations: Mapping[str, str] | None = None) -> list[tuple[str, str]]:
    """Each written word with what is said for it. `pronunciations` are by the word in lower case."""
    parts = [match.groups() for word in text.split() if (match := _WORD.fullmatch(word))]
    padded, forms = [("", "", "."), *parts, ("", "", "")], []
    rewritten = _in_english if languages.current().is_english else _by_file
    for (_, before, gap), (opening, word, closing), (_, after, _) in zip(padded, parts, padded[2:], strict=False):
        place = _Place(before, after, bool(closing or not after), bool(gap))
        said = (pronunciations or {}).get(word.casefold()) or rewritten(word, place)
        forms.append((f"{opening}{word}{closing}", f"{opening}{said}{closing}"))
    return forms
