"""Bursts of players who all speak at once, through a real Redis, the bridge and the memory store.

With the stand-in model, which answers at once with the player's own word, all the time is the bridge's. Each burst is
of players whom the character has never met. With --llm, bursts of up to 10 run on that model, with no deadline.
"""

import asyncio
import re
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.report import arguments, progress, publish
from tests.support.bridge import bridged, request
from tests.support.redis_server import redis_server
from tests.support.stand_ins import ScriptedModel

LINES = ("Any ale left?", "Who runs this town?", "Is the road north safe?", "Show me your wares.", "How is business?")


def stand_in(prompt):
    return "none" if prompt.choices else re.findall(r"\w+", prompt.messages[-1].content)[-1]


async def burst(game, size, name, real):
    lines = [LINES[number % len(LINES)] if real else f"Say word{number}" for number in range(size)]
    sent = [request(line, player=f"{name}{number}", nearby=["Wine Cup"]) for number, line in enumerate(lines)]
    waiting, times, crossed, began = {each["id"]: each["message"] for each in sent}, [], 0, time.perf_counter()
    await game.send(*sent)
    for _ in sent:
        (reply,) = await game.replies()
        times.append(1000 * (time.perf_counter() - began))
        line = waiting.pop(reply["id"]) if reply["speech"] else ""
        crossed += not real and not line.endswith(f" {reply['speech']}")
        if real:
            progress(f"{line} / {reply['speech']} ({reply['action']})")
    return {
        "median_ms": round(statistics.median(times), 1),
        "last_ms": round(times[-1], 1),
        "each_ms": round(times[-1] / size, 1),
        "lost": len(waiting),
        **({} if real else {"crossed": crossed}),
    }


async def measure(llm):
    with redis_server() as server, tempfile.TemporaryDirectory() as folder:
        # The stand-in echoes a number to show whose line it answers, which grounding would refuse.
        options = {"data_dir": Path(folder), "deadline_s": 600, "grounding": "lore" if llm else "free"}
        async with bridged(server.url, llm or ScriptedModel(stand_in), **options) as game:
            await burst(game, 1, "Warm", bool(llm))
            sizes = (1, 5, 10) if llm else (1, 5, 10, 20, 255)
            return {size: await burst(game, size, f"P{size}x", bool(llm)) for size in sizes}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--llm", help="default: the stand-in")
    options = parser.parse_args()
    publish(asyncio.run(measure(options.llm)), options.json)
