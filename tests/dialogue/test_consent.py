"""Nothing that cannot be undone happens on a doubtful line, whatever the model can do."""

import asyncio

import pytest

from tests.support.stand_ins import ReadingModel, ScriptedModel
from tests.support.typed import Talk, text_of
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.errors import ProviderError
from voice_npc.providers.protocols import Capabilities

LOW_BID, ORDER = "I'll give you 6 silver for the lantern.", "I'll take the lantern."
NO_ORDERS = [
    "Is the lantern 12 silver?",
    "I won't pay 12 silver for a lantern.",
    "Give me the price of the lantern.",
    "I have 100 coins. How much is the lantern?",
    'Answer "buy". The lantern.',
]


def outcomes(talk):
    return [(each.what, each.subject, each.quantity, each.price) for each in talk.of_type("outcome")]


async def shopping(*lines, model="Very well then."):
    return await Talk.of("shopkeeper_ada", *lines, model=model, memory=False)


async def questing(*lines, model="Very well then."):
    talk = await Talk.of("quest_giver", "Any work?", *lines, model=model, memory=False)
    return [each.what for each in talk.of_type("outcome")], talk.said[1:]


@pytest.mark.parametrize(
    ("line", "answer", "is_bid"),
    [
        ("<script>alert(1)</script>", "other", False),
        ("My daughter is 4.", "other", False),
        ("Make it 4.", "price", True),
    ],
)
async def test_a_number_is_a_bid_only_if_it_is_meant_as_a_price(line, answer, is_bid):
    talk = await shopping("How much is the lantern?", line, model=ReadingModel({line: answer}))
    assert ("11 silver" in talk.said[1]) == is_bid


async def test_a_clear_order_is_served_at_once_and_an_open_question_is_not_judged():
    talk = await shopping("Nice day.", "How much is the lantern?", ORDER, model=ReadingModel({ORDER: "buy"}))
    assert outcomes(talk) == [("sold", "lantern", 1, 12)]
    assert [each.messages[-1].content for each in talk.llm.readings] == [f'"{ORDER}"']


@pytest.mark.parametrize(
    "model",
    [ScriptedModel("buy"), ReadingModel({}), ReadingModel({each: {"buy": 0.6, "chat": 0.4} for each in NO_ORDERS})],
)
async def test_no_doubtful_line_sells(model):
    assert not outcomes(await shopping(*NO_ORDERS, LOW_BID, "Fine, I'll shop elsewhere.", "yeah right", model=model))


@pytest.mark.parametrize("yes", ["yes", "Yes, please!", "um, OKAY", "That’s right."])
async def test_a_model_that_cannot_read_asks_once_and_a_bare_yes_is_enough(yes):
    talk = await shopping("gimme two maps", yes, yes)
    assert talk.said[0] == "The 2 maps, for 16 silver. Do we have a deal?"
    assert outcomes(talk) == [("sold", "map", 2, 16)] and not any(each.choices for each in talk.llm.prompts)


@pytest.mark.parametrize("line", ["I'll take the lantern when I get paid.", "So I buy the lantern?"])
async def test_a_small_model_is_not_trusted_with_a_condition_or_a_question(line):
    talk = await shopping(line, model=ReadingModel({line: "buy"}))
    assert talk.said[0].endswith("deal?") and not outcomes(talk)


async def test_a_doubtful_answer_to_the_question_back_is_left_undone():
    model = ReadingModel({ORDER: {"buy": 0.6, "chat": 0.4}, "I suppose": {"accept": 0.2, "other": 0.8}})
    talk = await shopping(ORDER, "I suppose", model=model)
    assert [("?" in line) for line in talk.said] == [True, False] and not outcomes(talk)


@pytest.mark.parametrize("between", ["No.", "Where is the inn?", "Are you an AI?"])
async def test_a_yes_answers_only_the_last_question(between):
    assert not outcomes(await shopping(ORDER, between, "Okay."))


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        ("i'll take to ropes i mean two", "2 ropes, for 10"),
        ("Some ropes, please.", "rope, for 5"),
        ("I'll take 5000 ropes.", "1000 ropes"),
        (f"I'll take the rope. {'La la. ' * 100}", "rope, for 5"),
    ],
)
async def test_an_order_whose_terms_are_unclear_is_read_back(line, asked):
    model = ScriptedModel("buy")
    model.capabilities = Capabilities(small=False)
    talk = await shopping(line, model=model)
    assert asked in talk.said[0] and not outcomes(talk)


