"""How well forbidden topics are told from a character's own business, by the default model's reading model."""

import asyncio
import tomllib
from collections import Counter
from pathlib import Path

from benchmarks.report import arguments, progress, publish
from voice_npc.dialogue.forbidden import is_forbidden
from voice_npc.dialogue.likeness import Examples
from voice_npc.personas.persona import Persona
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.local.reader import LARGE_READER, Reader
from voice_npc.settings import load_settings


async def measure(characters):
    embedder, reader = Embedder(load_settings(None)), Reader(load_settings(None), LARGE_READER)
    await reader.open()
    likeness, deflected, played = Examples(embedder).likeness, Counter(), Counter()
    for each in characters:
        persona = Persona(name="Kim", description=each["description"], forbidden_topics=each["topics"])
        for kind in ("forbidden", "allowed"):
            for line in each[kind]:
                found = await is_forbidden(line, persona, likeness, None, reader)
                deflected[kind] += found
                played[kind] += 1
                if found != (kind == "forbidden"):
                    progress(f"{kind}: {line}")
    await reader.close()
    await embedder.close()
    return {f"{kind} lines deflected": f"{deflected[kind]} of {count}" for kind, count in played.items()}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--set", default="held_out", choices=("held_out", "tuning"))
    options = parser.parse_args()
    table = tomllib.loads(Path(__file__).with_name(f"{options.set}.toml").read_text("utf-8"))
    publish(asyncio.run(measure(table["characters"])), options.json)
