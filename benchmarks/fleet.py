"""What a cast costs on one core: its avatars on the RP1 wire, with stand-in providers and the world in another process.

The NPCs stand 50 m apart. Each is measured for ten seconds with nobody near, and for ten while it speaks. Lateness is
that of a pacer on the same event loop; a tick that is four late is one whose slice would not have been sent.
"""

import asyncio
import contextlib
import os
import re
import subprocess
import sys
import time

import numpy as np

from benchmarks.report import arguments, progress, publish
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import ToneLanguage
from voice_npc import SmartNPC
from voice_npc.audio import TICKS_PER_S
from voice_npc.audio.pacer import ticks
from voice_npc.transports.rp1.geography import START

SECONDS = 10


async def cost(count):
    began, cpu_s, lateness, missed = time.monotonic(), time.process_time(), [], 0
    async for tick in ticks():
        lateness.append(tick.late_s)
        missed += tick.missed
        if time.monotonic() - began > SECONDS:
            break
    share = (time.process_time() - cpu_s) / (time.monotonic() - began)
    return {
        "share_of_a_core": round(share, 2),
        "cpu_ms_per_npc_second": round(1000 * share * SECONDS * TICKS_PER_S / len(lateness) / count, 1),
        "late_p99_ms": round(1000 * np.percentile(lateness, 99)),
        "missed_ticks": missed,
    }


async def measure(url, count):
    async with contextlib.AsyncExitStack() as stack:
        npcs = []
        for _ in range(count):
            npc = SmartNPC("assistant", stt=ToneLanguage(), llm=ScriptedModel(), tts=ToneSpeaker(), memory=False)
            npcs.append(await stack.enter_async_context(npc))
        await asyncio.gather(*(npc.spawn(url, START.moved(50 * number)) for number, npc in enumerate(npcs)))
        await asyncio.sleep(3)
        alone = await cost(count)
        lines = [asyncio.create_task(npc.say("One two three four five. " * 10)) for npc in npcs]
        speaking = await cost(count)
        await asyncio.gather(*(npc.despawn() for npc in npcs), *lines, return_exceptions=True)
    return {"alone": alone, "speaking": speaking}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--npcs", type=int, nargs="+", default=[10, 25, 50])
    options, results = parser.parse_args(), {}
    with subprocess.Popen(
        [sys.executable, "-um", "voice_npc", "world", "--port", "0"], stdout=subprocess.PIPE
    ) as world:
        try:
            url = next(found[0] for line in world.stdout if (found := re.search(r"ws://\S+", line.decode())))
            if hasattr(os, "sched_setaffinity"):
                os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
            for count in options.npcs:
                results[count] = asyncio.run(measure(url, count))
                progress(f"{count}: {results[count]}")
        finally:
            world.terminate()
    publish(results, options.json)
