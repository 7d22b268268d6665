"""Types ten careless lines to each of ten characters, and prints the conversations.

It gives no score. Read the replies, and count those that a builder would ship.
"""

import asyncio
import tomllib
from pathlib import Path

from benchmarks.report import arguments, progress, publish
from tests.support.data import ROOT
from voice_npc import SmartNPC


def persona_of(conversation):
    return conversation.get("builtin") or ROOT / "personas" / conversation["sample"]


async def play(conversations, llm):
    transcripts = {}
    async with SmartNPC(persona_of(conversations[0]), llm=llm, memory=False) as npc:
        for conversation in conversations:
            await npc.set_persona(persona_of(conversation))
            await npc.greet()
            turns = transcripts[npc.name] = []
            for line in conversation["lines"]:
                turns.append((line, (await npc.ask(line)).text))
                progress(f"  > {line}\n  {npc.name}: {turns[-1][1]}")
    return transcripts


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--llm", default="local")
    options = parser.parse_args()
    table = tomllib.loads(Path(__file__).with_name("lines.toml").read_text("utf-8"))
    publish(asyncio.run(play(table["conversations"], options.llm)), options.json)
