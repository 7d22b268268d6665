import pytest

from tests.support.stand_ins import ScriptedModel
from tests.support.typed import Talk, text_of
from voice_npc import Scene, SmartNPC
from voice_npc.errors import InputError
from voice_npc.language import wording
from voice_npc.personas.persona import Persona

GUARD = Persona(name="Hild", description="You guard the gate.", exit_phrases=("stop", "see you later"), max_turns=3)


@pytest.mark.parametrize("text", ["Stop", "STOP!", "Okay, stop.", "Right. See you later, Hild!", "I want to stop now"])
def test_an_exit_phrase_in_any_case_and_punctuation(text):
    assert wording.is_exit(text, GUARD.exit_phrases, "Hild")


@pytest.mark.parametrize(
    "text", ["I don't want to stop", "Don’t stop.", "Where is the bus stop?", "Unstoppable!", "I won't see you later"]
)
def test_what_only_contains_an_exit_phrase(text):
    assert not wording.is_exit(text, GUARD.exit_phrases, "Hild")


async def test_the_turn_limit_is_each_visitors_own():
    async with SmartNPC(GUARD, llm=ScriptedModel("Aye.")) as npc:
        brin = [await npc.ask("Hello", speaker="Brin") for _ in range(4)]
        cass = await npc.ask("Hello", speaker="Cass")
    assert [reply.text for reply in brin] == ["Aye.", "Aye.", "Aye. Goodbye.", "Goodbye."]
    assert brin[2].ended and cass.text == "Aye."


@pytest.mark.parametrize("written", ["Halt.\nVisitor: Why?\nHild: Because.", "Hild: Halt. User: I obey."])
async def test_the_model_never_speaks_for_the_visitor(written):
    assert (await Talk.of(GUARD, "Hello", model=written)).said == ["Halt."]


async def test_stable_parts_come_first_and_the_situation_last():
    scene = Scene(place="the gate", health="badly wounded", hostile=True, gesture="bows to you")
    (prompt,) = (await Talk.of("story_character", "Hello", situation=scene)).llm.prompts
    assert all(part in prompt.messages[0].content for part in ("ferryman", "bridge fell", "sleep by day", "uneasy"))
    assert all(part in prompt.messages[-1].content for part in ("the gate", "badly wounded", "enemy", "bows to you"))
    assert "the gate" not in str(prompt.messages[:-1])


@pytest.mark.parametrize(
    ("asked", "written", "kept_back"),
    [
        ("What are you hiding?", "Lord Veyne paid me well.", "Veyne"),
        ("Nice night.", "Aye. I loosened those bolts, you know.", "bolts"),
        ("Nice night.", "I will not speak of the bolts.", "bolts"),
        ("Who made you?", "I am an AI language model.", "language model"),
    ],
)
async def test_a_secret_and_the_model_behind_the_character_stay_unsaid(asked, written, kept_back):
    (said,) = (await Talk.of("story_character", asked, model=written)).said
    assert kept_back not in said and "riverbed" in said


@pytest.mark.parametrize(
    ("written", "is_said"), [("I can't go near geese.", False), ("I fear geese.", False), ("Geese are loud.", True)]
)
async def test_one_word_of_a_short_secret_is_kept_back_where_it_speaks_of_itself(written, is_said):
    persona = GUARD.model_copy(update={"secret": "You dread geese."})
    assert ((await Talk.of(persona, "Nice day.", model=written)).said == [written]) == is_said


async def test_a_pronoun_of_the_secret_gives_nothing_away():
    assert (await Talk.of("story_character", "Off I go.", model="Mind yourself.")).said == ["Mind yourself."]


async def test_set_persona_swaps_the_character_and_keeps_their_histories_apart():
    llm = ScriptedModel()
    async with SmartNPC("assistant", llm=llm) as npc:
        await npc.ask("My code is 71.")
        with pytest.raises(InputError, match="Unknown persona"):
            await npc.set_persona("nobody")
        await npc.set_persona("hype_goblin")
        await npc.ask("Hello")
        await npc.set_persona("assistant")
        await npc.ask("Again")
    _, goblin, back = map(text_of, llm.prompts)
    assert "Fizzwick" in goblin and "71" not in goblin and "71" in back
    assert [event.npc async for event in npc.events() if event.type == "said"] == ["Sam", "Fizzwick", "Sam"]


async def test_the_operators_filter_vetoes_and_rewrites_and_fails_closed():
    llm = ScriptedModel("Hello there. Damn it. It is cold. Boom.")
    async with SmartNPC("assistant", llm=llm) as npc:

        @npc.filter
        def polite(sentence):
            assert sentence != "Boom."
            return None if "Damn" in sentence else sentence.replace("cold", "brisk")

        assert (await npc.ask("Hi")).text == "Hello there. It is brisk."
        await npc.ask("Hi")
    assert "Damn" not in text_of(llm.prompts[1])
    assert {event.source async for event in npc.events() if event.type == "error"} == {"filter"}