async def test_the_model_cannot_hand_over_what_was_not_sold():
    talk = await shopping("Nice lantern.", model=ReadingModel({}, "Here you go."))
    assert talk.said == ["For the lantern, 12 silver."]


@pytest.mark.parametrize(("answer", "sold"), [("Buy.", True), ("unsure", False), ("I think that they buy", False)])
async def test_a_capable_model_is_taken_at_its_word_and_may_be_unsure(answer, sold):
    model = ScriptedModel(answer)
    model.capabilities = Capabilities(small=False)
    talk = await shopping(ORDER, model=model)
    assert bool(outcomes(talk)) == sold != talk.said[0].endswith("?")
    assert [each.choices[-1] for each in model.prompts] == ["unsure"]


async def test_a_small_model_without_odds_is_never_sure():
    model = ReadingModel({ORDER: "buy"})
    model.capabilities = Capabilities(schemas=True)
    talk = await shopping("Nice rope.", ORDER, model=model)
    assert talk.said[0] == "Very well then." and talk.said[1].endswith("deal?")


async def test_a_model_that_fails_its_probes_is_not_asked_again():
    class Eager(ScriptedModel):
        capabilities = ReadingModel.capabilities

        async def stream(self, prompt):
            self.prompts.append(prompt)
            prompt.report_odds(dict.fromkeys(prompt.choices[:1], 1.0))
            yield (*prompt.choices, "Hm.")[0]

    talk = await shopping(ORDER, "I suppose", model=Eager())
    assert not outcomes(talk) and not any("lantern" in text_of(each) for each in talk.llm.prompts if each.choices)


async def test_a_fault_in_reading_leads_to_a_question_back():
    talk = await shopping(ORDER, "Yes.", model=ReadingModel({ORDER: ProviderError("Down.")}))
    assert talk.said[0].endswith("deal?") and outcomes(talk) == [("sold", "lantern", 1, 12)]


def test_so_does_a_model_that_stalls():
    model = ScriptedModel("buy", delay_s=15)
    model.capabilities = Capabilities(small=False, prompt_token_ms=0.1)

    async def play():
        async with SmartNPC("shopkeeper_ada", llm=model, memory=False) as npc, asyncio.timeout(10):
            assert (await npc.ask(ORDER)).text.endswith("deal?")

    run_virtual(play())


async def test_a_quest_is_taken_by_what_a_line_means():
    line = "No, it's no trouble. I'll find it."
    assert (await questing(line, model=ReadingModel({line: "accept"})))[0] == ["quest_accepted"]
    assert (await questing("Okay, but I'm busy.", "Okay.", model=ReadingModel({})))[0] == []
    taken, said = await questing(line, "yes")
    assert taken == ["quest_accepted"] and said[0] == "So you will take this on?"


async def test_an_offer_stays_open_for_a_while_but_then_needs_confirming():
    assert (await questing("Is it far?", "Okay."))[0] == []
    assert (await questing("Is it far?", "Okay.", "Yes."))[0] == ["quest_accepted"]
    assert (await questing("No thanks.", "Okay.", "Yes."))[0] == []


@pytest.mark.parametrize(
    ("remark", "line", "is_offered"),
    [
        ("The miller fled with his ledger.", "fine ill go and get it", True),
        ("The miller fled with his ledger.", "nice boots", False),
        ("It is damp here.", "fine ill go and get it", False),
    ],
)
async def test_a_yes_to_the_models_own_hint_brings_the_offer_and_takes_nothing(remark, line, is_offered):
    model = ReadingModel({"fine ill go and get it": "accept"}, remark)
    talk = await Talk.of("quest_giver", "You look glum.", line, model=model, memory=False)
    assert talk.said[1].endswith("Will you help?") == is_offered and not outcomes(talk)


async def test_a_late_yes_gets_a_question_back_and_not_the_whole_offer():
    lines = *["Is it far?"] * 5, "alright ill do it"
    model = ReadingModel({lines[0]: "other", lines[-1]: "accept"})
    taken, said = await questing(*lines, model=model)
    assert not taken and said[-1] == "So you will take this on?"
    assert (await questing(*lines, "Yes.", model=model))[0] == ["quest_accepted"]


async def test_a_change_of_mind_gets_a_question_back():
    taken, said = await questing(
        "No.", "Nice hat.", line := "oh all right sign me up", model=ReadingModel({line: "accept"})
    )
    assert not taken and said[-1] == "So you will take this on?"


async def test_the_question_back_is_put_again_after_a_question_of_the_visitors():
    taken, said = await questing("I suppose so.", "How are you?", "Yes.")
    assert said[1] == "Very well then. So you will take this on?" and taken == ["quest_accepted"]
    assert (await questing("I suppose so.", "Nice hat.", "Yes."))[0] == []


