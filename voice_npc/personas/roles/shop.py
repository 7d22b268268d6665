"""Selling from a catalogue. The engine names every price that is bargained over; the model only makes small talk."""

import re
from typing import Self

from pydantic import BaseModel, Field, model_validator

from voice_npc.events import Outcome
from voice_npc.language import wording
from voice_npc.personas.steps import State, Step
from voice_npc.scene import Scene
from voice_npc.util.documents import Table

_NUMBER = r"(?<![\w.])(?<!\d,)-?\d++(?:,\d++)*+(?:\.\d++)?+"  # read whole, and never again from its middle
_COINS = r"coins?|pieces?|gold|silver|coppers?|dollars?|bucks?|euros?|pounds?|credits?|penn(?:y|ies)|cents?"
_GIVEAWAY = r"\b(?:for (?:free|nothing)|free of charge|no charge|on the house|(?:is|are|it's|they're|a|one) free)\b"
_CHEAPER = r"\b(?:discount\w*|cheaper|half (?:price|off)|percent|lower|knock|reduce\w*|(?:better|special|best) (?:price|deal))\b|%"  # noqa: E501
_HAGGLES = re.compile(
    rf"(?i){_GIVEAWAY}|{_CHEAPER}|\btoo (?:much|dear|expensive|steep|high)\b|\b(?:for less|do better)\b"
)
_CONCEDES = re.compile(rf"(?i){_GIVEAWAY}|{_CHEAPER}|\b(?:it's|they're) yours\b|\ba gift\b|^\W*(?:deal|sold)\b")
_BIDS = re.compile(r"(?i)\b(?:offer|pay|give you|how about|what about|make it|take|accept|for|do|only have|price)\b")
_BUYS = re.compile(
    r"(?i)\b(?:i(?:'ll| will| would like to|'d like to| want to)? (?:take|buy)|i'll have|(?:can|could|may) i buy"
    r"|sell me|give me)\b"
)
_ABOUT_MONEY = re.compile(r"(?i)\b(?:how much|price\w*|costs?|pay|cheap\w*|owe|afford|charge)\b")
_MAX_QUANTITY = 1000
_LOOK_BACK_CHARACTERS = 600  # for the item that a price belongs to


class Item(Table):
    name: str = Field(min_length=1)
    price: float = Field(ge=0)
    floor: float | None = Field(default=None, ge=0)
    """The least that is taken. Without it, the price is firm."""
    also_called: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _floor_is_lower(self) -> Self:
        if self.lowest > self.price:
            raise ValueError("floor is above price")
        return self

    @property
    def lowest(self) -> float:
        return self.price if self.floor is None else self.floor

    @property
    def pattern(self) -> str:
        return "|".join(rf"\b{re.escape(name.removesuffix('s'))}(?:e?s)?\b" for name in (self.name, *self.also_called))


class _Bargain(BaseModel):
    item: str = ""
    price: float = 0
    """Of one, as last named."""
    quantity: int = 1
    on_offer: bool = False
    """The last line asked for a yes or a no."""


def _digits(text: str) -> str:
    # "One" mostly means "an item", so it is a number only before a coin.
    return wording.with_digits(re.sub(rf"(?i)(?<!-)\bone\b(?! (?:{_COINS}|hundred|thousand))", "an", text))


def _amount(text: str) -> float:
    return float(text.replace(",", ""))


