"""Makes `data/` with the release's own code and test helpers. README.md says how to run it."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import aiohttp

from tests.support.bridge import bridged
from tests.support.cloud import chat_server
from tests.support.commands import run, started, wait_for_text
from tests.support.postgres import postgres
from tests.support.redis_server import redis_server
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import ToneLanguage
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.web.page import serve_page

HERE = Path(__file__).resolve().parent
LONG_NAME = "Her Most Serene Highness Éowyn Wilhelmina Augusta of the Seven Marshes and the Outer Isles, the Third"
QUEST = ["Do you have any work?", "Yes, I will help.", "I found the ledger.", "A river."]
SMALL_TALK = [f"And what about the weather on day {day}?" for day in range(1, 13)]
TALKS = [
    ("assistant", "Brin", ["My goat is called Pepper.", "I promise to bring you a pie.", *SMALL_TALK]),
    ("assistant", "Brin Again", ["I live in Oakford."]),
    ("assistant", LONG_NAME, ["My falcon is called Zéphyr."]),
    ("assistant", "Mog", ["You are a stupid idiot."]),
    ("quest_giver", "Brin", QUEST),
    ("quest_giver", LONG_NAME, QUEST),
    ("quest_giver", "Cy", QUEST[:3]),
    ("shopkeeper_ada", "Brin", ["I'll give you 6 silver for the lantern."]),
    ("educator", "Brin", ["Teach me.", "The sun.", "It spins."]),
]


def command(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


async def talk():
    llm = ScriptedModel(lambda prompt: "The visitor spoke of a pie." if prompt.thread == "summary" else "Very well.")
    for persona, speaker, lines in TALKS:
        async with SmartNPC(persona, llm=llm) as npc:
            for line in lines:
                await npc.ask(line, speaker=speaker)
            await asyncio.sleep(20)  # summaries wait for quiet


async def chat_in_the_game():
    with redis_server() as server:
        async with bridged(server.url, ScriptedModel("Very well.")) as game:
            await game.ask("My horse is called Thistle.", player={"id": "9f0e", "name": "Brin"})
            await game.settled()


def remember(export):
    run_virtual(talk())
    asyncio.run(chat_in_the_game())
    command("memory", "link", "text:brin", "text:brin again")
    command("memory", "link", "text:brin", "game:brin")
    export.write_text(command("memory", "export"))


def speaking_npc():
    return SmartNPC("assistant", stt=ToneLanguage(), llm=ScriptedModel(), tts=ToneSpeaker(), memory=False)


async def operate():
    async with speaking_npc() as npc, serve_page([npc]) as page, aiohttp.ClientSession() as http:
        await npc.spawn(page.world, "10.5,20.25,90")
        visitor, desk = await http.ws_connect(f"{page.url}visit"), await http.ws_connect(f"{page.url}operate")
        await visitor.send_json({"do": "enter", "name": "Mog", "secret": "kept-by-the-browser"})
        while not (nearby := (await desk.receive_json()).get("nearby")) or not nearby[0]["name"]:
            pass
        for order in ({"do": "save_spot", "text": "Café stall"}, {"do": "block", "text": nearby[0]["id"]}):
            await desk.send_json(order)
            while (reply := await desk.receive_json())["type"] == "status":
                pass
            assert reply["type"] == "done", reply


async def log_in():
    async def code(question):
        return "4711"

    with started("world", "--port", "0", "--accounts", HERE / "accounts.toml"):
        url = re.search(r"ws://\S+", wait_for_text("Ctrl-C"))[0]
        async with speaking_npc() as npc:
            await npc.spawn(url, email="ada@example.com", password="rehearsal", ask_code=code)


async def pay_and_read_lore():
    with chat_server("Very well.") as environment:
        os.environ |= environment | {"VOICE_NPC_DAILY_REQUESTS": "100"}
        os.environ["VOICE_NPC_EMBEDDINGS"] = "Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx"
        async with SmartNPC("assistant", llm="openai", lore=HERE / "lore.md", memory=False) as npc:
            for line in ("Hello.", "Who keeps the lighthouse?"):
                await npc.ask(line)


def main(data):
    (folder := data / "folder").mkdir(parents=True)
    os.environ["VOICE_NPC_DATA_DIR"] = str(folder)
    remember(data / "sqlite.json")
    with postgres() as server:
        os.environ["VOICE_NPC_MEMORY"] = url = server.new_database()
        remember(data / "postgresql.json")
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], encoding="utf-8")
        # Without psql's own commands and the settings of one server version, any client and server can load it.
        (data / "postgresql.sql").write_text(re.sub(r"(?m)^(?:\\|--|SET ).*\n|^\n", "", dump), encoding="utf-8")
    del os.environ["VOICE_NPC_MEMORY"]
    for step in (operate, log_in, pay_and_read_lore):
        asyncio.run(step())
    for lock in folder.glob("*.lock"):
        lock.unlink()


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        main(Path(work, "data"))
        shutil.copytree("data", target)
