from pathlib import Path

import pytest

from tests.support.stand_ins import ScriptedModel
from voice_npc import SmartNPC
from voice_npc.errors import InputError
from voice_npc.personas.authoring import new_persona
from voice_npc.personas.files import load_persona
from voice_npc.world.services import LANDMARKS


@pytest.mark.parametrize("name", ["shopkeeper_ada", "world_guide", "quest_giver", "educator"])
async def test_the_cast_and_its_copies_know_every_landmark_of_the_plaza(name):
    async with SmartNPC(new_persona("Copy", Path("cast"), name), llm=(llm := ScriptedModel()), memory=False) as npc:
        await npc.notice("It begins to rain.")
    told = " ".join(prompt.messages[0].content for prompt in llm.prompts).lower()
    assert [place for place in LANDMARKS if place.lower() not in told] == []


def test_built_in_lore_goes_by_its_name_in_any_case():
    (file := Path("tom.toml")).write_text('name = "Tom"\ndescription = "You row."\nlore = ["Builtin:Plaza"]')
    assert load_persona(file).lore == load_persona("world_guide").lore
    file.write_text(file.read_text().replace("Plaza", "../plaza"))
    with pytest.raises(InputError, match=r"tom\.toml.*builtin:plaza"):
        load_persona(file)


async def test_the_rep_is_strict_and_stores_nothing_about_a_customer():
    rep = load_persona("business_rep")
    assert rep.grounding == "strict" and rep.forbidden_topics and rep.handoff and not rep.keeps_memories
    async with SmartNPC(rep, llm=(llm := ScriptedModel()), memory=False) as npc:
        await npc.notice("A customer calls.")
    assert any("12 pounds a month" in prompt.messages[0].content for prompt in llm.prompts)