class Shop(Table):
    currency: str = "coins"
    items: tuple[Item, ...] = Field(min_length=1)
    price_line: str = "For the {item}, {price} {currency}."
    counter_line: str = "I can't do that. I could let the {item} go for {price} {currency}. Do we have a deal?"
    firm_line: str = "No, {price} {currency} for the {item} is as low as I go. Do we have a deal?"
    sold_line: str = "Sold: the {item}, for {price} {currency}. Thank you kindly."
    which_line: str = "Which would you like: {items}?"

    def briefing(self) -> str:
        goods = wording.listed(f"{item.name} for {item.price:g} {self.currency}" for item in self.items)
        return f"You sell {goods}, and nothing else."

    def step(self, text: str, scene: Scene, state: State) -> Step:
        deal, text = _Bargain.model_validate(state), _digits(text.replace("’", "'"))
        named = self._named_in(text)
        item = named[0] if named else next((each for each in self.items if each.name == deal.item), None)
        if item and (item.name != deal.item or not item.lowest <= deal.price <= item.price):
            deal = _Bargain(item=item.name, price=item.price)
        if item and named:
            counted = re.search(rf"(?i)(?<![\d.,-])(\d{{1,9}}) (?:of (?:your|those|the) )?(?:{item.pattern})", text)
            deal.quantity = min(max(int(counted[1]), 1), _MAX_QUANTITY) if counted else 1
            text = text.replace(counted[0], item.name) if counted else text
        bid = self._bid(text, bargaining=bool(named) or deal.on_offer)
        agreed = deal.on_offer and wording.agrees(text) and "?" not in text
        # "I'll take the long road" buys nothing: the thing must be named, or be "it".
        meant = named or re.search(r"(?i)\b(?:it|them|an|that)\W*+(?:then|please)?\W*$", text)
        buys = bool(agreed or (meant and _BUYS.search(text) and not wording.declines(text)))
        haggles = bid is not None or _HAGGLES.search(text)
        if haggles or buys:
            if item is None or len(named) > 1:
                names = wording.listed((each.name for each in named or self.items), "or")
                return Step({}, (wording.fill(self.which_line, {"items": names}),))
            return self._bargain(item, deal, bid, state) if haggles else self._sell(item, deal, deal.price, state)
        deal.on_offer = False
        about_money = bool(_ABOUT_MONEY.search(text) or re.search(_NUMBER, text))

        def guard(phrase: str, before: str) -> str | None:
            before = before[-_LOOK_BACK_CHARACTERS:]
            if not (correction := self._correct(phrase, before, item, deal)):
                return None
            # A price for something else, such as a bed at the inn, has no true one to take its place.
            aside = before and not (about_money or named or self._named_in(f"{before} {phrase}"))
            return "" if aside else correction

        return Step(deal.model_dump(), guards=(guard,), delicate=about_money)

    def _named_in(self, text: str) -> list[Item]:
        return [item for item in self.items if re.search(item.pattern, text, re.IGNORECASE)]

    def _sums_in(self, text: str) -> list[tuple[float, str]]:
        coin = f"{re.escape(self.currency.removesuffix('s'))}s?|{_COINS}"
        found = re.findall(rf"(?i)({_NUMBER}) ?({coin})\b|[$€£]({_NUMBER})", text)
        return [(_amount(number or signed), unit.lower()) for number, unit, signed in found]

    def _bid(self, text: str, *, bargaining: bool) -> float | None:
        if sums := self._sums_in(text):
            amount, unit = min(sums)
            own_coin = not unit or unit.removesuffix("s") in f"{self.currency.lower()} coin piece"
            return amount if own_coin else 0
        numbers = re.findall(rf"({_NUMBER})(?! ?%| (?:percent|day|night|week|hour|year|mile|met|feet|people|of))", text)
        is_bid = bargaining and (_BIDS.search(text) or len(text.split()) <= 3)
        return min(map(_amount, numbers)) if numbers and is_bid else None

    def _bargain(self, item: Item, deal: _Bargain, bid: float | None, before: State) -> Step:
        if bid is not None and bid >= item.lowest * deal.quantity:
            return self._sell(item, deal, min(bid / deal.quantity, deal.price), before)
        # It gives way by halves, so that haggling is worth trying twice.
        price = max(item.lowest, min(deal.price, (deal.price + item.lowest) // 2))
        line = self.counter_line if price < deal.price else self.firm_line
        offer = deal.model_copy(update={"price": price, "on_offer": True})
        return Step(offer.model_dump(), (self._line(line, item, price, deal.quantity),), unheard_state=before)

    def _sell(self, item: Item, deal: _Bargain, price: float, before: State) -> Step:
        sale = Outcome(what="sold", subject=item.name, quantity=deal.quantity, price=round(price * deal.quantity, 2))
        after = _Bargain(item=item.name, price=item.price).model_dump()
        return Step(after, (self._line(self.sold_line, item, price, deal.quantity),), (sale,), unheard_state=before)

    def _line(self, template: str, item: Item, price: float, quantity: int = 1) -> str:
        name = item.name if quantity == 1 else f"{quantity} {item.name.removesuffix('s')}s"
        return wording.fill(template, {"item": name, "price": f"{price * quantity:g}", "currency": self.currency})

    def _correct(self, phrase: str, before: str, discussed: Item | None, deal: _Bargain) -> str | None:
        """The model may repeat the catalogue, but no other price."""
        phrase = _digits(phrase.replace("’", "'"))
        sums = [amount for amount, _ in self._sums_in(phrase)]
        sums += map(_amount, re.findall(rf"(?i)\b(?:for|take|make it|it's|costs?) ({_NUMBER})\W*$", phrase))
        concedes = _CONCEDES.search(phrase) and not wording.declines(phrase)
        if not (sums or concedes):
            return None
        meant = self._named_in(phrase) or [*self._named_in(before), *filter(None, [discussed])]
        prices = {each.price for each in meant or self.items} | ({deal.price} if discussed in meant else set())
        prices |= {price * deal.quantity for price in prices}
        if prices.issuperset(sums) and not concedes:
            return None
        if not meant:
            return wording.fill(self.which_line, {"items": wording.listed((each.name for each in self.items), "or")})
        return self._line(self.price_line, meant[0], deal.price if meant[0] is discussed else meant[0].price)
