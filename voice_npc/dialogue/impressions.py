"""What a reading model is inclined to say of a sentence. A classifier learns from that what embeddings leave out.

Hundreds of examples would take minutes to read, so theirs are shipped. `python -m benchmarks.impressions` makes them.
"""

import asyncio
import functools
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voice_npc.providers.local.embeddings import Vectors
from voice_npc.providers.local.reader import Reader

FOLDER = Path(__file__).parent
STEP = 0.25  # of a shipped score, which is kept in one byte


class Aspect(NamedTuple):
    prompt: str
    """The sentence takes the place of `{}`."""
    share: float
    """Of a classifier's likeness. The rest is the embeddings'."""

    def key_of(self, text: str) -> int:
        return zlib.crc32(self.prompt.format(text).encode(errors="replace"))


ATTITUDE = Aspect('"{}"\nIn one word, the attitude of the speaker is', 0.45)
WISH = Aspect('In a game, a player says to you: "{}"\nWhat does the player want you to do?', 0.3)


@functools.cache
def shipped(model: str) -> dict[int, Vectors]:
    if not (file := FOLDER / f"{model}.npz").exists():
        return {}
    with np.load(file) as arrays:
        return dict(zip(arrays["keys"].tolist(), arrays["steps"] * np.float32(STEP), strict=True))


@dataclass(frozen=True)
class Impressions:
    reader: Reader
    aspect: Aspect
    is_live: Callable[[], bool] = lambda: True

    @property
    def name(self) -> str:
        return f"{self.reader.recipe.name}: {self.aspect.prompt}"

    async def of(self, texts: Sequence[str]) -> Vectors:
        known = await asyncio.to_thread(shipped, self.reader.recipe.name)
        return np.array([await self._read(text, known) for text in texts])

    async def _read(self, text: str, known: dict[int, Vectors]) -> Vectors:
        if (key := self.aspect.key_of(text)) in known:
            return known[key]
        return await self.reader.impression(self.aspect.prompt.format(text), is_live=self.is_live())
