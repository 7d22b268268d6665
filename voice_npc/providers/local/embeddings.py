"""Sentence embeddings. One takes milliseconds, so they need no place in the scheduler."""

import asyncio
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from voice_npc.language import languages
from voice_npc.providers.local.catalog import LARGE_EMBEDDINGS, MULTILINGUAL_EMBEDDINGS, Recipe, embedding_recipe
from voice_npc.providers.local.onnx import open_session
from voice_npc.providers.local.shared import Lease
from voice_npc.providers.local.store import ensure
from voice_npc.settings import Settings

Vectors = NDArray[np.float32]

MAX_TOKENS = 256
_BATCH_TEXTS = 16  # a cancelled caller waits for at most this many
# By model and text, for the whole process: many NPCs compare lines with the same examples.
_CACHED, _CACHING = LRUCache[tuple[str, str], Vectors](8192), threading.Lock()


class _Encoder:
    def __init__(self, model: Path) -> None:
        self._model = model

    def load(self) -> None:
        from tokenizers import Tokenizer

        self._session = open_session(self._model, threads=2)
        self._tokenizer = Tokenizer.from_file(str(self._model.with_name("tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def unload(self) -> None:
        """The memory goes with the last reference."""

    def encode(self, text: str) -> Vectors:
        # One at a time: in a batch, a quantised model's vector would depend on the other texts.
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        mean: Vectors = self._session.run(None, wanted)[0][0].mean(axis=0)
        return mean / np.float32(np.linalg.norm(mean))


class Embedder:
    """Loaded on first use. Vectors have unit length. The large model is slower, and better at paraphrases.

    Outside English, one multilingual model serves for both, unless the user has chosen one.
    """

    def __init__(self, settings: Settings, *, large: bool = False) -> None:
        self._english = LARGE_EMBEDDINGS if large else embedding_recipe(settings.voice_npc_embeddings)
        self._other = self._english if settings.voice_npc_embeddings and not large else MULTILINGUAL_EMBEDDINGS
        self.models_dir = settings.voice_npc_models_dir
        self._leases: dict[Recipe, Lease[_Encoder]] = {}
        self._opening = asyncio.Lock()

    @property
    def source(self) -> Recipe:
        return self._english if languages.current().is_english else self._other

    @property
    def name(self) -> str:
        return self.source.name

    async def open(self) -> None:
        async with self._opening:
            if (source := self.source) not in self._leases:
                folder, lease = await ensure(source, self.models_dir), Lease[_Encoder]()
                model = folder / Path(source.files[-1]).with_suffix(".onnx").name
                await lease.acquire(folder, lambda: _Encoder(model))
                self._leases[source] = lease

    async def close(self) -> None:
        while self._leases:
            await self._leases.popitem()[1].release()

    async def embed(self, texts: Sequence[str]) -> Vectors:
        while self.source not in self._leases:  # the language may change while a model loads
            await self.open()
        model, rows = self._leases[self.source].model, list[Vectors]()
        for start in range(0, len(texts), _BATCH_TEXTS):
            rows += await asyncio.to_thread(list, map(model.encode, texts[start : start + _BATCH_TEXTS]))
        return np.array(rows, np.float32)

    async def embed_cached(self, texts: Sequence[str]) -> Vectors:
        """For texts that come again, as a line does that several stages read."""
        name = self.name
        with _CACHING:
            known = {text: _CACHED[name, text] for text in texts if (name, text) in _CACHED}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            with languages.speaking(languages.current().code):
                known |= dict(zip(new, await self.embed(new), strict=True))
            with _CACHING:
                _CACHED.update({(name, text): known[text].copy() for text in new})
        return np.array([known[text] for text in texts], np.float32)

    async def likeness(self, texts: Sequence[str], names: Sequence[str]) -> list[float]:
        """For each name, its cosine with the closest of the texts."""
        vectors = await self.embed([*texts, *names])
        closest = np.einsum("nd,td->nt", vectors[len(texts) :], vectors[: len(texts)]).max(axis=1, initial=0)
        return list(map(float, closest))


def embedders(settings: Settings) -> tuple[Embedder, Embedder | None]:
    """The small one and the large one. A model that the user has chosen works alone."""
    return Embedder(settings), None if settings.voice_npc_embeddings else Embedder(settings, large=True)