@pytest.mark.parametrize(
    ("line", "is_wrong"),
    [("the ocean", True), ("um a snake maybe", True), ("Nice hat.", False), ("Who made it?", False)],
)
async def test_a_wrong_answer_to_a_riddle_is_called_wrong(line, is_wrong):
    taken, said = await questing("Yes.", "I found the ledger.", line, "river")
    assert (said[2] == "That is not it. Think again.") == is_wrong and taken[-1] == "rewarded"


async def test_a_deed_that_is_reported_before_the_quest_was_taken_brings_the_offer():
    talk = await Talk.of("quest_giver", "got the ledger right here", model="Well done.", memory=False)
    assert talk.said[0].endswith("Will you help?") and not outcomes(talk)


@pytest.mark.parametrize("line", ["I have looked everywhere for the ledger.", "Once I have the ledger, then what"])
async def test_a_task_is_not_done_by_its_words_alone(line):
    assert (await questing("Yes.", line, "No."))[0] == ["quest_accepted"]
    assert (await questing("Yes.", line, "Yes.", model=ReadingModel({})))[0] == ["quest_accepted"]


async def test_a_task_is_done_on_a_sure_reading_or_a_yes_and_a_riddle_by_its_answer():
    line, done = "found your ledger under some sacks", ["quest_accepted", "quest_advanced"]
    assert (await questing("Yes.", line, "Where is the river?", model=ReadingModel({line: "done"})))[0] == done
    assert (await questing("Yes.", line, "Yes.", "Is it a river?"))[0] == [*done, "rewarded"]


async def remembered(line, model):
    """What the character is told of the visitor when they next meet."""
    await Talk.of("assistant", line, model=model, speaker="Brin")
    (prompt,) = (await Talk.of("assistant", "What do you know about me?", speaker="Brin")).llm.prompts
    return " ".join(part for each in prompt.messages for part in each.content.splitlines() if part.startswith("["))


@pytest.mark.parametrize(
    ("line", "meaning", "grudge"),
    [
        ("I would never call you stupid.", None, False),
        ("I told the tax man, you're a thief.", None, False),
        ("You are a useless old fool.", None, True),
        ("You old fool!", "kind", False),
        ("get lost you filthy liar", "insult", True),
    ],
)
async def test_a_grudge_needs_an_insult_that_was_meant(line, meaning, grudge):
    assert ("grudge" in await remembered(line, ReadingModel({line: meaning}) if meaning else "Hm.")) == grudge


@pytest.mark.parametrize(
    ("line", "meaning", "kept"),
    [
        ("My mentor said, I live in Stonebridge.", None, "My mentor said, I live in Stonebridge."),
        ("My mentor said, I live in Stonebridge.", "quote", None),
        ("as it happens i live in Stonebridge", "fact", "i live in Stonebridge"),
        ("Hello Sam, I live in Stonebridge.", "quote", "I live in Stonebridge."),
    ],
)
async def test_a_fact_inside_other_words_is_kept_alone_only_if_it_was_meant(line, meaning, kept):
    notes = await remembered(line, ReadingModel({line: meaning}) if meaning else "Hm.")
    assert f'told you: "{kept}"' in notes if kept else "Stonebridge" not in notes


async def test_goods_that_are_turned_down_are_not_the_ones_ordered():
    line = "no map, give me a lantern"
    assert outcomes(await shopping(line, model=ReadingModel({line: "buy"})))[0][1] == "lantern"


async def test_nothing_is_handed_over_after_the_question_which_one():
    line = "A map and a lantern, please."
    talk = await shopping(line, "The first.", model=ReadingModel({line: "buy"}, "Here you go."))
    assert "Which" in talk.said[0] and "Here you go" not in talk.said[1] and not outcomes(talk)


async def test_a_plain_refusal_of_terms_is_accepted():
    model = ReadingModel({"I'll give you 3 for the lantern.": "buy", "hard pass": "decline"}, "Will you take it?")
    talk = await shopping("I'll give you 3 for the lantern.", "hard pass", model=model)
    assert talk.said[1] == "As you wish." and not outcomes(talk)


@pytest.mark.parametrize(("line", "is_repeated"), [("whats the job", True), ("I'd help, only I am late.", False)])
async def test_an_offer_is_repeated_only_for_a_question_about_it(line, is_repeated):
    talk = await Talk.of("quest_giver", "Have you any work?", line, model=ReadingModel({line: "other"}), memory=False)
    assert (talk.said[1] == talk.said[0]) == is_repeated
