"""Fits the weights that tell kinds of line apart, and scores them by cross-validation."""

import asyncio
import tomllib
from pathlib import Path

import numpy as np

from voice_npc.language import line_kinds
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.settings import load_settings

PENALTY, FOLDS, STEPS = 0.1, 5, 200


def fitted(features, kinds):
    """Logistic regression, by gradient descent with momentum."""
    wanted = np.eye(len(line_kinds.KINDS), dtype=np.float32)[kinds]
    weights = speed = np.zeros((features.shape[1], wanted.shape[1]), np.float32)
    for _ in range(STEPS):
        odds = np.exp(features @ weights)
        slope = features.T @ (odds / odds.sum(axis=1, keepdims=True) - wanted) + PENALTY * weights
        speed = 0.95 * speed - 3 * slope / len(features)
        weights = weights + speed
    return weights


async def main():
    labelled = tomllib.loads(await asyncio.to_thread(Path(__file__).with_name("lines.toml").read_text, "utf-8"))
    lines = [line for kind in line_kinds.KINDS for line in labelled[kind]]
    kinds = np.array([number for number, kind in enumerate(line_kinds.KINDS) for _ in labelled[kind]])
    embedder = Embedder(load_settings(None).model_copy(update={"voice_npc_embeddings": None}))
    vectors = await embedder.embed([line_kinds.as_heard(line) for line in lines])
    await embedder.close()
    features, guesses = np.array(list(map(line_kinds.features, lines, vectors))), np.zeros_like(kinds)
    for fold in range(FOLDS):
        held = np.arange(len(lines)) % FOLDS == fold
        guesses[held] = (features[held] @ fitted(features[~held], kinds[~held])).argmax(axis=1)
    print(f"{len(lines)} lines. Right kind: {np.mean(guesses == kinds):.0%}.", end=" ")
    print(f"Right as to whether a fact is at stake: {np.mean((guesses < 2) == (kinds < 2)):.0%}.")
    np.save(line_kinds.WEIGHTS, fitted(features, kinds))


if __name__ == "__main__":
    asyncio.run(main())
