"""Selling from a catalogue. The engine names every price that is bargained over; the model only makes small talk."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, Field, model_validator

from voice_npc.events import Outcome
from voice_npc.language import languages, replies, trade, wording
from voice_npc.language.intents import Confidence, Intent, ShopIntent
from voice_npc.language.languages import default_line
from voice_npc.personas.steps import NO_STORY, Improvise, State, Step
from voice_npc.scene import Scene
from voice_npc.story.values import Values
from voice_npc.util.documents import Table

_MAX_QUANTITY, _MAX_LISTED = 1000, 8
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


class Bargain(BaseModel):
    item: str = ""
    others: list[str] = []
    """Goods that are bargained over together with it, one of each."""
    price: float = 0
    """Of one, as last named."""
    quantity: int = 1
    on_offer: bool = False
    """The last line asked for a yes or a no."""
    confirming: bool = False
    """It did so because the visitor's own words were doubtful."""
    at_hand: bool = False
    """The item came up in the last exchange, so "it" may well stand for it."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.item, *self.others

    def is_answered_by(self, wish: ShopIntent) -> bool:
        """Whether terms are on the table, and the line names no others."""
        same_sum = wish.offer in (None, self.price * self.quantity) or wish.offer == self.quantity > 1
        return self.on_offer and same_sum and wish.items in ((), self.names) and wish.quantity in (None, self.quantity)


class Shop(Table):
    currency: str = default_line("shop.currency")
    items: tuple[Item, ...] = Field(min_length=1)
    price_line: str = default_line("shop.price_line")
    total_line: str = default_line("shop.total_line")
    counter_line: str = default_line("shop.counter_line")
    firm_line: str = default_line("shop.firm_line")
    confirm_line: str = default_line("shop.confirm_line")
    unsure_line: str = default_line("shop.unsure_line")
    sold_line: str = default_line("shop.sold_line")
    which_line: str = default_line("shop.which_line")
    stock_line: str = default_line("shop.stock_line")

    def briefing(self) -> str:
        goods = wording.listed(f"{item.name} for {item.price:g} {self.currency}" for item in self.items)
        return f"You sell {goods}, and nothing else.{self._extremes()}"

    def _extremes(self) -> str:
        """A small model cannot pick the lowest price from a list."""
        prices = sorted({item.price for item in self.items})
        if len(prices) == 1:
            return ""
        least, most = (wording.listed(each.name for each in self.items if each.price == prices[end]) for end in (0, -1))
        return f" Your cheapest item is the {least}. Your most expensive item is the {most}."

    @property
    def stock(self) -> str:
        """Empty if there is too much to be read out."""
        names = ", ".join(item.name for item in self.items)
        return wording.fill(self.stock_line, {"items": names}) if len(self.items) <= _MAX_LISTED else ""

    @property
    def goods(self) -> trade.Goods:
        return {item.name: item.also_called for item in self.items}

    def price_of(self, name: str) -> str:
        """As a line to say."""
        return next(self._line(self.price_line, item, item.price) for item in self._items((name,)))

    def list_price(self, wish: ShopIntent, deal: Bargain) -> float:
        """Of what the line is about."""
        names = (wish.items if wish.is_for_all else wish.items[:1]) or deal.names
        return sum(item.price for item in self._items(names)) * (wish.quantity or 1)

    def passed_over(self, state: State) -> State:
        return self.step(Intent(), Scene(), state).state

    def step(self, intent: Intent, scene: Scene, state: State, story: Values = NO_STORY) -> Step:
        deal, wish = Bargain.model_validate(state), intent.shop
        named = self._items(wish.items)
        is_lot = wish.is_for_all or deal.is_answered_by(wish)
        lot = (named if is_lot else named[:1]) or self._items(deal.names)
        item, names = _as_one(lot), tuple(each.name for each in lot)
        if item and (names != deal.names or not item.lowest <= deal.price <= item.price):
            deal = Bargain(item=names[0], others=list(names[1:]), price=item.price)
        answers = deal.is_answered_by(wish)
        if not answers and (named or wish.quantity is not None):
            deal.quantity = min(max(wish.quantity or 1, 1), _MAX_QUANTITY)
        if wish.consent or wish.haggles:
            if item is None or len(named) > len(lot) or (deal.others and deal.quantity > 1):
                goods = wording.listed((each.name for each in named or lot or self.items), languages.line("or"))
                # A comparison, such as "Which is cheaper?", reads as haggling.
                prices = [self.price_of(each.name) for each in named if wish.haggles]
                which = wording.fill(self.which_line, {"items": goods})
                return Step(Bargain(at_hand=True).model_dump(), (*prices, which))
            return self._bargain(item, deal, wish, state, answers=answers)
        if item and wish.asks_sum and named and (deal.others or deal.quantity > 1):  # a model gets sums wrong
            prices = [self._line(self.price_line, each, each.price) for each in lot if deal.others]
            total = self._line(self.total_line if prices else self.price_line, item, deal.price, deal.quantity)
            deal.at_hand, deal.on_offer, deal.confirming = True, False, False
            return Step(deal.model_dump(), (*prices, total))
        return self._chat(item, deal, wish)

    def _bargain(self, item: Item, deal: Bargain, wish: ShopIntent, before: State, *, answers: bool) -> Step:
        bid = wish.offer if wish.consent and not answers else None
        # A sum that meets the price is no bid if it comes with a complaint.
        complains = wish.haggles and (bid is None or bid >= deal.price * deal.quantity)
        if complains or (bid is not None and bid < item.lowest * deal.quantity):
            return self._counter(item, deal, before)
        deal.price = deal.price if bid is None else min(bid / deal.quantity, deal.price)
        is_exact = answers or not (wish.is_vague or wish.quantity not in (None, deal.quantity))
        if wish.consent is Confidence.SURE and is_exact:
            return self._sell(item, deal, before)
        line = self.unsure_line if answers and deal.confirming else self.confirm_line
        return self._offer(line, item, deal.model_copy(update={"confirming": True}), before)

    def _chat(self, item: Item | None, deal: Bargain, wish: ShopIntent) -> Step:
        named = wish.items
        was_asked_which = deal.at_hand and not deal.item
        deal.at_hand, deal.on_offer, deal.confirming = bool(named) or deal.on_offer, False, False
        guarded = deal.model_copy(update={"at_hand": deal.at_hand or was_asked_which})

        def guard(phrase: str, before: str) -> str | None:
            before = before[-_LOOK_BACK_CHARACTERS:]
            if not (correction := self._correct(phrase, before, item, guarded)):
                return None
            # A price for something else, such as a bed at the inn, has no true one to take its place.
            aside = before and not (wish.about_money or named or trade.named_in(f"{before} {phrase}", self.goods))
            return "" if aside else correction

        price = self._line(self.price_line, item, deal.price) if item and named and wish.about_money else ""
        return Step(deal.model_dump(), (Improvise(otherwise=price),), guards=(guard,), delicate=wish.about_money)

    def _items(self, names: tuple[str, ...]) -> list[Item]:
        return [item for item in self.items if item.name in names]

    def _counter(self, item: Item, deal: Bargain, before: State) -> Step:
        # It gives way by halves, so that haggling is worth trying twice.
        price = max(item.lowest, min(deal.price, (deal.price + item.lowest) // 2))
        line = self.counter_line if price < deal.price else self.firm_line
        return self._offer(line, item, deal.model_copy(update={"price": price, "confirming": False}), before)

    def _offer(self, line: str, item: Item, deal: Bargain, before: State) -> Step:
        said = self._line(line, item, deal.price, deal.quantity)
        return Step(deal.model_dump() | {"on_offer": True}, (said,), unheard_state=before | {"on_offer": False})

    def _sell(self, item: Item, deal: Bargain, before: State) -> Step:
        lot = self._items(deal.names)
        sales = tuple(
            Outcome(what="sold", subject=each.name, quantity=deal.quantity, price=price)
            for each, price in zip(lot, _shares(lot, deal.price * deal.quantity), strict=True)
        )
        after, said = (
            Bargain(item=lot[0].name, price=lot[0].price),
            self._line(self.sold_line, item, deal.price, deal.quantity),
        )
        return Step(after.model_dump(), (said,), sales, unheard_state=before)

    def _line(self, template: str, item: Item, price: float, quantity: int = 1) -> str:
        several = wording.fill(languages.line("several"), {"count": quantity, "items": wording.plural(item.name)})
        name, total = item.name if quantity == 1 else several, wording.written_number(price * quantity)
        line = wording.fill(template, {"item": name, "price": total, "currency": self.currency})
        return f"{line[:1].upper()}{line[1:]}" if template.startswith("{item}") else line

    def _correct(self, phrase: str, before: str, discussed: Item | None, deal: Bargain) -> str | None:
        """The model may repeat the catalogue, but no other price."""
        named, sums, concedes = trade.read_quote(phrase, self.goods, self.currency)
        # Only a sale hands anything over.
        concedes |= bool(deal.at_hand and replies.hands_over(phrase))
        if not (sums or concedes):
            return None
        # A price is for what its own phrase names, or else for all that has been named since the last price.
        waiting = [] if named else self._items(trade.unpriced_in(before, self.goods, self.currency))
        earlier = [*self._items(trade.named_in(before, self.goods)), *filter(None, [discussed])]
        meant = self._items(named) or waiting or earlier

        def prices(*items: Item) -> set[float]:
            each = {item.price for item in items} | ({deal.price} if discussed in items else set())
            return each | {price * deal.quantity for price in each}

        true = prices(*meant or self.items)
        if len(waiting) > len(sums):
            true = set.intersection(*map(prices, waiting)) | {sum(each.price for each in waiting)}
        pairs = trade.paired_in(phrase, self.goods, self.currency)
        if (
            true.issuperset(sums)
            and all(sum_ in prices(*self._items((name,))) for name, sum_ in pairs)
            and not concedes
        ):
            return None
        if len(waiting) > 1 or not meant:
            names = wording.listed((each.name for each in waiting or self.items), languages.line("or"))
            return wording.fill(self.which_line, {"items": names})
        return self._line(self.price_line, meant[0], deal.price if meant[0] is discussed else meant[0].price)


def _as_one(lot: Sequence[Item]) -> Item | None:
    if len(lot) <= 1:
        return next(iter(lot), None)
    name = wording.listed(each.name for each in lot)
    return Item(name=name, price=sum(each.price for each in lot), floor=sum(each.lowest for each in lot))


def _shares(lot: Sequence[Item], total: float) -> list[float]:
    """What was knocked off comes from the first goods first, so that whole prices stay whole and no floor is passed."""
    shares = list[float]()
    for number, item in enumerate(lot[:-1], 1):
        shares.append(round(max(item.lowest, total - sum(shares) - sum(each.price for each in lot[number:])), 2))
    return [*shares, round(total - sum(shares), 2)]
