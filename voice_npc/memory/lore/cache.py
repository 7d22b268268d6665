"""Keeps the embeddings of passages on disk, by model and text. Losing the file costs only time."""

import asyncio
import contextlib
import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voice_npc.memory.lore.markdown import ReportProgress
from voice_npc.providers.local.embeddings import Embedder, Vectors

_BATCH_TEXTS = 500
_SAVED_TOGETHER = 32  # so that an interrupted start keeps nearly all of its work


async def embed_cached(
    texts: Sequence[str], embedder: Embedder, file: Path, step: ReportProgress = lambda done, total: None
) -> list[Vectors]:
    vectors: list[Vectors] = []
    for start in range(0, len(texts), _BATCH_TEXTS):
        batch = texts[start : start + _BATCH_TEXTS]
        keys = [hashlib.sha256(f"{embedder.name}\n{text}".encode(errors="replace")).digest() for text in batch]
        known = await asyncio.to_thread(_exchange, file, keys, {})
        step(start + len(known), len(texts))
        missing = list({key: text for key, text in zip(keys, batch, strict=True) if key not in known}.items())
        for first in range(0, len(missing), _SAVED_TOGETHER):
            some = dict(missing[first : first + _SAVED_TOGETHER])
            fresh = dict(zip(some, map(bytes, await embedder.embed(list(some.values()))), strict=True))
            await asyncio.to_thread(_exchange, file, [], fresh)
            known |= fresh
            step(start + len(known), len(texts))
        vectors += [np.frombuffer(known[key], np.float32) for key in keys]
    return vectors


def _exchange(file: Path, wanted: list[bytes], fresh: dict[bytes, bytes]) -> dict[bytes, bytes]:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(file, timeout=1)) as cache, cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", fresh.items())
            return dict(cache.execute(f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(wanted))})", wanted))
    except (sqlite3.Error, OSError):
        return {}
