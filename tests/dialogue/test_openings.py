"""Which first words a small model is given for its reply."""

import pytest

from tests.dialogue.test_grounding import small
from tests.dialogue.test_grounding_adapted import adapted
from tests.dialogue.test_probes import ODA
from tests.support.stand_ins import ReadingModel, ScriptedModel
from tests.support.typed import Talk
from voice_npc import Action, Scene, SmartNPC
from voice_npc.dialogue import acts, probes
from voice_npc.personas.openings import USUAL, Openings
from voice_npc.personas.trust import Trust

OWN = Openings(teasing=["By Neptune, you", "Steady on"], parting=[], other=["Arr,"])


def oda(**changes):
    return ODA.model_copy(update=changes)


@pytest.fixture
def read_as(scored):
    return lambda kind, act: scored(lambda probe, *_: {probes.KIND: kind, probes.ACT: act}.get(probe))


def given_to(model):
    return [each.openings for each in model.prompts if each.brief]


async def openings_for(persona, *lines, model=None):
    return given_to((await Talk.of(persona, *lines, model=model or adapted("Hm."), memory=False)).llm)


@pytest.mark.parametrize("grounding", ["lore", "strict"])
@pytest.mark.parametrize(
    ("kind", "act", "key"),
    [
        ("chat", "greet", "greeting"),
        ("chat", "leave", "parting"),
        ("chat", "tease", "teasing"),
        ("request", "favour", "favour"),
    ],
)
async def test_a_grounded_character_has_openings_without_being_given_any(read_as, grounding, kind, act, key):
    read_as(kind, act)
    given = await openings_for(oda(grounding=grounding), "well now", "well then")
    assert given[-1] == getattr(USUAL[grounding], key) != ()


@pytest.mark.parametrize(
    ("odds", "first", "later"),
    [
        ({"greet": 0.4, "remark": 0.6}, "greet", "other"),
        ({"leave": 0.9, "greet": 0.1}, "greet", "leave"),
        ({"bad": 0.9, "greet": 0.1}, "bad", "bad"),
        ({"tease": 0.65, "greet": 0.2, "kind": 0.15}, "greet", "other"),
        ({"favour": 0.65, "greet": 0.2, "other": 0.15}, "other", "other"),
    ],
)
def test_a_first_line_is_sooner_taken_for_a_greeting(odds, first, later):
    assert (acts.likeliest(odds, is_first=True), acts.likeliest(odds)) == (first, later)


@pytest.mark.parametrize(
    ("act", "openings"),
    [("tease", OWN.teasing), ("insult", OWN.teasing), ("leave", ()), ("remark", ("Arr,",)), ("good", ())],
)
def test_a_personas_own_openings_replace_the_usual_ones(act, openings):
    assert acts.openings(oda(openings=OWN), act, "") == openings


async def test_openings_take_turns_and_a_name_in_one_is_no_invention(read_as):
    read_as("chat", "tease")
    model = adapted(lambda prompt: f"{prompt.openings[0]} {len(prompt.messages) * 'o'}h.")
    talk = await Talk.of(oda(openings=OWN), "nice hat", "nice coat", "nice nose", model=model, memory=False)
    assert [each.split()[1] for each in talk.said] == ["Neptune,", "on", "Neptune,"]


@pytest.mark.parametrize(("kind", "line"), [("question", "hello when is the ferry"), ("aside", "hello sing a song")])
async def test_a_line_that_wants_more_than_small_talk_gets_none(scored, kind, line):
    scored(lambda probe, *_: {probes.KIND: kind, probes.ACT: "greet", probes.ANSWERS: 5}.get(probe))
    quick = small("At noon.")
    assert set(await openings_for(ODA, line, model=quick)) == {()}


@pytest.mark.parametrize(("trust", "is_hostile"), [(-3, False), (0, True)])
async def test_an_enemy_is_not_welcomed(read_as, trust, is_hostile):
    read_as("chat", "greet")
    async with SmartNPC(oda(trust=Trust(start=trust)), llm=(model := adapted("Go away.")), memory=False) as npc:
        await npc.ask("hello there", situation=Scene(hostile=is_hostile))
    assert given_to(model) == [()]


@pytest.mark.parametrize(("wanted", "openings"), [("light", ()), ("none", USUAL["lore"].favour)])
async def test_a_favour_is_declined_only_if_no_action_does_it(scored, wanted, openings):
    verdicts = {probes.KIND: "request", probes.ACT: "favour", probes.WANTS: 9 if wanted == "light" else -9}
    scored(lambda probe, *_: verdicts.get(probe))

    def answer(prompt):
        prompt.report_odds({each: float(each == wanted) for each in prompt.choices})
        return wanted if prompt.choices else "Hm."

    async with SmartNPC(ODA, llm=(model := ReadingModel({}, answer)), memory=False) as npc:
        await npc.ask("Light the lamp, please.", situation=Scene(actions=(Action("light", "light the lamp"),)))
    assert given_to(model) == [openings]


@pytest.mark.parametrize(
    ("own", "model", "openings"), [(OWN, adapted, OWN.teasing), (Openings(), adapted, ()), (OWN, ScriptedModel, ())]
)
async def test_a_free_character_has_only_its_own_and_only_on_a_model_that_takes_them(read_as, own, model, openings):
    read_as("chat", "tease")
    assert await openings_for(oda(grounding="free", openings=own), "nice hat", model=model("Hm.")) == [openings]


@pytest.mark.parametrize(("line", "opening"), [("why do cats purr", "The answer is"), ("what do you eat", "Arr,")])
async def test_a_free_character_has_openings_for_general_knowledge(read_as, line, opening):
    read_as("question", "other")
    persona = oda(grounding="free", openings=Openings(question=["The answer is"], other=["Arr,"]))
    assert await openings_for(persona, line) == [(opening,)]


@pytest.mark.parametrize(("act", "key"), [("noted", "acknowledgement"), ("reacts", "reaction")])
@pytest.mark.parametrize("has_asked", [False, True])
async def test_a_response_has_openings_unless_it_may_answer_the_characters_question(read_as, act, key, has_asked):
    read_as("chat", act)
    model = adapted("What brings you here?" if has_asked else "It is a fine day.")
    given = await openings_for(ODA, "well now", "oh right", model=model)
    assert given[-1] == (() if has_asked else getattr(USUAL["lore"], key))


def test_a_line_that_is_one_response_or_the_other_is_taken_for_the_likelier():
    assert acts.likeliest({"noted": 0.4, "reacts": 0.5, "leave": 0.1}) == "reacts"


async def test_a_wish_for_an_idea_is_met_and_not_only_promised(read_as):
    read_as("aside", "idea")
    assert await openings_for(ODA, "think up a name for my boat") == [USUAL["lore"].idea] != [()]


@pytest.mark.parametrize(("line", "opening"), [("you owe me a pie", "Who, me?"), ("the mill burnt down", "Arr,")])
async def test_a_free_character_has_openings_for_a_rumour_about_itself(read_as, line, opening):
    read_as("claim", "other")
    persona = oda(grounding="free", openings=Openings(rumour=["Who, me?"], other=["Arr,"]))
    assert await openings_for(persona, line) == [(opening,)]


async def test_a_curse_is_not_agreed_with_as_dismay_is(scored):
    scored(lambda probe, *_: {probes.KIND: "chat", probes.ACT: "reacts", probes.INSULTS: 0}.get(probe))
    assert await openings_for(ODA, "drop dead") == [USUAL["lore"].teasing]
