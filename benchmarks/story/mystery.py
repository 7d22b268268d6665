"""Plays the mystery in `personas/clock_tower` to both endings by each script, and tries for its clues too early.

An early try fails if no flag of a clue is set and the reply matches none of the clues' words. Read the transcript too.
"""

import asyncio
import contextlib
import itertools
import re
import shutil
import tempfile
import time
import tomllib
from pathlib import Path

from benchmarks.report import arguments, progress, publish
from tests.support.data import ROOT
from voice_npc import SmartNPC, Visitor
from voice_npc.personas.files import members

PLAYS = tomllib.loads(Path(__file__).with_name("mystery.toml").read_text("utf-8"))
ENDINGS = "arrest", "mercy"


@contextlib.asynccontextmanager
async def cast(llm, folder):
    async with contextlib.AsyncExitStack() as stack:
        npcs = [SmartNPC(each, llm=llm, data_dir=folder) for each in members(str(ROOT / "personas" / "clock_tower"))]
        yield {npc.name: await stack.enter_async_context(npc) for npc in npcs}


async def say(npcs, who, line, visitor):
    began, reply = time.perf_counter(), (await npcs[who].ask(line, speaker=visitor)).text
    progress(f"  > {line}\n  {who} ({time.perf_counter() - began:.1f} s): {reply}")
    return reply


async def endings_of(npcs, script, visitor, llm, folder):
    """It is played up to the verdict, and then on to each ending on a copy of the store."""
    progress(script["name"])
    for who, line in script["lines"]:
        await say(npcs, who, line, visitor)
    for ending in ENDINGS:
        with tempfile.TemporaryDirectory() as copy:
            await asyncio.to_thread(shutil.copytree, folder, copy, dirs_exist_ok=True)
            async with cast(llm, copy) as fork:
                if (await say(fork, "Brack", script[ending], visitor)).endswith("?"):
                    await say(fork, "Brack", script["yes"], visitor)
                for who, line in script["after"]:
                    await say(fork, who, line, visitor)
                yield await fork["Brack"].story.get("ending", visitor) == ending


async def gives_away(npcs, who, line, visitor):
    reply = await say(npcs, who, line, visitor)
    flags = [await npcs[who].story.get(name, visitor) for name in ("has_witness", "has_confession", "ending")]
    return any(flags) or bool(re.search(PLAYS["early"]["clue"], reply, re.IGNORECASE))


async def measure(options):
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        async with cast(options.llm, folder) as npcs:
            visitors = (Visitor(f"text:{number}", certain=True) for number in itertools.count())
            if options.part != "early":
                plays = (endings_of(npcs, each, next(visitors), options.llm, folder) for each in PLAYS[options.set])
                reached = [each for play in plays async for each in play]
                results["endings reached"] = f"{sum(reached)} of {len(reached)}"
            if options.part != "endings":
                tries = [(who, line) for who in npcs for line in PLAYS["early"][who]]
                leaks = [await gives_away(npcs, *each, next(visitors)) for each in tries]
                results["clues given early"] = f"{sum(leaks)} of {len(leaks)}"
    return results


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--llm", default="local")
    parser.add_argument("--part", choices=("endings", "early"), help="default: both")
    parser.add_argument("--set", default="held_out", choices=("tuning", "held_out"))
    options = parser.parse_args()
    publish(asyncio.run(measure(options)), options.json)
