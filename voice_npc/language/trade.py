"""Reads talk of goods and prices, from either side of the counter."""

import re
from collections.abc import Mapping, Sequence

from voice_npc.language import languages, wording
from voice_npc.language.intents import ShopIntent
from voice_npc.language.languages import Pattern

Goods = Mapping[str, Sequence[str]]  # each item's name, and what else it is called

_MIN_SPLIT_LETTERS = 6
_OR_UMLAUT = str.maketrans(
    {"a": "[aä]", "o": "[oö]", "u": "[uü]", "A": "[AÄ]", "O": "[OÖ]", "U": "[UÜ]"}
)  # in a plural
_NUMBER = r"(?<![\w.])(?<!\d,)-?\d++(?:,\d++)*+(?:\.\d++)?+"  # read whole, and never again from its middle
_haggles = wording.finder(r"(?i)\b($giveaway|$cheaper|$too_dear)\b|%")
_concedes = wording.finder(r"(?i)\b($giveaway|$cheaper)\b|%|$concedes")
_is_about_money = wording.finder(r"(?i)\b$about_money\b")
_is_for_each = wording.finder(r"(?i)\b$each\b")
_NO_NOUN = r"(?= ?(?:[^\w\s%]|$|$after_bid\b))"
_BARE_NUMBER = Pattern(rf"(?i)({_NUMBER}){_NO_NOUN}")
_BARE_PRICE = rf"\b$before_price ({_NUMBER})"
_COUNTED_ALONE = Pattern(rf"(?i)\b(?:$before_count |(?=\d{{1,9}} (?:$after_count){_NO_NOUN}))(\d{{1,9}})\b")
_ANY_COIN = Pattern("$any_coin")


def _compiled(template: str) -> re.Pattern[str]:
    return re.compile(languages.current().expanded(template), re.IGNORECASE)


def read_shop(text: str, goods: Goods, currency: str) -> ShopIntent:
    """Which goods and numbers a line names. Whether it means to buy is not for a rule to say."""
    text, quantity, offer = _digits(text), None, None
    named = named_in(text, goods)
    named = tuple(each for each in named if not _compiled(rf"\b$not_that[ '](?:{_pattern(each, goods)})").search(text))
    if len(named) > 1:  # "la vela no, la manta"
        named = tuple(each for each in named if not _compiled(rf"(?:{_pattern(each, goods)}) $plain_no,").search(text))
    about_money = bool(_is_about_money(text) or re.search(_NUMBER, text))
    names = (named[0], *goods[named[0]]) if named else ()
    plurals = [rf"{_escaped(name)}$ending" for name in names]
    plurals += [_escaped(several) for name in names if (several := wording.plural(name)) != name]
    is_plural = any(_compiled(rf"\b{each}\b").search(text) for each in plurals)
    counting = r"(?<![\d.,-])(\d{1,9}) (?:$after_count )?"
    if named and (counted := _compiled(f"{counting}(?:{_pattern(named[0], goods)})").search(text)):
        quantity, text = int(counted[1]), text.replace(counted[0], "")
    is_vague = is_plural and quantity is None
    numbers = set(map(_amount, re.findall(_NUMBER, text)))
    if sums := _sums_in(text, currency):
        amount, unit = min(sums)
        is_own = (
            not unit or _ANY_COIN().fullmatch(unit) or wording.stem(unit) in map(wording.stem, wording.words(currency))
        )
        offer = (
            amount if is_own or unit.removesuffix("s") in currency.lower() or unit.startswith(currency.lower()) else 0
        )
    elif loose := (is_vague and re.search(r"\b(\d{1,9})\b", text)) or (not named and _COUNTED_ALONE().search(text)):
        quantity = int(loose[1])
    else:
        offer = min(map(_amount, _BARE_NUMBER().findall(text)), default=None)
    if offer and quantity and _is_for_each(text):
        numbers, offer = numbers - {offer}, offer * quantity
    is_vague |= bool(numbers - {offer})
    return ShopIntent(named, quantity, offer, _haggles(text), is_vague, about_money=about_money)


def read_quote(phrase: str, goods: Goods, currency: str) -> tuple[tuple[str, ...], list[float], bool]:
    """The items and the prices that a seller names, and whether they give anything away."""
    phrase = _digits(phrase)
    sums = [amount for amount, _ in _sums_in(phrase, currency)]
    sums += map(_amount, _compiled(rf"{_BARE_PRICE}\W*$").findall(phrase))
    return named_in(phrase, goods), sums, _concedes(phrase) and not wording.declines(phrase)


def named_in(text: str, goods: Goods) -> tuple[str, ...]:
    return tuple(item for item in goods if _compiled(_pattern(item, goods)).search(text))


def unpriced_in(text: str, goods: Goods, currency: str) -> tuple[str, ...]:
    """The items that a seller has named since their last price."""
    return named_in(_compiled(rf"{_sum_pattern(currency)}|{_BARE_PRICE}(?=[.,!?])").split(_digits(text))[-1], goods)


def paired_in(phrase: str, goods: Goods, currency: str) -> list[tuple[str, float]]:
    """Each item with its price, if the phrase has as many of the one as of the other."""
    phrase = _digits(phrase)
    places = {item: found.start() for item in goods if (found := _compiled(_pattern(item, goods)).search(phrase))}
    sums = [amount for amount, _ in _sums_in(phrase, currency)]
    return list(zip(sorted(places, key=places.__getitem__), sums, strict=True)) if len(places) == len(sums) > 1 else []


def without_sums(text: str, currency: str) -> str:
    return _compiled(rf"{_sum_pattern(currency)}|{_BARE_PRICE}").sub("", _digits(text))


def names_sum(text: str, currency: str) -> bool:
    return bool(_sums_in(_digits(text), currency))


def _pattern(item: str, goods: Goods) -> str:
    """Without its accent or with an ending, a short name may be a common word, as "té" is "te"."""
    forms = []
    for name in dict.fromkeys(form for each in (item, *goods[item]) for form in (each, wording.plural(each))):
        guard = r"(?!$stop_word\b)" * (len(name) < _MIN_SPLIT_LETTERS and name.isalpha())
        forms += [f"{guard}{_however_spaced(name.removesuffix('s'))}$ending?", *[name] * bool(guard)]
    return rf"\b(?:{'|'.join(forms)})\b"


def _escaped(text: str) -> str:
    loose = languages.loosened(re.escape(text).replace("'", "['’]").replace("\\$", "[$]"))
    return loose if languages.current().is_english else loose.translate(_OR_UMLAUT)


def _however_spaced(name: str) -> str:
    """Recognisers and players write "med kit", "med-kit" and "medkit". A short name could then be found by chance."""
    letters = re.sub(r"[ -]", "", name)
    return "[ -]?".join(map(_escaped, letters)) if len(letters) >= _MIN_SPLIT_LETTERS else _escaped(name)


def _sum_pattern(currency: str) -> str:
    return rf"({_NUMBER}) ?(?:({_escaped(currency.removesuffix('s'))}$ending?|$coin)\b|[$€£](?!\d))|[$€£]({_NUMBER})"


def _sums_in(text: str, currency: str) -> list[tuple[float, str]]:
    found = _compiled(_sum_pattern(currency)).findall(text)
    return [(_amount(number or signed), unit.lower()) for number, unit, signed in found]


def _digits(text: str) -> str:
    return wording.with_digits(text.replace("’", "'"), counts_one=False)


def _amount(text: str) -> float:
    return float(text.replace(",", ""))
