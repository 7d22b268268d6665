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
    for recipe, aspect, classes in (
        (LARGE_READER, impressions.ATTITUDE, moves),
        (READER, impressions.WISH, verbs().labels),
    ):
        yield recipe, aspect, sorted({example for each in classes for example in each.examples})


async def main():
    for recipe, aspect, texts in shipped_examples():
        await (reader := Reader(load_settings(None), recipe)).open()
        steps = np.round(await impressions.Impressions(reader, aspect).of(texts) / impressions.STEP)
        await reader.close()
        keys, file = list(map(aspect.key_of, texts)), impressions.FOLDER / f"{recipe.name}.npz"
        np.savez_compressed(file, keys=keys, steps=steps.clip(-127, 127).astype(np.int8))
        print(f"{recipe.name}: {len(texts)} examples.")


if __name__ == "__main__":
    asyncio.run(main())
