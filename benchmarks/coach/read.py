"""Has the large reading model read the coach's examples, and keeps its impressions. Run it when they change.

Only new examples are read, so delete the file first if the model or its prompt has changed.
"""

import asyncio

import numpy as np

from voice_npc.dialogue import impressions
from voice_npc.personas.coaching.brief import ready_briefs
from voice_npc.providers.local.catalog import LARGE_READER
from voice_npc.providers.local.reader import Reader
from voice_npc.settings import load_settings


async def main():
    moves = (move for brief in ready_briefs().values() for move in brief.rubric.values())
    texts = sorted({example for move in moves for example in move.examples})
    await (reader := Reader(load_settings(None), LARGE_READER)).open()
    steps = np.round(await impressions.Impressions(reader, lambda: True).of(texts) / impressions.STEP)
    await reader.close()
    keys, file = [impressions.key_of(text) for text in texts], impressions.FOLDER / f"{LARGE_READER.name}.npz"
    np.savez_compressed(file, keys=keys, steps=steps.clip(-127, 127).astype(np.int8))
    print(f"{len(texts)} examples.")


if __name__ == "__main__":
    asyncio.run(main())
