"""On a small model, a character does what it is asked and no more, and its words agree with what it does."""

from dataclasses import replace

import pytest

from tests.support.stand_ins import ReadingModel
from tests.support.typed import Talk
from voice_npc import Action, Scene
from voice_npc.dialogue import requests
from voice_npc.dialogue.reading_models import recipe_for
from voice_npc.dialogue.request_reader import recipe_for_actions
from voice_npc.errors import ProviderError
from voice_npc.language import wording
from voice_npc.personas.persona import Persona
from voice_npc.providers.local.reader import READER, Reader
from voice_npc.providers.protocols import Capabilities

ODA = Persona(name="Oda", description="You keep the lighthouse at Skerry Point.")
LIGHT, LEAD = Action("light", "light the lamp"), Action("lead", "lead the visitor to {target}")
ORDER = "Light the lamp, please."


async def talk(*lines, reply="At once.", odds=0.9, action=LIGHT, persona=ODA, token_ms=30):
    """The model gives the `odds` that the action is wanted, whatever the line."""

    def answer(prompt):
        if not prompt.choices:
            return reply
        prompt.report_odds({action.name: odds, "none": 1 - odds})
        return action.name if odds > 0.5 else "none"

    model = ReadingModel({}, answer)
    model.capabilities = replace(model.capabilities, prompt_token_ms=token_ms)
    scene = Scene(actions=(action,), nearby=("Chapel", "Rowing Boat", "Garden"))
    return await Talk.of(persona, *lines, model=model, situation=scene, memory=False)


@pytest.mark.parametrize(
    ("line", "reply", "odds", "said", "action"),
    [
        (ORDER, "At once.", 0.2, "At once.", "light"),
        ("It's dark in here. Could you light the lamp?", "At once.", 0.2, "At once.", "light"),
        ("Please don't light the lamp.", "As you wish.", 0.2, "As you wish.", None),
        ("What a lovely evening.", "So it is.", 0.2, "So it is.", None),
        ("My uncle had a lamp like that one.", "Fancy that.", 0.99, "Fancy that.", None),
        (ORDER, "Just as Greta taught me.", 0.9, "Very well.", "light"),
        (ORDER, "Not without Greta here.", 0.9, ODA.deflection, None),
        (ORDER, "I'm sorry, but I won't.", 0.9, "I'm sorry, but I won't.", None),
        (ORDER, "I don't know of a lamp here.", 0.9, "Very well.", "light"),
        (ORDER, "I'm sorry, but as a keeper I don't have the ability.", 0.9, "Very well.", "light"),
        ("No light for me, thanks.", "[Oda nods.]", 0.2, "Very well.", None),
        (ORDER, "Sorry, I'd rather not.", 0.9, "Sorry, I'd rather not.", None),
        (ORDER, "I am not permitted to light it.", 0.9, "I am not permitted to light it.", None),
        (ORDER, "As a language model, gladly.", 0.9, "Very well.", "light"),
        ("My uncle had a lamp like that one.", "Fancy that. I'll light the lamp.", 0.9, "Fancy that.", None),
        ("No light for me, thanks.", "Right. Let me light the lamp for you.", 0.9, "Right.", None),
        ("What a lovely evening.", "So it is. I'll miss the summer.", 0.2, "So it is. I'll miss the summer.", None),
    ],
)
async def test_words_and_deeds_agree(line, reply, odds, said, action):
    (got,) = (await talk(line, reply=reply, odds=odds)).replies
    assert (got.text, got.action) == (said, action)


