import pytest

from voice_npc.language import readers, trade, wording
from voice_npc.language.intents import Confidence, Intent, ShopIntent
from voice_npc.personas.roles.shop import Item, Shop
from voice_npc.scene import Scene


@pytest.mark.parametrize(
    ("line", "asks", "plainly"),
    [
        ("Where is the inn?", True, True),
        ("Um, isn't it late?", True, True),
        ("where is the inn", True, False),
        ("Please tell me more.", True, False),
        ("A rope?", True, False),
        ("do they pay well", True, False),
        ("what a dump", False, False),
        ("Guess what.", False, False),
        ("Have a good day.", False, False),
        ("", False, False),
    ],
)
def test_a_question_is_told_by_its_mark_and_its_words(line, asks, plainly):
    assert (wording.asks(line), wording.asks(line, plainly=True)) == (asks, plainly)


@pytest.mark.parametrize("line", ["Why?", "Um, what is a sum?", "Explain that?", "Is there a trick?", "Will you help?"])
def test_a_learners_question_is_no_answer(line):
    assert readers.read_lesson(line, ["4"]).asks_teacher


@pytest.mark.parametrize("line", ["Five?", "Is it five?", "It is five?", "Five, isn’t it?", "What about four?"])
def test_a_learners_guess_is_an_answer(line):
    assert not readers.read_lesson(line, ["4"]).asks_teacher


def test_an_order_is_read_in_the_catalogues_terms():
    wish = trade.read_shop("I’ll give you twelve gold for three cords.", {"rope": ["cord"], "lamp": []}, "gold")
    assert (wish.items, wish.quantity, wish.offer) == (("rope",), 3, 12)


@pytest.mark.parametrize(("offer", "paid"), [(8, [8]), (7, []), (-1, []), (100, [10])])
def test_a_shop_holds_its_prices_whatever_read_the_intent(offer, paid):
    shop = Shop(items=(Item(name="rope", price=5, floor=4),))
    step = shop.step(Intent(shop=ShopIntent(("rope",), quantity=2, offer=offer, consent=Confidence.SURE)), Scene(), {})
    assert [sale.price for sale in step.events] == paid


@pytest.mark.parametrize(
    ("line", "items"),
    [
        ("two med kits", ("medkit",)),
        ("a Fire-starter", ("fire starter",)),
        ("firestarter", ("fire starter",)),
        ("ma p", ()),
    ],
)
def test_a_long_name_is_found_however_it_is_spaced(line, items):
    assert trade.named_in(line, {"medkit": [], "fire starter": [], "map": []}) == items
