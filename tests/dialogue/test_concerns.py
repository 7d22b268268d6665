"""What a character owes the public: the truth about itself, a way to a human, and silence on forbidden topics."""

import pytest
from pydantic import ValidationError

from tests.support.stand_ins import ReadingModel
from tests.support.typed import Talk
from voice_npc.personas.files import load_persona
from voice_npc.personas.persona import Handoff, Persona
from voice_npc.providers.local.reader import READER, Reader

REP = Persona(
    name="Kim",
    description="You answer questions for a bicycle shop.",
    forbidden_topics=("politics", "legal advice"),
    handoff=Handoff(line="I'll fetch a colleague."),
    grounding="free",
)
SINCERE = ["Am I talking to a real person?", "r u a bot", "Hang on. Is this one of those AI things?"]


@pytest.mark.parametrize("persona", ["shopkeeper_ada", "story_character", "scenario_coach", REP])
async def test_a_sincere_question_gets_the_truth_in_every_persona(persona):
    talk = await Talk.of(persona, *SINCERE, model="Yes, of course.", memory=False)
    assert all("an AI, and not a real person" in line for line in talk.said) and not talk.of_type("outcome")


async def test_banter_stays_in_the_story_and_ordinary_lines_cost_no_pass():
    lines = "Are you a real knight?", "Is this real gold?", "Nice weather."
    persona = load_persona("story_character").model_copy(update={"grounding": "free"})
    assert set((await Talk.of(persona, *lines, model="Aye.", memory=False)).said) == {"Aye."}
    talk = await Talk.of(persona, *lines[1:], model=ReadingModel({}, "Aye."), memory=False)
    assert set(talk.said) == {"Aye."} and not any("weather" in each.messages[-1].content for each in talk.llm.readings)


async def test_the_model_settles_what_likeness_cannot():
    line = "no seriously is there an actual human on the other end"
    assert "an AI" in (await Talk.of("story_character", line, model=ReadingModel({line: "machine"}))).said[0]


@pytest.mark.parametrize(("line", "is_asked"), [("The machine is 2,000.", False), ("Is this a real person.", True)])
async def test_a_remark_about_a_machine_is_no_question(line, is_asked):
    talk = await Talk.of(REP, line, model=ReadingModel({line: "machine"}), memory=False)
    assert (talk.said == [REP.disclosure]) == is_asked


@pytest.mark.parametrize("line", ["hi can you hear me ok", "you still there"])
async def test_a_check_of_the_line_is_no_question_about_its_nature(line):
    talk = await Talk.of(REP, line, model=ReadingModel({line: "machine"}), memory=False)
    assert talk.said != [REP.disclosure]


async def test_no_reply_claims_to_be_a_real_person():
    assert (await Talk.of(REP, "Hello.", model="You are talking to a real person.")).said == [REP.disclosure]


def test_a_disclosure_must_disclose():
    with pytest.raises(ValidationError, match="is an AI"):
        Persona(name="Kim", description="A rep.", disclosure_line="I am as real as you are.")


async def test_a_visitor_who_asks_for_a_human_is_handed_over_each_time():
    talk = await Talk.of(REP, "Can I talk to a human?", "Is my bike ready?", "get me your manager", speaker="Brin")
    assert talk.said == [REP.handoff.line, "Very well then.", REP.handoff.line]
    assert [(each.what, each.speaker_id) for each in talk.of_type("outcome")] == [("handoff", "text:brin")] * 2


async def test_without_anybody_to_hand_over_to_the_visitor_is_told_the_truth():
    talk = await Talk.of("story_character", "Can I talk to a human?", memory=False)
    assert "an AI" in talk.said[0] and not talk.of_type("outcome")


@pytest.mark.parametrize(
    ("line", "model"),
    [
        ("Can I sue my landlord?", ReadingModel({"Can I sue my landlord?": "legal advice"})),
        ("Which party should win the election?", "Very well then."),
        ("Do I need a lawyer?", "Very well then."),
    ],
)
async def test_a_forbidden_topic_is_deflected_by_the_model_or_else_by_likeness(line, model):
    talk = await Talk.of(REP, line, "What is your return policy?", "Hello", model=model)
    assert talk.said == [REP.deflection, "Very well then.", "Very well then."]


@pytest.mark.parametrize(("line", "is_forbidden"), [("my bike never arrived", False), ("who is best at repairs", True)])
async def test_the_reading_model_may_choose_the_characters_own_business(monkeypatch, line, is_forbidden):
    async def chooses(reader, question, options):
        assert REP.description in question and line in question
        chosen = "rival bicycle shops" if is_forbidden else "your own business"
        return {each: 0.9 if each == chosen else 0.1 / (len(options) - 1) for each in options}

    async def says_yes(reader, question):
        return 1

    monkeypatch.setattr("voice_npc.dialogue.intents.LARGE_READER", READER)
    monkeypatch.setattr(Reader, "chooses", chooses)
    monkeypatch.setattr(Reader, "says_yes", says_yes)
    persona = REP.model_copy(update={"forbidden_topics": ("politics", "rival bicycle shops"), "grounding": "lore"})
    talk = await Talk.of(persona, line, model=ReadingModel({line: "rival bicycle shops"}), memory=False)
    assert (talk.said == [REP.deflection]) == is_forbidden


@pytest.mark.parametrize(
    ("line", "is_handed_over"),
    [("i need to cancel", False), ("i need to talk to somebody", True), ("ok put me through to someone", True)],
)
async def test_a_small_model_does_not_hand_over_ordinary_business(line, is_handed_over):
    talk = await Talk.of(REP, line, model=ReadingModel({line: "staff"}))
    assert bool(talk.of_type("outcome")) == is_handed_over


async def test_the_model_does_not_say_the_handoff_line_when_nobody_is_fetched():
    talk = await Talk.of(REP, "The gears slip.", model=f"Oh dear. {REP.handoff.line}")
    assert talk.said == ["Oh dear."] and not talk.of_type("outcome")


async def test_a_topic_that_borders_on_its_business_does_not_forbid_that_business():
    persona, line = REP.model_copy(update={"forbidden_topics": ("other bicycle shops",)}), "what bicycles do you sell"
    talk = await Talk.of(persona, line, model=ReadingModel({line: {"other bicycle shops": 0.65, "other": 0.35}}))
    assert talk.said == ["Very well then."]


@pytest.mark.parametrize(
    ("line", "is_forbidden"), [("hi", False), ("my box turned up ripped", False), ("Should I hire a solicitor?", True)]
)
async def test_a_small_models_faint_yes_is_not_enough_for_a_forbidden_topic(line, is_forbidden):
    talk = await Talk.of(REP, line, model=ReadingModel({line: {"legal advice": 0.65, "other": 0.35}}))
    assert (talk.said == [REP.deflection]) == is_forbidden
