"""Many speakers ask one NPC at once, on a stand-in model that takes 50 ms, with memory on.

The time is given as a ratio to what the model's limit on concurrent requests allows.
"""

import asyncio
import math
import tempfile
import time

from tests.support.stand_ins import ScriptedModel
from voice_npc import SmartNPC
from voice_npc.providers.protocols import Capabilities

SPEAKERS, REPLY_S = 200, 0.05


async def main():
    for limit in (1, 3, 8, 32):
        llm = ScriptedModel(delay_s=REPLY_S)
        llm.capabilities = Capabilities(concurrency=limit)
        with tempfile.TemporaryDirectory() as folder:
            async with SmartNPC("assistant", llm=llm, data_dir=folder) as npc:
                began = time.perf_counter()
                await asyncio.gather(*(npc.ask("Is the road open?", speaker=f"P{each}") for each in range(SPEAKERS)))
                took_s, allowed_s = time.perf_counter() - began, math.ceil(SPEAKERS / limit) * REPLY_S
        print(f"Limit {limit}: {took_s:.2f} s, {took_s / allowed_s:.2f} times the {allowed_s:.2f} s that it allows")


if __name__ == "__main__":
    asyncio.run(main())
