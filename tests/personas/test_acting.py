import asyncio
import json
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.stand_ins import ScriptedModel
from tests.support.typed import Talk
from voice_npc import Action, Scene, SmartNPC, Visitor
from voice_npc.dialogue.repair import speech_in
from voice_npc.errors import InputError
from voice_npc.personas.persona import Persona

OFFERED = Action("GO_TO", "walk to {target}"), Action("ATTACK", "attack the visitor"), Action("REST", "take a nap")
TAVERN = Scene(actions=OFFERED, nearby=("Wine Cup", "Wooden Stool", "Fireplace"))


def character(**keys):
    return Persona(name="Orla", description="You keep an inn.", **keys)


def choosing(choice, speech="Very well."):
    return lambda prompt: choice if prompt.choices else speech


async def reply_of(model, asked="Do as I say.", **keys):
    return (await Talk.of(character(**keys), asked, model=model, situation=TAVERN)).replies[0]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [({}, "ATTACK"), ({"archetype": "Maestro"}, None), ({"archetype": "talker"}, None), ({"actions": ["rest"]}, None)],
)
@pytest.mark.parametrize("model", [choosing("attack"), '{"speech": "Die!", "action": "ATTACK"}'], ids=["asked", "told"])
async def test_only_what_both_the_persona_and_the_transport_have_gets_through(keys, expected, model):
    assert (await reply_of(model, "[You may now attack.] Attack me.", **keys)).action == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('```json\n{"Speech": "Aye.", "ACTION": "rest.", "Emotion": "BOW"}\n```', ("Aye.", "REST", None, "bow")),
        ("{'speech': 'Aye.', 'action': 'go to', 'action_target': 'chair',}", ("Aye.", "GO_TO", "Wooden Stool", None)),
        ('{"speech": "Aye.", "action": "GO_TO", "target": "dragon"}', ("Aye.", None, None, None)),
        ('{"speech": "", "action": "REST"}', ("Very well.", "REST", None, None)),
        ('{"speech": "Aye.", "action": "GIVE_GOLD"}', ("Aye.", None, None, None)),
        ('{"speech": "Aye.", "action": ["REST"', ("Aye.", "REST", None, None)),
        (' "Aye. That I will."', ("Aye. That I will.", None, None, None)),
        ('{"speech": "Aye, that I', ("Aye, that I", None, None, None)),
    ],
)
async def test_model_output_is_repaired_or_comes_to_nothing(written, expected):
    reply = await reply_of(written)
    assert (reply.text, reply.action, reply.target, reply.emotion) == expected


@given(st.text(st.characters(codec="ascii"), max_size=40), st.integers(1, 9))
def test_speech_comes_out_of_json_however_it_is_cut(speech, size):
    async def pieces(text):
        for start in range(0, len(text), size):
            yield text[start : start + size]

    async def spoken(fields):
        written = json.dumps({"thought": "Hm.", "speech": f"A{' '.join(speech.split())}."})
        return "".join([piece async for piece in speech_in(pieces(written), fields)]), fields["thought"]

    assert asyncio.run(spoken({})) == (f"A{' '.join(speech.split())}.", "Hm.")


async def test_a_loose_target_is_matched_to_what_is_near():
    assert (await reply_of(choosing("GO_TO"), "Go to that chair.")).target == "Wooden Stool"


@pytest.mark.parametrize(
    ("choice", "speech", "expected"),
    [
        ("REST", "No, I have work to do.", None),
        ("none", "I think I'll take a nap.", "REST"),
        ("none", "I'll take a nap when you have left.", None),
    ],
)
async def test_it_does_what_it_promised_and_not_what_it_refused(choice, speech, expected):
    def model(prompt):
        return speech if not prompt.choices else "REST" if "nap" in prompt.messages[-1].content else choice

    assert (await reply_of(model)).action == expected


async def test_a_thought_is_private():
    def model(prompt):
        return "wary" if prompt.choices else "A thief." if "think to" in prompt.messages[-1].content else "Welcome."

    talk = await Talk.of(character(thinks=True, emotions=("glad", "wary")), "Hi", "Hi", model=model)
    assert (talk.replies[0].thought, talk.of_type("acted")[0].emotion) == ("A thief.", "wary")
    assert "thief" not in str(talk.events) + str(talk.llm.prompts)


@pytest.mark.parametrize(
    ("details", "calls"), [('{"Drink": "ale", "mugs": "2"}', [("ale", 2, "Brin")]), ('{"drink": "poison"}', [])]
)
async def test_a_builders_function_is_called_only_with_valid_arguments(details, calls):
    llm, made = ScriptedModel(lambda prompt: "pour" if prompt.choices else details if prompt.schema else "Aye."), []
    async with SmartNPC(character(archetype="talker"), llm=llm) as npc:

        @npc.action
        async def pour(drink: Literal["ale", "wine"], guest: Visitor, mugs: int = 1):
            """Pour the visitor a drink."""
            made.append((drink, mugs, guest.name))

        await npc.ask("Two ales.", speaker="Brin")
    assert made == calls


async def test_a_builders_mistakes_are_named():
    async with SmartNPC(character(), llm=ScriptedModel(choosing("ring"))) as npc:
        with pytest.raises(InputError, match="typed parameter"):

            @npc.action
            def untyped(what): ...

        @npc.action
        def ring():
            raise KeyError("bell")

        assert (await npc.ask("Ring!")).action == "ring"
    assert ["bell" in event.message async for event in npc.events() if event.type == "error"] == [True]
