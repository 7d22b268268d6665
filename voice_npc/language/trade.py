"""Reads talk of goods and prices, from either side of the counter."""

import re
from collections.abc import Mapping, Sequence

from voice_npc.language import wording
from voice_npc.language.intents import ShopIntent

Goods = Mapping[str, Sequence[str]]  # each item's name, and what else it is called

_MIN_SPLIT_LETTERS = 6
_NUMBER = r"(?<![\w.])(?<!\d,)-?\d++(?:,\d++)*+(?:\.\d++)?+"  # read whole, and never again from its middle
_COINS = r"coins?|pieces?|gold|silver|coppers?|dollars?|bucks?|euros?|pounds?|credits?|penn(?:y|ies)|cents?"
_GIVEAWAY = r"\b(?:for (?:free|nothing)|free of charge|no charge|on the house|(?:is|are|it's|they're|a|one) free)\b"
_CHEAPER = r"\b(?:discount\w*|cheaper|half (?:price|off)|percent|lower|knock|reduce\w*|(?:better|special|best) (?:price|deal))\b|%"  # noqa: E501
_HAGGLES = re.compile(
    rf"(?i){_GIVEAWAY}|{_CHEAPER}|\btoo (?:much|dear|expensive|steep|high)\b|\b(?:for less|do better)\b"
)
_CONCEDES = re.compile(rf"(?i){_GIVEAWAY}|{_CHEAPER}|\b(?:it's|they're) yours\b|\ba gift\b|^\W*(?:deal|sold)\b")
_ABOUT_MONEY = re.compile(r"(?i)\b(?:how much|price\w*|costs?|pay|cheap\w*|owe|afford|charge)\b")
_BARE_NUMBER = re.compile(rf"(?i)({_NUMBER})(?= ?(?:[^\w\s%]|$|(?:for|and|then|please|each)\b))")  # no noun follows
_BARE_PRICE = rf"\b(?:for|take|make it|it's|costs?) ({_NUMBER})"
_COUNTED_ALONE = re.compile(r"(?i)\b(?:i(?:'?ll| will) (?:take|have|buy)|me) (\d{1,9})\b")


def read_shop(text: str, goods: Goods, currency: str) -> ShopIntent:
    """Which goods and numbers a line names. Whether it means to buy is not for a rule to say."""
    text, quantity, offer = _digits(text), None, None
    named = named_in(text, goods)
    named = tuple(
        each for each in named if not re.search(rf"(?i)\bnot (?:the |an? )?(?:{_pattern(each, goods)})", text)
    )
    about_money = bool(_ABOUT_MONEY.search(text) or re.search(_NUMBER, text))
    names = (named[0], *goods[named[0]]) if named else ()
    is_plural = any(re.search(rf"(?i)\b{re.escape(name)}e?s\b", text) for name in names)
    counting = r"(?i)(?<![\d.,-])(\d{1,9}) (?:more |of (?:your|those|the) )?"
    if named and (counted := re.search(f"{counting}(?:{_pattern(named[0], goods)})", text)):
        quantity, text = int(counted[1]), text.replace(counted[0], "")
    is_vague = is_plural and quantity is None
    numbers = set(map(_amount, re.findall(_NUMBER, text)))
    if sums := _sums_in(text, currency):
        amount, unit = min(sums)
        offer = amount if unit.removesuffix("s") in f"{currency.lower()} coin piece" else 0
    elif loose := (is_vague and re.search(r"\b(\d{1,9})\b", text)) or (not named and _COUNTED_ALONE.search(text)):
        quantity = int(loose[1])
    else:
        offer = min(map(_amount, _BARE_NUMBER.findall(text)), default=None)
    if offer and quantity and re.search(r"(?i)\b(?:each|apiece)\b", text):
        numbers, offer = numbers - {offer}, offer * quantity
    is_vague |= bool(numbers - {offer})
    return ShopIntent(named, quantity, offer, bool(_HAGGLES.search(text)), is_vague, about_money=about_money)


def read_quote(phrase: str, goods: Goods, currency: str) -> tuple[tuple[str, ...], list[float], bool]:
    """The items and the prices that a seller names, and whether they give anything away."""
    phrase = _digits(phrase)
    sums = [amount for amount, _ in _sums_in(phrase, currency)]
    sums += map(_amount, re.findall(rf"(?i){_BARE_PRICE}\W*$", phrase))
    return named_in(phrase, goods), sums, bool(_CONCEDES.search(phrase)) and not wording.declines(phrase)


def named_in(text: str, goods: Goods) -> tuple[str, ...]:
    return tuple(item for item in goods if re.search(_pattern(item, goods), text, re.IGNORECASE))


def unpriced_in(text: str, goods: Goods, currency: str) -> tuple[str, ...]:
    """The items that a seller has named since their last price."""
    return named_in(re.split(rf"{_sum_pattern(currency)}|{_BARE_PRICE}(?=[.,!?])", _digits(text))[-1], goods)


def paired_in(phrase: str, goods: Goods, currency: str) -> list[tuple[str, float]]:
    """Each item with its price, if the phrase has as many of the one as of the other."""
    phrase = _digits(phrase)
    places = {
        item: found.start() for item in goods if (found := re.search(_pattern(item, goods), phrase, re.IGNORECASE))
    }
    sums = [amount for amount, _ in _sums_in(phrase, currency)]
    return list(zip(sorted(places, key=places.__getitem__), sums, strict=True)) if len(places) == len(sums) > 1 else []


def names_sum(text: str, currency: str) -> bool:
    return bool(_sums_in(_digits(text), currency))


def _pattern(item: str, goods: Goods) -> str:
    return "|".join(rf"\b{_however_spaced(name.removesuffix('s'))}(?:e?s)?\b" for name in (item, *goods[item]))


def _however_spaced(name: str) -> str:
    """Recognisers and players write "med kit", "med-kit" and "medkit". A short name could then be found by chance."""
    letters = re.sub(r"[ -]", "", name)
    return "[ -]?".join(map(re.escape, letters)) if len(letters) >= _MIN_SPLIT_LETTERS else re.escape(name)


def _sum_pattern(currency: str) -> str:
    return rf"(?i)({_NUMBER}) ?({re.escape(currency.removesuffix('s'))}s?|{_COINS})\b|[$€£]({_NUMBER})"


def _sums_in(text: str, currency: str) -> list[tuple[float, str]]:
    found = re.findall(_sum_pattern(currency), text)
    return [(_amount(number or signed), unit.lower()) for number, unit, signed in found]


def _digits(text: str) -> str:
    # "One" mostly means "an item", so it is a number only before a coin.
    return wording.with_digits(
        re.sub(rf"(?i)(?<!-)\bone\b(?! (?:{_COINS}|hundred|thousand))", "an", text.replace("’", "'"))
    )


def _amount(text: str) -> float:
    return float(text.replace(",", ""))
