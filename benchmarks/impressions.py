"""Has the reading models read the classifiers' examples, and keeps their impressions. Run it when those change.

Only new examples are read, so delete a model's file first if the model has changed.
"""

import asyncio

import numpy as np

from voice_npc.dialogue import impressions
from voice_npc.personas.coaching.brief import ready_briefs
from voice_npc.providers.local.catalog import LARGE_READER, READER
from voice_npc.providers.local.reader import Reader
from voice_npc.settings import load_settings
from voice_npc.sight.commands import verbs


def shipped_examples():
    moves = [move for brief in ready_briefs().values() for move in brief.rubric.values()]
    return {
        LARGE_READER: {impressions.ATTITUDE: moves},
        READER: {impressions.WISH: verbs().labels},
    }


async def main():
    for recipe, aspects in shipped_examples().items():
        await (reader := Reader(load_settings(None), recipe)).open()
        keys, steps = [], []
        for aspect, classes in aspects.items():
            texts = sorted({example for each in classes for example in each.examples})
            keys += map(aspect.key_of, texts)
            steps += list(np.round(await impressions.Impressions(reader, aspect).of(texts) / impressions.STEP))
        await reader.close()
        file = impressions.FOLDER / f"{recipe.name}.npz"
        np.savez_compressed(file, keys=keys, steps=np.clip(steps, -127, 127).astype(np.int8))
        print(f"{recipe.name}: {len(keys)} examples.")


if __name__ == "__main__":
    asyncio.run(main())
