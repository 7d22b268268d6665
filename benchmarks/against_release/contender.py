"""One NPC, from whichever tree is on the path: `contender.py LLM[/GROUNDING] DATA_DIR PERSONA [LORE]`.

It prints a line when it is ready, then answers each clip that is named on standard input, and prints what it took.
"""

import asyncio
import json
import sys

import numpy as np
import psutil

from tests.support.probe import Probe
from voice_npc import SmartNPC
from voice_npc.audio import TICKS_PER_S
from voice_npc.providers.local.scheduler import scheduler


async def watch_memory(sizes):
    while True:
        family = psutil.Process(), *psutil.Process().children()
        sizes.append(sum(process.memory_info().rss for process in family) >> 20)
        await asyncio.sleep(0.5)


async def main(llm, data_dir, persona, lore=None):
    llm, _, grounding = llm.partition("/")
    if grounding:
        from voice_npc.personas.files import load_persona  # the release has it elsewhere

        persona = load_persona(persona).model_copy(update={"grounding": grounding})
    async with SmartNPC(persona, llm=llm, lore=lore, memory=False, data_dir=data_dir) as npc:
        await npc.join(probe := Probe())
        watching = asyncio.create_task(watch_memory(sizes := []))
        await asyncio.sleep(0.05)
        await probe.until(lambda: scheduler._thread is None, 300)
        print("{}", flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            file, speech_end_s = json.loads(line)
            spoken = len(probe.of_type("speaking"))
            speech_end = await probe.say(np.load(file)) + speech_end_s
            await probe.settle()
            await probe.until(lambda: scheduler._thread is None, 300)  # the next contender needs the cores
            between, timing = np.diff([at for at in probe.sent_at if at > speech_end]), probe.of_type("timing")[-1]
            result = {
                "delay_s": round(probe.audible_between(speech_end)[0] - speech_end, 3),
                "gap_s": round(float(between.max()) - 1 / TICKS_PER_S, 3),
                "peak_mib": max(sizes),
                "stages_ms": [timing.stt_ms, timing.llm_ms, timing.tts_ms],
                "phrases": [[each.start, each.text] for each in probe.of_type("speaking")[spoken:]],
                "talk": [probe.texts("heard")[-1], probe.texts("said")[-1]],
            }
            print(json.dumps(result), flush=True)
        watching.cancel()


asyncio.run(main(*sys.argv[1:]))
