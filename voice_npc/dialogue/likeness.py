"""How alike in meaning a visitor's line is to example lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from voice_npc.language import claims, wording
from voice_npc.providers.local.embeddings import Embedder, Vectors

_MAX_SETS = 32


class Closest(NamedTuple):
    score: float
    part: str
    example: str

    @property
    def is_opposed(self) -> bool:
        """One denies and the other does not, which embeddings overlook. But "Isn't it?" asks what "Is it?" does."""
        return claims.denies(self.part) != claims.denies(self.example) and not wording.asks(self.part)


class Examples:
    """Examples are the same on every turn, so their vectors are kept."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self._vectors = embedder, LRUCache[tuple[str, ...], Vectors](_MAX_SETS)

    async def likeness(self, parts: Sequence[str], examples: Sequence[str]) -> list[float]:
        """For each example, its cosine with the closest of the parts."""
        return list(map(float, (await self._cosines(parts, examples)).max(1)))

    async def closest(self, parts: Sequence[str], groups: Sequence[Sequence[str]]) -> list[Closest]:
        """For each group of examples, none of which may be empty."""
        cosines, found = await self._cosines(parts, [example for group in groups for example in group]), []
        for group in groups:
            own, cosines = cosines[: len(group)], cosines[len(group) :]
            example, part = divmod(int(own.argmax()), len(parts))
            found.append(Closest(float(own.max()), parts[part], group[example]))
        return found

    async def _cosines(self, parts: Sequence[str], examples: Sequence[str]) -> Vectors:
        if (vectors := self._vectors.get(key := (self._embedder.name, *examples))) is None:
            vectors = self._vectors[key] = await self._embedder.embed_cached(examples)
        cosines: Vectors = np.einsum("nd,td->nt", vectors, await self._embedder.embed_cached(parts))
        return cosines
