import asyncio
import re
import signal
from pathlib import Path

import aiohttp
import pytest
import urllib3

from tests.support.cloud import Cloud
from tests.support.commands import quick_models, started, wait_for_text
from tests.support.data import ROOT
from tests.support.plaza import until
from voice_npc.errors import InputError
from voice_npc.fleet.cast import Cast
from voice_npc.fleet.running import Fleet
from voice_npc.runtime.avatar_controller import spots_at
from voice_npc.transports.rp1.places import PLACES
from voice_npc.world.accounts import Member, Rules
from voice_npc.world.port import Port

CAST = """stt = "deepgram"
llm = "openai"
tts = "deepgram"
memory = false

[[npcs]]
persona = "assistant"
at = "Lounge"

[[npcs]]
persona = "assistant"
email = "sam@example.com"
password_variable = "SAM_PASSWORD"
"""


def cast_of(text):
    Path("cast.toml").write_bytes(text.encode())
    return Cast.read(Path("cast.toml"))


def test_a_cast_and_its_passwords_as_people_save_them():
    Path(".env").write_bytes(b"\xef\xbb\xbfsam_password = hush\r\n")
    cast = cast_of("\ufeff\n" + CAST.replace("llm", "LLM").replace("npcs", "NPCs").replace("\n", "\r\n"))
    assert cast == cast_of(CAST) and cast.npcs[1].llm == "openai" and cast.npcs[1].password() == "hush"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("password_variable", "password", "Did you mean 'password_variable'"),
        ('password_variable = "SAM_PASSWORD"', "", "npcs.2 needs both"),
        ("SAM_PASSWORD", "UNSET", "UNSET, the password of sam@example.com, is not set"),
        ('at = "Lounge"', 'email = "SAM@example.com"\npassword_variable = "X"', "given to two NPCs"),
        ("Lounge", "Atlantis", "Unknown place"),
        ("memory = false", 'world = "wss://world.invalid"', "needs an account"),
    ],
)
async def test_a_mistake_is_found_before_anything_starts(monkeypatch, old, new, cause):
    for name in ("SAM_PASSWORD", "DEEPGRAM_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "x")
    with pytest.raises(InputError, match=cause):
        await Fleet.of(cast_of(CAST.replace(old, new)), Port())


async def test_npcs_stand_apart_however_their_place_is_spelt():
    spots = await spots_at(["Lounge", " the lounge", "2,2", "2.0, 2.0, 90"], None, Path("data"))
    assert len({(each.latitude, each.longitude) for each in spots}) == 4


def test_one_npc_is_refused_and_another_crashes_comes_back_and_is_counted(in_plaza, monkeypatch):
    monkeypatch.setenv("SAM_PASSWORD", "wrong")

    async def body(plaza):
        cloud = await plaza.enter_async_context(Cloud(plaza.language))
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        fleet = await Fleet.of(cast_of(f'world = "{plaza.world.url}"\n{CAST}'), port := Port())
        async with fleet, aiohttp.ClientSession(port.page_url) as http:
            sam, refused = fleet.members.values()
            await until(lambda: (sam.health, refused.health) == ("up", "stopped"))
            sam.npc.controller.body.write = lambda outbound: 1 / 0
            await until(lambda: sam.health == "restarting")
            assert (await http.get("health")).status == 503
            await until(lambda: sam.health == "up")
            await asyncio.sleep(0.1)
            assert sam.npc.controller.body.avatar.spot == PLACES["Lounge"]
            await sam.npc.say("Back again.")
            await asyncio.sleep(0.1)
            assert await (await http.get("health")).json() == {"npcs": {"Sam": "up", "Sam #2": "stopped"}}
            metrics = await (await http.get("metrics")).text()
        assert 'voice_npc_restarts{npc="Sam"} 1.0' in metrics and 'voice_npc_up{npc="Sam #2"} 0.0' in metrics
        assert 'voice_npc_events_total{npc="Sam",type="said"} 1.0' in metrics
        messages = " ".join([event.message async for event in fleet.events() if event.type == "error"])
        assert "bad user" in messages and "starts again in 1 s" in messages and not plaza.world.space.present

    in_plaza(body, Rules(members=(Member(email="sam@example.com", password="right"),)))


@pytest.mark.live
def test_the_example_cast():
    with quick_models() as models, started("fleet", ROOT / "samples" / "cast.toml", "--port", 0, **models) as process:
        url = re.search(r"http://\S+", wait_for_text("The page is at"))[0]
        for name in ("Orla", "Brannoc"):
            wait_for_text(f"{name} is in the world")
        assert set(urllib3.request("GET", f"{url}health").json()["npcs"].values()) == {"up"}
        process.send_signal(signal.SIGTERM)
        assert process.wait(20) == 0
