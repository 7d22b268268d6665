"""Fits the weights of the reading model's probes, and scores them by cross-validation.

The examples are the tuning scripts' cases and the files beside this one. A character's examples stay in one fold.
Reading them takes a quarter of an hour, so the model's scores are kept in `build/probes.db`.
"""

import asyncio
import shelve
from pathlib import Path

import numpy as np

from benchmarks.probes import examples
from voice_npc.dialogue import probes
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.local.reader import LARGE_READER, Reader
from voice_npc.settings import load_settings

PENALTY, FOLDS, STEPS = 40, 8, 12
CACHE = Path(__file__).parents[2] / "build" / "probes.db"


def fitted(scores, labels):
    """Logistic regression by Newton's method. The last weight is the bias."""
    mean = scores.mean(axis=0)
    features, weights = np.c_[scores - mean, np.ones(len(scores))], np.zeros(len(mean) + 1)
    penalty = np.r_[np.full(len(mean), PENALTY), 0]
    for _ in range(STEPS):
        odds = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * (odds * (1 - odds))) @ features + np.diag(penalty)
        weights -= np.linalg.solve(curvature, features.T @ (odds - labels) + penalty * weights)
    weights[-1] -= mean @ weights[:-1]
    return weights.astype(np.float32)


def held_out_odds(scores, labels, groups):
    folds, odds = np.unique(groups, return_inverse=True)[1] % FOLDS, np.zeros(len(labels))
    for fold in range(FOLDS):
        weights = fitted(scores[folds != fold], labels[folds != fold])
        odds[folds == fold] = scores[folds == fold] @ weights[:-1] + weights[-1]
    return odds


async def read(reader, prompt, cache):
    if prompt not in cache:
        cache[prompt] = await reader.impression(prompt), await reader.says_yes(prompt)
    return cache[prompt]


async def main():
    embedder, reader, weights = Embedder(load_settings(None)), Reader(load_settings(None), LARGE_READER), {}
    await reader.open()
    sets = {
        probes.ANSWERS: [each async for each in examples.answers(embedder)],
        probes.WANTS: [each async for each in examples.wishes(embedder)],
        probes.REFUSES: list(examples.refusals()),
        **{each: list(examples.lines_for(each, "concerns.toml")) for each in (probes.WANTS_HUMAN, probes.ASKS_NATURE)},
        probes.SEEKS_WORK: list(examples.lines_for(probes.SEEKS_WORK, "seeks_work.toml")),
    }
    CACHE.parent.mkdir(exist_ok=True)
    with shelve.open(str(CACHE)) as cache:
        for probe, cases in sets.items():
            readings = [await read(reader, probe.prompt.format(*each.texts), cache) for each in cases]
            scores, own = map(np.array, zip(*readings, strict=True))
            labels = np.array([each.is_yes for each in cases])
            errors = np.sum((held_out_odds(scores, labels, [each.group for each in cases]) > 0) != labels)
            fewest = min(np.sum((own > threshold) != labels) for threshold in own)
            print(
                f"{probe.name}: {errors} errors in {len(cases)}. Yes against no makes {fewest} at its best threshold."
            )
            weights[probe.name] = fitted(scores, labels)
    np.savez(probes.WEIGHTS, **weights)
    await reader.close()
    await embedder.close()


if __name__ == "__main__":
    asyncio.run(main())
