"""A model with an adapter has the word where the reading model is unsure, and is still held to its sources."""

from dataclasses import replace

import pytest

from tests.dialogue.test_grounding import ODA, STRICT, UNKNOWN, slow, talk_to
from tests.support.stand_ins import ReadingModel
from tests.support.typed import Talk
from voice_npc import Action, Scene
from voice_npc.dialogue.grounding_reading import Reading
from voice_npc.dialogue.grounding_search import Finding
from voice_npc.language import languages
from voice_npc.personas.persona import Persona

FARE = "The ferry leaves at noon, and costs three shillings."


def adapted(reply):
    llm = slow(reply)
    llm.capabilities = replace(llm.capabilities, adapted=True)
    return llm


@pytest.fixture
def taken_for_a_question(monkeypatch):
    def with_odds(factual):
        async def kind(*_, **__):
            return "question", factual

        monkeypatch.setattr("voice_npc.dialogue.grounding.Grounder._kind", kind)

    return with_odds


@pytest.mark.parametrize(
    ("persona", "model", "factual", "reply", "is_said"),
    [
        (ODA, adapted, 0.6, "Oh, that is lovely.", True),
        (ODA, adapted, 0.6, "Take her to the Red Griffin.", False),
        (ODA, adapted, 0.9, "Oh, that is lovely.", True),
        (ODA, adapted, 0.98, "Oh, that is lovely.", False),
        (ODA, slow, 0.6, "Oh, that is lovely.", False),
        (STRICT, adapted, 0.6, "Oh, that is lovely.", False),
    ],
)
async def test_an_adapted_model_answers_what_may_be_small_talk(
    taken_for_a_question, persona, model, factual, reply, is_said
):
    taken_for_a_question(factual)
    (said,) = (await talk_to(persona, "my aunt arrives tomorrow", model=model(reply))).said
    assert said == reply if is_said else said in languages.current().lists["no_remedy"]


async def test_an_adapted_model_tries_again_if_it_spoils_an_answer_that_cannot_be_quoted():
    def reply(prompt):
        return "At dusk." if "Answer without" in prompt.messages[-1].content else "At dusk, by 9 o'clock."

    for key, said in ("personality", "At dusk."), ("backstory", "The lamp is lit at dusk."):  # that can be said
        persona = ODA.model_copy(update={key: "The lamp is lit at dusk."})
        assert (await talk_to(persona, "When is the lamp lit?", model=adapted(reply))).said == [said]


async def test_a_refusal_that_may_be_misread_is_left_to_an_adapted_model():
    for line, said in (("my purse is empty", "A pity."), ("not a chance", "As you wish.")):
        model = ReadingModel({line: "decline"}, "A pity.")
        model.capabilities = adapted("").capabilities
        assert (await talk_to("quest_giver", "Any work?", line, model=model)).said[1] == said


@pytest.fixture
def reader_finds(monkeypatch, taken_for_a_question):
    def finds(role, likeness, factual=0.9, **changes):
        async def searched(reading, closest, earlier):
            return Finding(role, next(replace(each, **changes) for each, _ in closest if each.text == FARE), likeness)

        async def no_correction(*_):
            return None

        taken_for_a_question(factual)
        monkeypatch.setattr(Reading, "_searched", searched)
        monkeypatch.setattr(Reading, "_correction", no_correction)

    return finds


async def test_a_faint_answer_is_quoted_only_if_a_fact_is_surely_wanted(reader_finds):
    for factual, said in ((0.9, FARE), (0.5, "Ha!")):
        reader_finds("answer", 0.2, factual)
        assert (await talk_to(ODA, "any way off this rock", model=adapted("Ha!"))).said == [said]


async def test_a_strict_character_quotes_a_hint_and_does_not_bend_it(reader_finds):
    reader_finds("hint", 0.4)
    talk = await talk_to(STRICT, "when does the sale end", model=adapted("At noon."))
    assert talk.said[0].endswith(FARE) and not talk.llm.prompts


