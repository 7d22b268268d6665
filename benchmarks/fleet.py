"""What a cast costs on one core: its avatars on the RP1 wire, with stand-in providers and the world in another process.

The NPCs stand 50 m apart, and each case is measured for ten seconds. Linux only.

wire_only  avatars with no NPC behind them: the 64 packets a second that RP1 asks for, each way.
alone      nobody is near.
visited    a fifth of them are asked a question aloud every five seconds, from a third process. Voice detection is real.
speaking   all speak at once.

Lateness is that of a pacer that runs after all of theirs. A tick that is four late is missed, and sends no slice.
"""

import asyncio
import contextlib
import multiprocessing
import os
import re
import subprocess
import sys
import time

import numpy as np

from benchmarks.report import arguments, progress, publish, spoken
from tests.support.plaza import Person
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import ToneLanguage
from voice_npc import Outbound, SmartNPC
from voice_npc.audio import SAMPLE_RATE_HZ, TICKS_PER_S
from voice_npc.audio.pacer import ticks
from voice_npc.transports.rp1.avatar import Avatar
from voice_npc.transports.rp1.geography import START
from voice_npc.transports.rp1.login import Account

SECONDS, ASK_EVERY_S = 10, 5
QUESTION = "Where is the blacksmith?"


class Recogniser(ToneLanguage):
    def read(self, samples):
        return QUESTION


def post(number):
    return START.moved(50 * number)


async def cost(count, on_tick=lambda: None):
    began, cpu_s, lateness, missed = time.monotonic(), time.process_time(), [], 0
    async for tick in ticks():
        on_tick()
        lateness.append(tick.late_s)
        missed += tick.missed
        if tick.index == SECONDS * TICKS_PER_S:
            break
    cpu_s = time.process_time() - cpu_s
    return {
        "share_of_a_core": round(cpu_s / (time.monotonic() - began), 2),
        "cpu_ms_per_npc_second": round(1000 * cpu_s / SECONDS / count, 1),
        "late_p99_ms": round(1000 * np.percentile(lateness, 99)),
        "missed_ticks": missed,
    }


async def wire_only(url, count):
    avatars, nothing = (
        [Avatar(url, Account.made_up("Bare"), post(each)) for each in range(count)],
        Outbound(None, "listening"),
    )
    await asyncio.gather(*(avatar.open() for avatar in avatars))
    try:
        return await cost(count, lambda: [avatar.write(nothing) for avatar in avatars])
    finally:
        await asyncio.gather(*(avatar.close() for avatar in avatars))


def visit(url, count, clip, cores, arrived, leave):
    async def ask(number):
        person = Person(url, f"Visitor{number}", post(number).ahead(1.5, turn=180))
        await person.avatar.open()
        running = asyncio.create_task(person.run())
        await asyncio.sleep(ASK_EVERY_S * number / count)
        arrived.set()
        while not leave.is_set():
            await asyncio.gather(person.say(clip), asyncio.sleep(ASK_EVERY_S))
        running.cancel()
        await person.avatar.close()

    async def everyone():
        await asyncio.gather(*map(ask, range(count)))

    os.sched_setaffinity(0, cores)
    asyncio.run(everyone())


async def measure(url, count, clip, other_cores):
    results, llm = {"wire_only": await wire_only(url, count)}, ScriptedModel("Just past the old well.")
    async with contextlib.AsyncExitStack() as stack:
        npcs = []
        for _ in range(count):
            npc = SmartNPC("assistant", stt=Recogniser(), llm=llm, tts=ToneSpeaker(), memory=False)
            npcs.append(await stack.enter_async_context(npc))
        await asyncio.gather(*(npc.spawn(url, post(number)) for number, npc in enumerate(npcs)))
        await asyncio.sleep(3)
        results["alone"] = await cost(count)

        context = multiprocessing.get_context("spawn")
        arrived, leave = context.Event(), context.Event()
        visitors = context.Process(target=visit, args=(url, count // 5, clip, other_cores, arrived, leave), daemon=True)
        visitors.start()
        await asyncio.to_thread(arrived.wait, 60)
        await asyncio.sleep(ASK_EVERY_S)
        llm.prompts.clear()
        results["visited"] = await cost(count) | {"answers": sum(not each.choices for each in llm.prompts)}
        leave.set()
        await asyncio.to_thread(visitors.join)

        lines = []
        for npc in npcs:
            lines.append(asyncio.create_task(npc.say("One two three four five. " * 12)))
            await asyncio.sleep(5 / count)
        results["speaking"] = await cost(count)
        await asyncio.gather(*(npc.despawn() for npc in npcs), *lines, return_exceptions=True)
    return results


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--npcs", type=int, nargs="+", default=[50])
    options, results = parser.parse_args(), {}
    question, cores = asyncio.run(spoken(QUESTION, SAMPLE_RATE_HZ)), sorted(os.sched_getaffinity(0))
    with subprocess.Popen(
        [sys.executable, "-um", "voice_npc", "world", "--port", "0"], stdout=subprocess.PIPE
    ) as world:
        try:
            url = next(found[0] for line in world.stdout if (found := re.search(r"ws://\S+", line.decode())))
            os.sched_setaffinity(world.pid, others := cores[1:] or cores)
            os.sched_setaffinity(0, cores[:1])
            for count in options.npcs:
                results[count] = asyncio.run(measure(url, count, question, others))
                progress(f"{count}: {results[count]}")
        finally:
            world.terminate()
    publish(results, options.json)
