"""The HTTP and WebSocket routes of the release, and the places and actions of its worlds."""

import asyncio
import re
from pathlib import Path

import aiohttp

from tests.release.plugins import npc_of
from tests.support.commands import started, wait_for_text
from tests.support.virtual_time import run_virtual
from voice_npc.web.page import serve_page

PLACES = (
    "RP1 Start, Bar P1, Lounge, AWE Booth, LA ACM SIGGRAPH VR Campus, Workshop Alpha, Playground beta, "
    "Virtual Worlds Museum Hub, Summer Jamz, Sawhorse, NCXR Meetup, Tap 4 Tech, "
    "Fountain, Brass Lantern, South Gate, Heron Inn, Observatory"
)
ACTIONS = "wave bow nod shake_head shrug wander patrol stay return_to_post"
METRICS = "voice_npc_up voice_npc_restarts voice_npc_events_total voice_npc_response_seconds"


async def page_url():
    return re.search(r"The page is at (http://[^/]+/)", await asyncio.to_thread(wait_for_text, "The page is at"))[1]


async def test_a_fleet_serves_the_page_the_world_its_health_and_its_metrics(cloud):
    Path("cast.toml").write_text('memory = false\n\n[[npcs]]\npersona = "assistant"\nat = "Heron Inn"')
    with started("fleet", "cast.toml", "--port", "0"):
        async with aiohttp.ClientSession(await page_url()) as http, asyncio.timeout(200):
            while (health := await http.get("health")).status == 503:
                assert (await health.json())["npcs"] == {"Sam": "starting"}
                await asyncio.sleep(0.05)
            assert (await health.json())["npcs"] == {"Sam": "up"}
            metrics = await (await http.get("metrics")).text()
            assert [name for name in METRICS.split() if f"# TYPE {name} " not in metrics] == []

            page = await (await http.get("")).text()
            assert (await http.get(re.search(r'src="/?(static/[^"]+)"', page)[1])).status == 200
            assert (await (await http.get("about")).json()).items() >= {"visit": True, "operate": True}.items()
            assert "connect" in (await (await http.get("world.msf.json")).json())["primary"]
            assert "Fountain" in [each["name"] for each in await (await http.get("destinations.json")).json()]
            for route in ("login", "rproot/fetch"):
                assert (await (await http.post(route, json={"acToken64U_RP1": "unknown"})).json())["nResult"]
            for route in ("WS", "visit", "operate"):
                async with http.ws_connect(route) as socket:
                    assert not socket.closed


async def test_the_arena_serves_its_page_and_its_socket(cloud):
    with started("arena", "--port", "0", "--vision", "openai", "--director", "off"):
        async with aiohttp.ClientSession(await page_url()) as http, http.ws_connect("play") as socket:
            assert (await socket.receive_json())["type"] == "arena"
            assert (await http.get("")).content_type == "text/html"


def test_the_named_places_and_the_actions_of_a_body():
    async def roam():
        async with npc_of(memory=False) as npc, serve_page([npc]) as page:
            await npc.spawn(page.world)
            for place in PLACES.split(", "):
                await npc.teleport(place)
            for action in ACTIONS.split():
                await npc.perform(action)
            await npc.perform("point_at", place="Fountain")
            assert await npc.move_to("Fountain")
        assert not [event async for event in npc.events() if event.type == "error"]

    run_virtual(roam())
