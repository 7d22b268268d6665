"""The event loop's CPU time for repetitive lines and replies of 4,000 characters, and its growth from 1,000.

A growth of 4 is linear, and one of 16 quadratic.
"""

import asyncio
import functools
import tempfile
import time

from benchmarks.report import arguments, progress, publish
from tests.support.repetition import PERSONAS, UNITS, Repeater, listen, repeated, stream

_NOISE_MS = 15


async def measure(work, unit):
    spent_ms = []
    for characters in (1000, 4000):
        began = time.thread_time()
        if pending := work(repeated(unit, characters)):
            await pending
        spent_ms.append(1000 * (time.thread_time() - began))
    return spent_ms[1], spent_ms[1] / spent_ms[0], unit


async def worst(name, work):
    progress(name)
    results = [await measure(work, unit) for unit in UNITS]
    steepest = max((each for each in results if each[0] > _NOISE_MS), key=lambda each: each[1], default=max(results))
    return {
        f"{name}_{title}": f"{spent_ms:.0f} ms, growth {growth:.1f}, for {unit!r}"
        for title, (spent_ms, growth, unit) in (("slowest", max(results)), ("steepest", steepest))
    }


async def main(personas, folder):
    results = await worst("streaming", stream) | await worst("listening", listen)
    for persona in personas:
        repeater = Repeater(persona, memory=True, data_dir=folder)
        async with repeater.npc:
            results |= await worst(f"{persona}_line", functools.partial(repeater.converse, reply="Very well."))
            results |= await worst(f"{persona}_reply", functools.partial(repeater.converse, "Tell me more."))
    return results


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("personas", nargs="*", default=PERSONAS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data_dir:
        publish(asyncio.run(main(options.personas, data_dir)), options.json)
