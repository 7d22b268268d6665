"""How sentences come across to a reading model, for a classifier that must tell a taunt from sympathy.

The coach's examples would take minutes to read, so theirs are shipped. `python -m benchmarks.coach.read` makes them.
"""

import asyncio
import functools
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voice_npc.providers.local.embeddings import Vectors
from voice_npc.providers.local.reader import Reader

FOLDER = Path(__file__).parent
STEP = 0.25  # of a shipped score, which is kept in one byte


def key_of(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


@functools.cache
def shipped(model: str) -> dict[int, Vectors]:
    if not (file := FOLDER / f"{model}.npz").exists():
        return {}
    with np.load(file) as arrays:
        return dict(zip(arrays["keys"].tolist(), arrays["steps"] * np.float32(STEP), strict=True))


@dataclass(frozen=True)
class Impressions:
    reader: Reader
    is_live: Callable[[], bool]

    @property
    def name(self) -> str:
        return self.reader.recipe.name

    async def of(self, texts: Sequence[str]) -> Vectors:
        known = await asyncio.to_thread(shipped, self.name)
        return np.array([await self._read(text, known) for text in texts])

    async def _read(self, text: str, known: dict[int, Vectors]) -> Vectors:
        key = key_of(text)
        return known[key] if key in known else await self.reader.impression(text, is_live=self.is_live())