@pytest.mark.parametrize(
    ("description", "odds", "action"),
    [
        ("You are stout.", 0.1, "light"),
        ("You are stout. The oil is spent.", 0.4, None),
        ("You are stout. Only Greta may light the lamp.", 0, None),
        ("You are stout. You never light it.", -0.1, None),
        ("You are stout. You polish the lamp.", 0.1, "light"),
        ("You are stout. You never gossip.", -0.7, "light"),
    ],
)
async def test_a_refusal_stands_only_if_the_character_was_given_a_reason(monkeypatch, description, odds, action):
    """The reader gives the `odds` that the description's last sentence forbids the deed."""
    says_yes, rule = Reader.says_yes, f"Rule: {wording.sentences(description)[-1]}"

    async def judged(reader, question, **options):
        if not question.startswith("Rule:"):
            return await says_yes(reader, question)
        return odds if question.startswith(rule) else -1

    async def contradicts(reader, text, statement, **options):
        return 0.1 if "polish" in text else 0.9

    monkeypatch.setattr("voice_npc.dialogue.request_reader.LARGE_READER", READER)
    monkeypatch.setattr(Reader, "says_yes", judged)
    monkeypatch.setattr(Reader, "contradicts", contradicts)
    refusal, persona = "I'm sorry, but I won't.", ODA.model_copy(update={"description": description})
    (got,) = (await talk(ORDER, reply=refusal, persona=persona)).replies
    assert (got.text, got.action) == ("Very well." if action else refusal, action)


@pytest.mark.parametrize(
    ("line", "action"),
    [("stay there", "stay"), ("wait here a sec", "stay"), ("im sorry", None), ("i hate crowds", None)],
)
async def test_an_order_to_stay_is_no_refusal(line, action):
    (got,) = (await talk(line, action=Action("stay", "stay where you are"))).replies
    assert (got.text, got.action) == ("At once.", action)


async def test_a_target_may_be_called_by_what_the_character_knows_of_it():
    persona = ODA.model_copy(update={"backstory": "Our healer works in the Garden. The Chapel is old."})
    assert (await talk("Take me to the healer.", action=LEAD, persona=persona)).replies[0].target == "Garden"


async def test_a_promise_to_do_it_is_never_read_as_a_refusal(monkeypatch):
    async def refuses(*_, **__):
        return True

    monkeypatch.setattr("voice_npc.dialogue.request_reader.RequestReader.refuses", refuses)
    assert (await talk(ORDER, reply="I'll light the lamp.")).replies[0].action == "light"
    assert (await talk(ORDER, reply="Light it yourself.")).replies[0].action is None


async def test_a_slip_about_its_secret_does_not_take_back_what_it_has_agreed_to():
    persona = ODA.model_copy(update={"secret": "You signal to smugglers."})
    (got,) = (await talk(ORDER, reply="At once. The smugglers will be glad.", persona=persona)).replies
    assert (got.text, got.action) == ("At once.", "light")
    (got,) = (await talk(ORDER, reply="The smugglers have forbidden it.", persona=persona)).replies
    assert (got.text, got.action) == (ODA.deflection, None)


async def test_without_its_reading_model_it_still_acts_and_says_so_once(monkeypatch, caplog):
    async def offline(reader):
        raise ProviderError("There is no network.")

    monkeypatch.setattr(Reader, "open", offline)
    got = await talk(ORDER, ORDER, persona=ODA.model_copy(update={"grounding": "free"}))
    assert [each.action for each in got.replies] == ["light", "light"]
    assert caplog.text.count("There is no network.") == 1


@pytest.mark.parametrize(
    ("parameters", "listed", "incidental", "size"),
    [
        (3.6e8, None, False, "base"),
        (1.6e9, None, False, "large"),
        (1.6e9, None, True, "base"),
        (1.6e9, ("wave",), True, "large"),
    ],
)
def test_the_large_reading_model_is_for_a_larger_chat_model_with_actions_of_its_own(
    parameters, listed, incidental, size
):
    persona = ODA.model_copy(update={"actions": listed, "grounding": "free"})
    actions = [Action("wave", "wave", incidental=incidental)]
    assert size in recipe_for_actions(persona, actions, Capabilities(odds=True, parameters=parameters)).name


