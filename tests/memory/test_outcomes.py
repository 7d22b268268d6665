"""A reward is reported once, whoever else uses the store and whatever becomes of it."""

import asyncio
import contextlib

import pytest

from tests.support.stand_ins import ScriptedModel
from voice_npc import SmartNPC
from voice_npc.errors import StoreError
from voice_npc.memory.visitors.store import Store

UP_TO_THE_LAST_STEP, LAST_STEP = ("Any work?", "Yes.", "I found the ledger."), "A river."


async def play(*lines):
    async with SmartNPC("quest_giver", llm=ScriptedModel()) as npc:
        for line in lines:
            await npc.ask(line, speaker="Brin")
    return [event async for event in npc.events()]


def rewards(events):
    return [event.id for event in events if event.type == "outcome" and event.what == "rewarded"]


@contextlib.contextmanager
def failing(method):
    def locked(*_):
        raise StoreError("The memory store is locked.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Store, method, locked)
        yield


async def test_npcs_on_one_store_that_finish_a_quest_together_pay_once(store):
    await play(*UP_TO_THE_LAST_STEP)
    async with contextlib.AsyncExitStack() as stack:
        npcs = [await stack.enter_async_context(SmartNPC("quest_giver", llm=ScriptedModel())) for _ in range(3)]
        replies = await asyncio.gather(*(npc.ask(LAST_STEP, speaker="Brin") for npc in npcs))
    assert len(rewards([event for npc in npcs async for event in npc.events()])) == 1
    assert sum("here is your" in reply.text for reply in replies) == 1


async def test_a_reward_that_a_locked_store_never_got_is_not_paid_until_it_is_earned_again(store):
    await play(*UP_TO_THE_LAST_STEP)
    with failing("add"):
        first = await play(LAST_STEP)
    assert not rewards(first) and "can be earned again" in first[-1].message
    assert [len(rewards(await play(LAST_STEP))) for _ in range(2)] == [1, 0]


async def test_a_reward_waits_for_a_store_that_comes_back(store):
    await play(*UP_TO_THE_LAST_STEP)
    async with SmartNPC("quest_giver", llm=ScriptedModel()) as npc:
        with failing("add"):
            await npc.ask(LAST_STEP, speaker="Brin")
    assert len(rewards([event async for event in npc.events()])) == 1 and not rewards(await play(LAST_STEP))


async def test_a_reward_that_may_not_have_been_reported_comes_again_under_its_id(store, monkeypatch):
    await play(*UP_TO_THE_LAST_STEP)
    with failing("note_reported"):
        first = rewards(await play(LAST_STEP))
    monkeypatch.setattr("voice_npc.memory.visitors.cache.REPORTED_WITHIN_S", 0)
    assert len(first) == 1 and [rewards(await play("Hello.")) for _ in range(2)] == [first, []]