async def test_it_judges_a_hint(reader_finds):
    reader_finds("hint", 0.4)
    assert (await talk_to(ODA, "when does the boat sail", model=adapted("Noon."))).said == ["Noon."]
    talk = await talk_to(ODA, "whats the fine for fighting", model=adapted("I don't know the fine."))
    assert talk.said[0] in UNKNOWN and talk.of_type("unanswered")
    (said,) = (await talk_to(ODA, "when does the boat sail", model=adapted("At 9, from the Red Pier."))).said
    assert said.removesuffix(FARE).strip() in languages.current().lists["unsure"]


async def test_a_no_before_the_hint_is_no_denial_of_it(reader_finds):
    reader_finds("hint", 0.4)
    reply = "No, it costs three shillings."
    assert (await talk_to(ODA, "is the crossing gratis", model=adapted(reply))).said == [reply]


async def test_what_few_know_is_not_told_on_a_faint_match(reader_finds):
    reader_finds("answer", 0.2, is_restricted=True)
    talk = await talk_to(ODA, "who are you chasing tonight", model=adapted(FARE))
    assert "ferry" not in talk.said[0]


async def test_a_persona_does_not_take_back_a_hint_with_its_words_for_not_knowing(reader_finds):
    reader_finds("hint", 0.4)
    persona = ODA.model_copy(update={"unknown_lines": ("I can't answer that.",)})
    (said,) = (await talk_to(persona, "is the crossing dear", model=slow("Hm."))).said
    assert said.removeprefix(FARE).strip() in languages.current().lists["no_more"]


@pytest.mark.parametrize(
    ("reply", "is_said"),
    [
        ("I can't mind your parrot, I'm afraid.", True),
        ("Of course, I'll mind your parrot.", False),
        ("We can't mind parrots.", False),
        ("I can't mind parrots until the aviary opens.", False),
    ],
)
async def test_a_strict_character_may_say_that_it_cannot_do_a_favour(monkeypatch, reply, is_said):
    async def kind(*_, **__):
        return "request", 0

    monkeypatch.setattr("voice_npc.dialogue.grounding.Grounder._kind", kind)
    (said,) = (await talk_to(STRICT, "mind my parrot for an hour", model=adapted(reply))).said
    assert (said == reply) == is_said


async def test_a_question_that_passed_for_a_remark_is_admitted_and_reported(monkeypatch):
    async def kind(*_, **__):
        return "chat", 0.4

    monkeypatch.setattr("voice_npc.dialogue.grounding.Grounder._kind", kind)
    talk = await talk_to(ODA, "just wondering about moorings", model=adapted("I don't know about moorings."))
    assert talk.said[0] in UNKNOWN and talk.of_type("unanswered")


async def test_a_question_in_an_example_does_not_crowd_out_the_lore(monkeypatch):
    async def searched(reading, closest, earlier):
        return Finding("answer", *closest[0])

    monkeypatch.setattr(Reading, "_searched", searched)
    persona = Persona(**ODA.model_dump() | {"examples": [{"visitor": "When does the ferry leave?", "reply": "Hm."}]})
    assert (await talk_to(persona, "When does the ferry leave?", model=adapted("Hm."))).said == [FARE]


async def test_a_request_that_passed_for_a_question_is_put_to_the_model_as_one(taken_for_a_question):
    def answer(prompt):
        if not prompt.choices:
            return "At once." if "You are asked to" in prompt.messages[-1].content else "I can't."
        prompt.report_odds({"light": 0.999, "none": 0.001})
        return "light"

    taken_for_a_question(0.6)
    model, scene = ReadingModel({}, answer), Scene(actions=(Action("light", "light the lamp"),))
    model.capabilities = replace(model.capabilities, prompt_token_ms=30, adapted=True)
    persona = Persona(name="Oda", description="You keep a lighthouse.")
    talk = await Talk.of(persona, "get it burning please", model=model, situation=scene, memory=False)
    assert (talk.said, talk.replies[0].action) == (["At once."], "light")


@pytest.mark.parametrize(
    ("reply", "said"),
    [("That's lovely. Did she have a name?", "That's lovely."), ("That's lovely. What did she sell?", "")],
)
async def test_it_may_ask_an_open_question_back_but_not_guess_at_the_visitors_life(reply, said):
    assert (await talk_to(ODA, "My nan had a stall once.", model=adapted(reply))).said == [said or reply]
