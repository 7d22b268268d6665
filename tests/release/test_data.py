"""What the release stored opens whole, and is put to use."""

import asyncio
import datetime
import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import psycopg
import pytest

from tests.release.plugins import Model, npc_of
from tests.support.commands import started, wait_for_text
from tests.support.postgres import postgres
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC, Visitor, VoiceNPCError
from voice_npc.web.page import serve_page

HERE = Path(__file__).parent
LONG_NAME = "Her Most Serene Highness Éowyn Wilhelmina Augusta of the Seven Marshes and the Outer Isles, the Third"


@pytest.fixture(scope="module")
def postgres_server():
    with postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def exported(request, folder, monkeypatch):
    """Puts the release's store to use, and gives the release's own export of it."""
    if request.param == "postgresql":
        monkeypatch.setenv("VOICE_NPC_MEMORY", url := request.getfixturevalue("postgres_server").new_database())
        (folder / "memory.db").unlink()
        with psycopg.connect(url) as connection:
            connection.execute((HERE / "data" / "postgresql.sql").read_text(encoding="utf-8"))
    return json.loads((HERE / "data" / f"{request.param}.json").read_bytes())


def cut_to(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def test_the_operator_sees_all_that_was_remembered_and_can_erase_it(exported, command):
    assert all(any(record[kind] for record in exported) for kind in ("messages", "facts", "summaries", "linked"))
    assert cut_to(exported, json.loads(command("memory", "export"))) == exported
    listed = " ".join(command("memory", "list").split())
    for record in exported:
        assert record["visitor"] in listed and f"{record['character']}: {len(record['messages'])} messages" in listed

    command("memory", "forget", "game:brin")
    others = [record for record in exported if record["visitor"] != "text:brin"]
    assert cut_to(others, json.loads(command("memory", "export"))) == others


async def test_a_character_remembers_each_visitor(exported):
    async def prompt_for(speaker, line):
        llm.prompts.clear()
        await npc.ask(line, speaker=speaker)
        return llm.read

    async with npc_of(llm=(llm := Model())) as npc:
        brin = await prompt_for(Visitor("game:brin", "Brin", True), "What is my goat called?")
        assert all(kept in brin for kept in ("Pepper", "bring you a pie", "spoke of a pie", "on day 12", "Oakford"))
        highness = await prompt_for(LONG_NAME, "What is my falcon called?")
        assert "Zéphyr" in highness and "Pepper" not in highness
        assert "grudge" in await prompt_for("Mog", "Hello again.")
    assert not [event async for event in npc.events() if event.type == "error"]


async def test_a_correction_replaces_a_fact_that_was_filed_under_older_stems(exported, command):
    (record,) = (each for each in exported if any("6 silver" in fact for fact in each["facts"]))
    async with npc_of("shopkeeper_ada") as npc:
        await npc.ask("I'll give you 7 silver for the lantern.", speaker=Visitor(record["visitor"], "Brin", True))
    facts = [fact for each in json.loads(command("memory", "export")) for fact in each["facts"] if "silver" in fact]
    assert facts == ['The visitor told you: "I\'ll give you 7 silver for the lantern."']


async def test_quests_bargains_and_lessons_go_on_where_they_were(exported):
    async def outcomes(persona, *turns):
        async with npc_of(persona) as npc:
            for speaker, line, expected in turns:
                assert expected in (await npc.ask(line, speaker=speaker)).text
        events = [event async for event in npc.events()]
        assert not [event for event in events if event.type == "error"]
        return [(event.what, event.speaker_id, event.price) for event in events if event.type == "outcome"]

    paid = [(speaker, "A river.", "You have had your reward") for speaker in ("Brin", "Brin Again", LONG_NAME)]
    assert await outcomes("quest_giver", *paid, ("Cy", "A river.", "thirty silver")) == [("rewarded", "text:cy", None)]
    assert await outcomes("quest_giver", ("Cy", "A river.", "You have had your reward")) == []
    assert await outcomes("shopkeeper_ada", ("Brin", "Yes.", "Sold")) == [("sold", "text:brin", 11)]
    assert await outcomes("educator", ("Brin", "Winter.", "That's right. An eclipse")) == []


def test_a_saved_spot_is_found_and_a_blocked_visitor_is_ignored(folder):
    async def visit():
        async with npc_of() as npc, serve_page([npc]) as page, aiohttp.ClientSession() as http:
            await npc.spawn(page.world, at="café stall")
            for name in ("Mog", "Brin"):
                async with http.ws_connect(f"{page.url}visit") as socket:
                    await socket.send_json({"do": "enter", "name": name, "secret": "kept-by-the-browser"})
                    await asyncio.sleep(2)
                    await socket.send_json({"do": "type", "text": "Sam, are you there?"})
                    await asyncio.sleep(5)
        return [event.speaker async for event in npc.events() if event.type == "heard"]

    assert run_virtual(visit()) == ["Brin"]


async def test_spawn_stands_at_a_saved_spot(folder, cloud):
    with started("spawn", "assistant", "--at", "Café stall", "--port", "0"):
        assert "stands at 10.500000,20.250000" in await asyncio.to_thread(wait_for_text, "The page is at")


async def test_a_trusted_device_needs_no_second_factor(folder, tmp_path):
    login = {"email": "ada@example.com", "password": "rehearsal", "avatar": "Old.Tom"}
    with started("world", "--port", "0", "--accounts", HERE / "accounts.toml"):
        url = re.search(r"ws://\S+", wait_for_text("Ctrl-C"))[0]
        # Tokens are kept by the world's address, and this one has another port.
        tokens = folder / "rp1-tokens.json"
        tokens.write_text(re.sub(r"127\.0\.0\.1:\d+", urlsplit(url).netloc, tokens.read_text()))
        async with npc_of(data_dir=tmp_path / "empty") as stranger, npc_of() as npc:
            with pytest.raises(VoiceNPCError, match="second factor"):
                await stranger.spawn(url, **login)
            await npc.spawn(url, **login)
            assert npc.world == url


async def test_the_days_paid_requests_still_count(folder, cloud, monkeypatch):
    monkeypatch.setenv("VOICE_NPC_DAILY_REQUESTS", "3")
    usage, today = folder / "usage.json", datetime.datetime.now(datetime.UTC).date()
    usage.write_text(re.sub(r"\d{4}-\d\d-\d\d", str(today), usage.read_text()))  # two requests
    async with SmartNPC("assistant", memory=False) as npc:
        assert (await npc.ask("Hello.")).text == cloud.reply
        with pytest.raises(VoiceNPCError, match="daily cap of 3"):
            await npc.ask("Hello.")
    assert len(cloud.requests["openai"]) == 1


async def test_lore_is_found_with_the_releases_cache(folder, monkeypatch):
    monkeypatch.setenv("VOICE_NPC_EMBEDDINGS", "Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx")
    assert (folder / "lore-cache.db").exists()
    async with npc_of(llm=(llm := Model()), lore=HERE / "lore.md") as npc:
        await npc.ask("Who keeps the lighthouse?")
    assert "Old Pellam" in llm.read and "herring town" in llm.read and "Master Quill" not in llm.read