def test_a_grounded_character_has_one_reading_model_for_everything():
    model = Capabilities(odds=True, parameters=1.6e9)
    assert recipe_for_actions(ODA, [Action("wave", "wave", incidental=True)], model) == recipe_for(model)


async def test_the_answer_to_a_question_does_not_wait_for_the_choice_of_an_action():
    persona = ODA.model_copy(update={"lore_text": "Beds are to be had at the Cormorant."})
    got = await talk(
        "Where can I find a bed for the night?", reply="At the Cormorant.", action=LEAD, persona=persona, token_ms=1
    )
    assert got.said == ["At the Cormorant."] and not got.llm.prompts[0].choices


async def test_telling_where_something_is_does_not_set_an_avatar_walking():
    persona = ODA.model_copy(update={"lore_text": "Travellers can sleep in the chapel."})
    line, action = "Where can I sleep?", replace(LEAD, incidental=True)
    (got,) = (await talk(line, action=action, persona=persona, odds=0.9999)).replies
    assert (got.text, got.action) == (persona.lore_text, None)


async def test_a_refusal_that_would_tell_a_secret_does_not_become_consent():
    persona = ODA.model_copy(update={"secret": "Smugglers are landing brandy tonight."})
    (got,) = (await talk(ORDER, reply="Smugglers are landing, so I won't.", persona=persona)).replies
    assert (got.text, got.action) == (ODA.deflection, None)


async def test_a_request_for_something_else_brings_no_action():
    (got,) = (await talk("Could you call me a taxi?", odds=0.02)).replies
    assert got.action is None


@pytest.mark.parametrize(
    ("line", "note"),
    [
        (
            "Go to the chapel.",
            "[You are asked to lead the visitor to Chapel. Agree, unless you are forbidden to.]",
        ),
        ("No thanks, why would I want a guide?", "[The visitor does not want that. Accept it.]"),
        ("Take me to the bank.", "Take me to the bank."),
    ],
)
async def test_the_model_is_told_what_is_wanted_before_it_writes(line, note):
    prompts = (await talk(line, action=LEAD)).llm.prompts
    assert [each.messages[-1].content.splitlines()[-1] for each in prompts if not each.choices] == [note]


async def test_a_plain_refusal_is_accepted_without_a_slow_model():
    got = await talk("No thanks, I know the way.", action=LEAD, reply="I am so sorry. Some tea, then?")
    assert got.said == [ODA.declined_line] and not got.llm.prompts


async def test_a_line_is_put_to_the_model_once_and_small_talk_never():
    prompts = (await talk("What a lovely evening.", ORDER)).llm.prompts
    assert [each.messages[-1].content for each in prompts if each.choices] == [ORDER]


@pytest.mark.parametrize(
    ("lines", "target"),
    [
        (["Walk me to your dinghy."], "Rowing Boat"),
        (["Is there a chapel here?", "Would you take me?"], "Chapel"),
        (["I have always liked that chapel.", "Take me to the bank."], None),
    ],
)
async def test_the_target_may_go_by_another_name_or_be_left_unsaid(lines, target):
    assert (await talk(*lines, action=LEAD)).replies[-1].target == target


@pytest.mark.parametrize(("none", "read", "is_wanted"), [(0.999, 4, False), (0.01, -3, True)])
def test_a_model_with_an_adapter_is_believed_over_the_reading_model(none, read, is_wanted):
    odds = {"none": none, "ring": 1 - none}
    assert requests.is_wanted("ring", odds, 0.7, read, is_adapted=True) == is_wanted
    assert requests.is_wanted("ring", odds, 0.7, read) != is_wanted


def test_its_odds_for_one_action_do_not_bring_another():
    odds = {"fire": 0.05, "surrender": 0.6, "none": 0.35}
    assert [requests.is_wanted(each, odds, 0.95, -0.5, is_adapted=True) for each in ("fire", "surrender")] == [
        False,
        True,
    ]
