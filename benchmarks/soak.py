"""Two NPCs and their world in one process, on real sockets and a real memory store, with stand-in models. Linux only.

Visitors from a population of 100 walk up, say three lines and leave, every other one by dropping their socket. After
every third visit an NPC's socket is cut, and after every tenth the whole world goes silent for 12 s. Between visits
the process is sampled. Drift is the time that passed less the time that an NPC's ticks stand for.
"""

import asyncio
import contextlib
import gc
import itertools
import random
import tempfile
import threading
from collections import Counter
from pathlib import Path
from unittest import mock

from benchmarks.report import arguments, progress, publish
from tests.support.plaza import Person, Plaza, cut_socket, until
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import EnergyDetector
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.audio import TICKS_PER_S
from voice_npc.transports.rp1.geography import START
from voice_npc.util.tasks import stop

POSTS = {"shopkeeper_ada": START, "assistant": START.moved(0, 6)}
LINES = ("What is new today?", "My dog likes apples.", "Where is the inn?", "I live by the river.")


def sample():
    gc.collect()
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return {
        "mib": round(int(status["VmRSS"].split()[0]) / 1024, 1),
        "objects": len(gc.get_objects()),
        "tasks": len(asyncio.all_tasks()),
        "threads": threading.active_count(),
        "descriptors": len(list(Path("/proc/self/fd").iterdir())),
    }


async def visit(plaza, name, post, lines, *, drops):
    person = Person(plaza.world.url, name, post.ahead(1.5, turn=180))
    await person.avatar.open()
    running = asyncio.create_task(person.run())
    await asyncio.sleep(0.5)
    for line in lines:
        await plaza.turn(person, line)
    if drops:
        cut_socket(person.avatar)
    await stop(running)
    await person.avatar.close()


async def soak(seconds, rest_s, folder):
    now, chance, samples, counts = asyncio.get_running_loop().time, random.Random(0), [], Counter()
    llm, tts = ScriptedModel(), ToneSpeaker()

    async def count_events(npc):
        async for event in npc.events():
            counts[event.type] += 1

    async with Plaza() as plaza:
        plaza.enter_context(mock.patch("voice_npc.runtime.pipeline.SileroDetector", EnergyDetector))
        for persona, post in POSTS.items():
            npc = SmartNPC(persona, stt=plaza.language, llm=llm, tts=tts, memory=True, data_dir=folder)
            await (await plaza.enter_async_context(npc)).spawn(plaza.world.url, post)
            plaza.start(count_events(npc))
            plaza.npcs.append(npc)
        avatars, began = [npc.controller.body.avatar for npc in plaza.npcs], now()
        npc.taps.add(lambda *_: counts.update(["ticks"]))
        for number in itertools.count(1):
            post, lines = chance.choice([*POSTS.values()]), chance.sample(LINES, 3)
            await visit(plaza, f"Visitor{chance.randrange(100)}", post, lines, drops=number % 2)
            counts.update(visits=1, lines=len(lines))
            if number % 3 == 0:
                cut_socket(chance.choice(avatars))
            if number % 10 == 0:
                plaza.world.unreachable = True
                await asyncio.sleep(12)
                plaza.world.unreachable = False
            await asyncio.sleep(rest_s)
            await until(lambda: all(avatar.is_connected for avatar in avatars), 120)
            for record in (llm.prompts, tts.spoken, plaza.language.clip_lengths_s):
                record.clear()
            drift_ms = round(1000 * (now() - began - counts["ticks"] / TICKS_PER_S))
            samples.append({"minute": round((now() - began) / 60), "drift_ms": drift_ms, **sample()})
            progress(samples[-1])
            if now() - began >= seconds:
                return dict(counts), samples


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument(
        "--simulated", action="store_true", help="on a virtual clock, with a visitor every five minutes"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data_dir, contextlib.chdir(data_dir):
        run, rest_s = (run_virtual, 300) if options.simulated else (asyncio.run, 12)
        counts, samples = run(soak(60 * options.minutes, rest_s, data_dir))
    quarters = {f"{quarter}/4": samples[(len(samples) - 1) * quarter // 4] for quarter in range(5)}
    publish({**counts, **quarters, "most_drift_ms": max(abs(each["drift_ms"]) for each in samples)}, options.json)
