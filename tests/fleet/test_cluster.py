import asyncio
import json
import re
import signal
import sys
from pathlib import Path

import pytest
import urllib3

from tests.support.cloud import Cloud
from tests.support.commands import read_events, started, wait_for_text
from tests.support.plaza import Plaza, until
from tests.support.postgres import postgres
from tests.support.ray_cluster import ON_LOOPBACK, RayNodes
from voice_npc.errors import InputError, TransportError
from voice_npc.fleet.cast import Cast
from voice_npc.fleet.cluster import neighbourhoods
from voice_npc.fleet.running import Fleet
from voice_npc.transports.rp1.geography import START
from voice_npc.world.port import Port

POSTS = {"Orla": START, "Bram": START.moved(100)}


def test_npcs_that_can_hear_each_other_stay_in_one_process():
    spots = {"west": START, "far": START.moved(500), "east": START.moved(0, 30), "between": START.moved(0, 15)}
    assert neighbourhoods(spots) == [["west", "east", "between"], ["far"]]


@pytest.mark.parametrize(
    ("memory", "address", "error", "cause"),
    [
        (None, "127.0.0.1:1", InputError, "PostgreSQL"),
        (False, "head", InputError, "HOST:PORT"),
        (False, "127.0.0.1:1", TransportError, "Could not join the Ray cluster at 127.0.0.1:1"),
    ],
)
async def test_what_cannot_work_on_a_cluster_is_refused_at_once(memory, address, error, cause):
    with pytest.raises(error, match=cause):
        async with await Fleet.of(
            Cast(memory=memory, npcs=[{"persona": "assistant", "mode": "echo"}]), Port(), ray=address
        ):
            pass


def write_cast(world, memory):
    cast = f'world = "{world}"\nmemory = "{memory}"\nstt = "deepgram"\nllm = "openai"\ntts = "deepgram"\n'
    for name, spot in POSTS.items():
        Path(f"{name}.toml").write_text(
            f'name = "{name}"\ndescription = "A guard."\ngreets_newcomers = false\nactions = []'
        )
        cast += f'[[npcs]]\npersona = "{name}.toml"\nat = "{spot}"\n'
    Path("cast.toml").write_text(cast)


@pytest.mark.live
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux to find a node's processes")
async def test_the_npc_of_a_killed_node_comes_back_on_the_other_and_remembers():
    async with Plaza() as plaza, Cloud(plaza.language, "Noted.") as cloud:
        nodes, database = plaza.enter_context(RayNodes()), plaza.enter_context(postgres()).new_database()
        await asyncio.to_thread(nodes.start)
        write_cast(plaza.world.url, database)
        # Only the command has the keys: the nodes must get them from it.
        options = ("cast.toml", "--ray", nodes.address, "--port", 0, "--events", "events.jsonl")
        fleet = plaza.enter_context(started("fleet", *options, **cloud.environment | ON_LOOPBACK))
        page = re.search(r"http://\S+", await asyncio.to_thread(wait_for_text, "The page is at"))[0]
        people = {name: await plaza.person(f"Of{name}", spot.ahead(2), spot) for name, spot in POSTS.items()}

        async def happens(kind, count):
            await until(lambda: len(read_events(kind)) >= count, 60)

        async def tell(name, text):
            answered = len(read_events("said"))
            await asyncio.sleep(1)  # for the NPC to see who is near
            people[name].type(text)
            await happens("said", answered + 1)

        await happens("presence", 2)
        for name in POSTS:
            await tell(name, f"My dog is called {name}kin.")
        nodes.kill_worker()
        await happens("presence", 3)
        ((lost,), (*_, back)) = read_events("error"), read_events("presence")
        assert "Lost the node" in lost["message"] and lost["npc"] == back["npc"]

        await tell(moved := back["npc"], "What is my dog called?")
        prompt = json.dumps(cloud.requests["openai"][-1])
        assert "What is my dog" in prompt and re.findall(r"(\w+)kin\b", prompt)[0] == moved
        metrics = urllib3.request("GET", f"{page}metrics").data.decode()
        for name in POSTS:
            assert f'voice_npc_restarts{{npc="{name}"}} {int(name == moved)}.0' in metrics
            assert f'voice_npc_up{{npc="{name}"}} 1.0' in metrics
        fleet.send_signal(signal.SIGTERM)
        assert await asyncio.to_thread(fleet.wait, 30) == 0
        assert "Traceback" not in Path("output.txt").read_text()
