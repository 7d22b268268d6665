"""Lines that nearly every visitor says, and that give the reading model little to go by."""

import pytest

from tests.dialogue.test_acts import LISTS, talk
from tests.dialogue.test_grounding_adapted import adapted
from tests.dialogue.test_openings import oda, openings_for
from tests.dialogue.test_probes import ODA
from tests.support.stand_ins import ReadingModel
from tests.support.typed import Talk
from voice_npc.dialogue import probes
from voice_npc.language import trade
from voice_npc.personas.files import load_persona
from voice_npc.personas.openings import USUAL
from voice_npc.personas.roles.shop import Item, Shop

NETS, STARS = "Bram's nets hang on the quay.", "Professor Ilves teaches the night sky at the observatory."
QUEST = load_persona("quest_giver").quest


async def test_the_visitors_name_is_not_corrected_to_the_characters(scored):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.CORRECTS: 6}.get(probe))
    assert (await talk("my name is tom", "Well met.")).said == ["Well met."]


@pytest.mark.parametrize(("line", "is_told"), [("who is bram", True), ("how old is bram", False)])
async def test_a_question_of_nothing_but_a_name_gets_the_sentence_that_has_it_each_time(scored, line, is_told):
    scored(lambda *_: None)
    played = await Talk.of(oda(lore_text=NETS), line, line, model=adapted("I don't know."), memory=False)
    assert [each.startswith(NETS) for each in played.said] == [is_told] * 2


@pytest.mark.parametrize(("line", "is_told"), [("who runs the pub", True), ("who runs the bank", False)])
async def test_a_question_with_a_sections_keyword_gets_what_the_section_tells(scored, line, is_told):
    scored(lambda *_: None)
    inn = "The Spindle is on the quay."
    (said,) = (await talk(line, "I don't know.", oda(lore_text=f"## Evenings\n\nKeywords: pub\n\n{inn}"))).said
    assert said.removeprefix(f"{inn} ") in LISTS["no_more" if is_told else "unknown"]


@pytest.mark.parametrize("reply", ["I teach the night sky at the observatory.", "I don't know."])
async def test_asked_what_it_can_do_a_character_tells_its_own_role_and_nobody_elses(scored, reply):
    scored(lambda *_: None)
    played = await talk("what can you do", reply, oda(lore_text=STARS))
    assert played.said == ["I keep the lighthouse at Skerry Point."]


async def test_what_the_visitor_has_told_is_said_back_when_the_model_pleads_ignorance(scored):
    told = "im a fisherman"

    def verdict(probe, text, *_):
        return {probes.KIND: "chat" if text == told else None, probes.ANSWERS: 6 if told in text else None}.get(probe)

    scored(verdict)
    played = await Talk.of(ODA, told, "whats my job", model=adapted("I don't know."), memory=False)
    assert played.said[1] == "You're a fisherman."


@pytest.mark.parametrize("grounding", ["lore", "strict"])
@pytest.mark.parametrize(
    ("line", "odds", "key"),
    [("can you help me", 3, "help"), ("can you help me", 0, "favour"), ("can you help me carry this", 3, "favour")],
)
async def test_a_call_for_help_that_names_no_deed_is_not_refused(scored, grounding, line, odds, key):
    scored(lambda probe, *_: {probes.KIND: "request", probes.ACT: "favour", probes.SAME: odds}.get(probe))
    assert await openings_for(oda(grounding=grounding), line) == [getattr(USUAL[grounding], key)]


async def test_only_a_first_how_are_you_gets_a_hello(scored):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.ACT: "greet"}.get(probe))
    assert await openings_for(ODA, "how are you", "how are you") == [USUAL["lore"].greeting, ()]


async def on_the_quest(line):
    played = await Talk.of("quest_giver", "Any work?", "Yes.", line, model=ReadingModel({}, "Hm."), memory=False)
    return played.said[-1]


@pytest.mark.parametrize(("answers", "wants", "is_reminded"), [(6, 0, True), (6, -8, False), (0, 0, False)])
async def test_a_visitor_who_has_lost_the_way_hears_the_task_if_two_probes_agree(scored, answers, wants, is_reminded):
    ask = QUEST.tasks[0].ask

    def verdict(probe, text, *_):
        is_offer = text == "Any work?"
        return {
            probes.ANSWERS: answers if text == ask else -9,
            probes.WANTS: wants,
            probes.SEEKS_WORK: 6 * is_offer,
        }.get(probe)

    scored(verdict)
    assert (await on_the_quest("where do i go again") == ask) == is_reminded


async def test_a_question_about_the_reward_is_told_what_it_is():
    assert await on_the_quest("whats the reward again") == f"There is thirty silver in it for you. {QUEST.not_yet_line}"


async def test_a_comparison_of_goods_gets_their_prices():
    line = "which is cheaper the lantern or the boots"
    played = await Talk.of("shopkeeper_ada", line, model=ReadingModel({}, "Hm."), memory=False)
    assert played.said[0].startswith("For the lantern, 12 silver. For the boots, 20 silver.")


@pytest.mark.parametrize(
    ("line", "quantity"),
    [("Four of these, then.", 4), ("two of them please", 2), ("two more", 2), ("ive got two of those blisters", None)],
)
def test_a_number_counts_goods_that_are_only_pointed_at(line, quantity):
    wish = trade.read_shop(line, {"rope": ()}, "silver")
    assert (wish.quantity, wish.offer) == (quantity, None)


def test_a_shopkeeper_is_told_which_goods_cost_least_and_most_unless_all_cost_the_same():
    oar, cork, hook = Item(name="oar", price=9), Item(name="cork", price=1), Item(name="hook", price=1)
    told = "Your cheapest item is the cork and hook. Your most expensive item is the oar."
    assert Shop(items=(cork, oar, hook)).briefing().endswith(told)
    assert Shop(items=(cork, hook)).briefing().endswith("and nothing else.")
