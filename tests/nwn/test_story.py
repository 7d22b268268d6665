"""The game's scripts and the characters share the story."""

import asyncio

import pytest

from tests.support.bridge import bridged
from tests.support.stand_ins import ScriptedModel
from tests.support.written import written
from voice_npc import SmartNPC

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared

GUARD = """
[[topics]]
asks = ["May I pass?"]
when = 'visitor.key and tolls == 2 and mayor == "Tom"'
say = "Pass."
otherwise = "No."
sets = { visitor.passed = true }
"""
SETS = """
    LLM_SetStoryFlag("Key", TRUE, OBJECT_SELF); LLM_AddStoryInt("tolls", 1); LLM_AddStoryInt("tolls", 1);
    LLM_SetStoryInt("bad name", 1);
"""
READS = """
    SpeakString(LLM_GetStoryString("mayor") + IntToString(LLM_GetStoryInt("tolls"))
        + IntToString(LLM_GetStoryInt("Passed", OBJECT_SELF)) + IntToString(LLM_GetStoryInt("never")));
"""


async def test_scripts_set_what_conditions_read_and_read_what_topics_set(town, town_redis):
    async with SmartNPC(written("Guard", GUARD, "personas"), llm=ScriptedModel()) as npc:
        await npc.story.set("mayor", "Tom")
    guard = town.creature("Guard", LLM_PERSONA_FILE="guard")
    for name, body in (("sets", SETS), ("reads", READS)):
        town.script(name, f'#include "llm_inc_story"\nvoid main() {{{body}}}')
    town.start(heartbeats=False)
    brin, cass = town.player("Brin", at=(2, 0)), town.player("Cass", at=(0, 2))
    async with bridged(town_redis.url, ScriptedModel()) as game:
        town.run("sets", brin)
        for player in (brin, cass):
            town.chat(player, "May I pass?")
            await game.settled()
            town.advance(5)
        while not await game.redis.exists("llm_story:mayor"):
            await asyncio.sleep(0.02)
        town.run("reads", brin), town.run("reads", cass)
    assert town.said(guard) == ["Pass.", "No."] and town.said(brin)[-1] == "Tom210" and town.said(cass)[-1] == "Tom200"
    assert len(game.errors) == 1 and "'bad name' cannot be a name" in game.errors[0]
