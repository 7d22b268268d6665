"""What follows from the probes' reading of orders, and of questions about prices and pay."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.stand_ins import ReadingModel
from tests.support.typed import Talk
from voice_npc import Scene
from voice_npc.dialogue import probes
from voice_npc.language.intents import Confidence, Intent, ShopIntent
from voice_npc.personas.files import load_persona
from voice_npc.providers.local.reader import Reader

SHOP = load_persona("shopkeeper_ada").shop
BOTH = "a rope and a map please"


@pytest.fixture
def haggle(scored):
    """The probes label the first line `trade`, and find every item wanted. The chat model labels it `meaning`."""

    async def talk(line, *later, trade, meaning="buy"):
        def verdict(probe, text, *_):
            return {probes.TRADE: trade if text == line else None, probes.WANTS: 6, probes.KIND: "chat"}.get(probe)

        scored(verdict)
        model = ReadingModel({line: meaning, "ill give you 11": "buy"}, "Hm.")
        played = await Talk.of("shopkeeper_ada", line, *later, model=model, memory=False)
        return played.said, [(each.subject, each.quantity, each.price) for each in played.of_type("outcome")]

    return talk


@pytest.mark.parametrize(
    ("later", "sales"),
    [
        (["Yes."], [("rope", 1, 5), ("map", 1, 8)]),
        (["ill give you 11"], [("rope", 1, 4), ("map", 1, 7)]),
        (["No."], []),
        ([], []),
    ],
)
async def test_several_goods_are_offered_together_and_sold_one_by_one(haggle, later, sales):
    said, sold = await haggle(BOTH, *later, *["Yes."] * (later == ["ill give you 11"]), trade="orders")
    assert said[0] == "The rope and map, for 13 silver. Do we have a deal?" and sold == sales


@pytest.mark.parametrize(("of_rope", "offered"), [(-2, "The rope and map, for 13"), (-4, "The map, for 8")])
async def test_an_order_leaves_out_only_what_is_far_less_wanted(scored, of_rope, offered):
    by_probe = {probes.TRADE: lambda _: "orders", probes.WANTS: lambda texts: 1.5 if "map" in texts[1] else of_rope}
    scored(lambda probe, *texts: by_probe.get(probe, lambda _: None)(texts))
    talk = await Talk.of("shopkeeper_ada", BOTH, model=ReadingModel({BOTH: "buy"}, "Hm."), memory=False)
    assert talk.said[0].startswith(offered)


async def test_several_of_each_are_not_guessed_at(haggle):
    assert await haggle("a rope and 3 maps please", trade="orders") == (["Which would you like: rope or map?"], [])


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        (
            "rope and map whats that come to",
            "For the rope, 5 silver. For the map, 8 silver. Together, that is 13 silver.",
        ),
        ("whats the damage for 3 ropes", "For the 3 ropes, 15 silver."),
    ],
)
async def test_the_engine_does_the_sums_and_a_question_buys_nothing(haggle, line, reply):
    assert await haggle(line, trade="asks_sum") == ([reply], [])


@pytest.mark.parametrize(
    ("trade", "reply"), [("orders", "The map, for 8 silver. Do we have a deal?"), ("other", "Hm.")]
)
async def test_an_order_that_the_chat_model_misses_gets_a_question_back(haggle, trade, reply):
    assert await haggle("that map has my name on it", trade=trade, meaning="chat") == ([reply], [])


@given(st.sets(st.sampled_from(list(SHOP.goods)), min_size=2), st.integers(0, 5000))
def test_no_share_of_a_bargain_is_below_its_floor_or_above_its_price(names, cents):
    items = [item for item in SHOP.items if item.name in names]
    wish = ShopIntent(tuple(item.name for item in items), offer=cents / 100, consent=Confidence.SURE, is_for_all=True)
    sales = SHOP.step(Intent(shop=wish), Scene(), {}).events
    assert len(sales) == len(items) * (wish.offer >= sum(item.lowest for item in items))
    assert all(item.lowest <= sale.price <= item.price for item, sale in zip(items, sales, strict=False))
    paid = min(wish.offer, sum(item.price for item in items))
    assert not sales or sum(sale.price for sale in sales) == pytest.approx(paid)


async def test_a_question_about_the_pay_gets_the_offers_own_sentence(scored):
    pay = "There is thirty silver in it for you."
    scored(lambda probe, text, *_: 6 if probe is probes.ANSWERS and text == pay else None)
    talk = await Talk.of("quest_giver", "how much silver would i get", model=ReadingModel({}, "Fifty."), memory=False)
    assert talk.said == [pay]


@pytest.mark.parametrize("line", ["whats it pay", "and the reward is what"])
async def test_the_offers_sentence_is_read_with_the_visitors_word_for_pay(scored, line):
    pay = "There is thirty silver in it for you."
    verdicts = {probes.SEEKS_WORK: lambda text: 6 * (text == "any work") or -6}
    verdicts[probes.ANSWERS] = lambda text: 6 if text.endswith(f": {pay}") else -6
    scored(lambda probe, text, *_: verdicts.get(probe, lambda _: None)(text))
    model = ReadingModel({line: "other"}, "I have no idea.")
    assert (await Talk.of("quest_giver", "any work", line, model=model, memory=False)).said[-1] == pay


@pytest.mark.parametrize(
    ("written", "said"),
    [("No, I don't sell ropes.", "For the rope, 5 silver."), ("The rope won't mind.", "The rope won't mind.")],
)
async def test_a_shopkeeper_does_not_deny_its_own_goods(scored, written, said):
    scored(lambda probe, *_: "chat" if probe is probes.KIND else None)
    model = ReadingModel({(line := "could i grab a rope off you"): "chat"}, written)
    assert (await Talk.of("shopkeeper_ada", line, model=model, memory=False)).said == [said]


async def test_what_was_just_told_is_not_taken_for_the_answer_to_the_next_question(scored):
    pay = "There is thirty silver in it for you."
    scored(lambda probe, *texts: 6 if probe is probes.ANSWERS and texts[0] == pay and "silver" in texts[1] else None)
    model = ReadingModel({}, "Fifty.")
    talk = await Talk.of("quest_giver", "how much silver would i get", "is it far", model=model, memory=False)
    assert talk.said[0] == pay and pay not in talk.said[1]


@pytest.mark.parametrize(("label", "is_asked"), [("accepts", True), ("other", False)])
async def test_the_probe_hears_a_late_yes_that_the_chat_model_misses(scored, label, is_asked):
    def verdict(probe, text, *_):
        takes = label if text == lines[-1] else None
        return {probes.KIND: "chat", probes.SEEKS_WORK: 6 if text == lines[0] else -6, probes.TAKES_OFFER: takes}.get(
            probe
        )

    lines = "any work", *["Is it far?"] * 5, "go on then im in"
    scored(verdict)
    talk = await Talk.of("quest_giver", *lines, model=ReadingModel({lines[-1]: "other"}, "Hm."), memory=False)
    assert (talk.said[-1] == "So you will take this on?") == is_asked and not talk.of_type("outcome")


@pytest.mark.parametrize(
    ("line", "trade", "said"),
    [
        ("cool ill do two", "orders", "The 2 lanterns, for 24 silver."),
        ("cool ill do two", "other", "I can't do that."),
        ("cool ill do nine", "orders", "I can't do that."),
    ],
)
async def test_a_small_bare_number_in_an_order_is_a_count_and_gets_a_question_back(scored, line, trade, said):
    scored(lambda probe, text, *_: {probes.TRADE: trade if text == line else None, probes.KIND: "chat"}.get(probe))
    model = ReadingModel({line: {"price": 1, "buy": 1}}, "Hm.")
    talk = await Talk.of("shopkeeper_ada", "how much is the lantern", line, model=model, memory=False)
    assert talk.said[1].startswith(said) and not talk.of_type("outcome")


@pytest.mark.parametrize(
    ("line", "odds", "is_haggling"),
    [("lower your voice", -0.5, False), ("lower the price of the rope", -0.5, True), ("knock on that map", -2, False)],
)
async def test_a_word_for_haggling_counts_only_if_the_reader_agrees(scored, monkeypatch, line, odds, is_haggling):
    async def says_yes(*_, **__):
        return odds

    scored(lambda probe, *_: "chat" if probe is probes.KIND else None)
    monkeypatch.setattr(Reader, "says_yes", says_yes)
    talk = await Talk.of("shopkeeper_ada", line, model=ReadingModel({}, "Hm."), memory=False)
    assert (talk.said != ["Hm."]) == is_haggling


@pytest.mark.parametrize(("label", "is_asked"), [("other", True), ("declines", False)])
async def test_naming_the_very_sum_that_was_offered_gets_a_question_back(scored, label, is_asked):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.TAKES_OFFER: label}.get(probe))
    lines = "ill give you 14 for the boots", "eighteen and thats me cleaned out"
    talk = await Talk.of("shopkeeper_ada", *lines, model=ReadingModel({}, "Hm."), memory=False)
    assert talk.said[1].startswith("The boots, for 18") == is_asked and not talk.of_type("outcome")


@pytest.mark.parametrize(
    ("line", "bids", "said"),
    [
        ("would seven be an insult", 5, "The map, for 7 silver. Do we have a deal?"),
        ("seven and i tell all my friends", 5, "The map, for 7 silver. Do we have a deal?"),
        ("seven would get me that map", 5, "The map, for 7 silver. Do we have a deal?"),
        ("we are seven miles from home", -5, "Hm."),
    ],
)
async def test_the_probe_finds_a_bid_that_has_no_coin_and_it_is_only_asked_about(scored, line, bids, said):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.BIDS: bids}.get(probe))
    model = ReadingModel({line: "buy" if "map" in line else "other"}, "Hm.")
    talk = await Talk.of("shopkeeper_ada", "nice map", line, model=model, memory=False)
    assert talk.said[1] == said and not talk.of_type("outcome")
