import asyncio
import threading
from pathlib import Path

import pytest

import voice_npc
from tests.support.cloud import Cloud
from tests.support.commands import run
from tests.support.speech import spoken
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import ToneLanguage
from voice_npc import SmartNPC, VoiceNPCError
from voice_npc.errors import InputError
from voice_npc.events import MAX_BUFFERED_EVENTS, Error, EventLog, Timeline
from voice_npc.settings import load_settings
from voice_npc.util.threads import run_in_thread
from voice_npc.world.server import LocalWorld
from voice_npc.world.visitor import visit


def stand_in():
    return SmartNPC("assistant", stt=ToneLanguage(), llm=ScriptedModel(), tts=ToneSpeaker())


def test_every_exported_name_exists():
    assert [getattr(voice_npc, name).__name__ for name in voice_npc.__all__] == voice_npc.__all__


async def test_an_avatar_on_real_models_answers_a_visitor_and_leaves_nothing_behind():
    question, threads = spoken(), set(threading.enumerate())
    async with SmartNPC("shopkeeper_ada", stt="local:tiny", llm="local:tiny") as npc:
        await npc.spawn()
        assert await visit(npc.world, [question], lambda: npc.status.state) > 0.2
    heard, said = [event async for event in npc.events() if event.type in ("heard", "said")]
    assert heard.text.startswith("How much") and heard.speaker_id.startswith("rp1:") and said.text
    assert len(asyncio.all_tasks()) == 1
    assert all(thread.name.startswith("asyncio") for thread in set(threading.enumerate()) - threads)


async def test_it_can_leave_and_come_back_and_an_exception_takes_it_out_of_the_world():
    async with LocalWorld() as world:
        with pytest.raises(ZeroDivisionError):
            async with stand_in() as npc:
                for _ in range(2):
                    await npc.despawn()
                    assert not world.space.present and npc.world is None
                    await npc.spawn(world.url, "Lounge")
                    assert (await npc.say("Hello *bows* there.")).text == "Hello there."
                raise ZeroDivisionError
        assert not world.space.present


def test_the_live_stock_sample():
    cloud = Cloud()
    for item in ("lantern", "rope", "lanterns"):
        cloud.script += [("ask", [])] * (item == "rope")  # "Any rope left?" could be an order
        cloud.script += [("", [("stock", f'{{"item": "{item}"}}')]), ("That many.", [])]
    cloud.script.append(("Fetch water!", []))
    with run_in_thread(cloud):
        done = run("live_stock.py", **cloud.environment, VOICE_NPC_LLM="openai")
    results = [each["messages"][-1] for each in cloud.requests["openai"]]
    assert [each["content"][-2] for each in results if each["role"] == "tool"] == ["3", "0", "8"]
    assert "roof is on fire" in results[-1]["content"] and done.stdout.endswith("Ada: Fetch water!\n")


async def test_misuse_is_explained():
    with pytest.raises(VoiceNPCError, match="async with"):
        await stand_in().ask("Hello")
    async with stand_in() as npc:
        with pytest.raises(VoiceNPCError, match=r"spawn\(\)"):
            await npc.say("Hello")
        with pytest.raises(VoiceNPCError, match="empty"):
            await npc.ask("  ")
        await npc.spawn()
        with pytest.raises(VoiceNPCError, match="already somewhere"):
            await npc.spawn()


async def test_events_are_buffered_from_the_start_up_to_the_bound():
    log = EventLog("Ada", Timeline())
    for index in range(MAX_BUFFERED_EVENTS + 5):
        log.emit(Error(message=str(index), source="test"))
    log.close()
    assert [int(event.message) async for event in log.follow()] == list(range(5, MAX_BUFFERED_EVENTS + 5))


def test_a_dotenv_file_as_people_save_it(monkeypatch):
    monkeypatch.delenv("VOICE_NPC_THREADS")
    Path(".env").write_bytes(
        b'\xef\xbb\xbfvoice_npc_llm = "openai"\r\n\r\nOTHER=1\r\nRP1_PASSWORD=hush\r\nVOICE_NPC_TTS=\r\n'
    )
    settings = load_settings()
    assert (settings.voice_npc_llm, settings.voice_npc_tts) == ("openai", "local") and "hush" not in repr(settings)
    Path(".env").write_text("VOICE_NPC_THREADS=many")
    with pytest.raises(InputError, match="VOICE_NPC_THREADS"):
        load_settings()
