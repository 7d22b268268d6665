"""Fits the weights that tell kinds of line apart, and scores them by cross-validation."""

import asyncio
import tomllib
from pathlib import Path

import numpy as np

from voice_npc.language import languages, line_kinds
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.settings import load_settings

PENALTY, FOLDS, STEPS = 0.1, 5, 200


def constant_of(features):
    return np.flatnonzero((features == 1).all(axis=0))[0]


def fitted(features, kinds):
    """Logistic regression, by gradient descent with momentum. It needs features whose mean is small, so that is taken
    out, and put back into the weights of the one that is always 1."""
    constant = constant_of(features)
    mean = np.where(np.arange(features.shape[1]) > constant + 1, features.mean(axis=0), 0).astype(np.float32)
    features = features - mean
    wanted = np.eye(len(line_kinds.KINDS), dtype=np.float32)[kinds]
    weights = speed = np.zeros((features.shape[1], wanted.shape[1]), np.float32)
    for _ in range(STEPS):
        odds = np.exp(features @ weights)
        slope = features.T @ (odds / odds.sum(axis=1, keepdims=True) - wanted) + PENALTY * weights
        speed = 0.95 * speed - 3 * slope / len(features)
        weights = weights + speed
    weights[constant] -= mean @ weights
    return weights


def labelled(name):
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


async def described(table, embedder, code, embedded_as):
    """The lines' features, and their kinds."""
    lines = [line for kind in line_kinds.KINDS for line in table.get(kind, ())]
    with languages.speaking(embedded_as):
        vectors = await embedder.embed([line_kinds.as_heard(line) for line in lines])
    with languages.speaking(code):
        describe = line_kinds.features if embedded_as == "en" else line_kinds.multilingual_features
        features = list(map(describe, lines, vectors))
    return features, [number for number, kind in enumerate(line_kinds.KINDS) for _ in table.get(kind, ())]


def fit(file, groups):
    features, kinds = (np.concatenate(each) for each in zip(*groups, strict=True))
    guesses = np.zeros_like(kinds)
    for fold in range(FOLDS):
        held = np.arange(len(kinds)) % FOLDS == fold
        guesses[held] = (features[held] @ fitted(features[~held], kinds[~held])).argmax(axis=1)
    factual = np.isin(line_kinds.KINDS, ("question", "claim", "personal"))
    print(f"{file.name}: {len(kinds)} lines. Right kind: {np.mean(guesses == kinds):.0%}.", end=" ")
    print(f"Right as to whether a fact is at stake: {np.mean(factual[guesses] == factual[kinds]):.0%}.")
    np.save(file, fitted(features, kinds))


async def main(english, others):
    embedder = Embedder(load_settings(None).model_copy(update={"voice_npc_embeddings": None}))
    careless = labelled("careless_lines.toml")  # its slang would teach the other languages nothing
    fit(line_kinds.WEIGHTS, [await described(each, embedder, "en", "en") for each in (english, careless)])
    tables = {"en": english, **others}
    fit(line_kinds.MULTILINGUAL_WEIGHTS, [await described(tables[code], embedder, code, "es") for code in tables])
    await embedder.close()


if __name__ == "__main__":
    asyncio.run(main(labelled("lines.toml"), labelled("other_languages.toml")))
