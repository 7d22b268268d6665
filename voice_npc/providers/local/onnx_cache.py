"""Keeps what an ONNX chat model has already read, for each conversation.

On a CPU a reply's delay is mostly uncached prompt. Recent conversations stay in memory, and older ones wait in
temporary files. Prompts that hold nothing of a visitor's are also kept beside the model, for the next run.
"""

import contextlib
import hashlib
import json
import os
import tempfile
from collections import OrderedDict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from voice_npc.providers.local.prefixes import common_length, reusable_runs
from voice_npc.providers.local.stepping import CONTEXT_TOKENS
from voice_npc.providers.local.transformer import Floats, Transformer

MAX_MEMORY_BYTES = 576 << 20  # on the default model, a conversation and the question that is asked about its lines
MAX_FOLDER_BYTES = 2 << 30
_SPARE_TOKENS = 64
_WORTH_COPYING_TOKENS = 8


@dataclass
class Context:
    tokens: list[int]
    cache: Floats
    states: dict[int, Floats] = field(default_factory=dict)
    """The model's state after so many tokens, for those that it read last."""

    def grow(self, tokens: int) -> None:
        """In place, since a copy would double the largest array in the process. No view of the cache may be alive."""
        *outer, before, channels = self.cache.shape
        self.cache.resize((*outer, tokens, channels), refcheck=False)
        rows, held = self.cache.reshape(-1, channels), len(self.tokens)
        for head in reversed(range(len(rows) // tokens)):
            rows[head * tokens :][:held] = rows[head * before :][:held]


def _with_spare(tokens: int) -> int:
    return min(tokens + _SPARE_TOKENS, CONTEXT_TOKENS)


class _Folder:
    """A file is its tokens and then their cache. Losing one costs only time, so no fault here is raised."""

    def __init__(self, path: Path) -> None:
        self._path, self.tokens = path, dict[Path, list[int]]()
        for file in path.glob("*.npy"):
            with contextlib.suppress(OSError, ValueError, EOFError):
                self.tokens[file] = np.load(file).tolist()

    def file_for(self, key: object) -> Path:
        return self._path / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}.npy"

    def save(self, file: Path, tokens: list[int], cache: Floats) -> None:
        unfinished = file.with_suffix(f".{os.getpid()}")
        try:
            self._path.mkdir(mode=0o700, exist_ok=True)
            with unfinished.open("wb") as stream:
                np.save(stream, tokens)
                for head in cache.reshape(-1, *cache.shape[-2:]):
                    stream.write(head[: len(tokens)].data)
            unfinished.replace(file)
            self.tokens[file] = list(tokens)
            self._prune()
        except OSError:
            with contextlib.suppress(OSError):
                unfinished.unlink()

    def load(self, file: Path, length: int, cache: Floats) -> bool:
        """Fills in the first `length` tokens."""
        with contextlib.suppress(OSError, ValueError, EOFError), file.open("rb") as stream:
            saved, start, whole = len(np.load(stream)), stream.tell(), True
            for number, head in enumerate(cache.reshape(-1, *cache.shape[-2:])):
                stream.seek(start + number * saved * head[0].nbytes)
                whole &= stream.readinto(head[:length].data) == head[:length].nbytes
            if whole:
                with contextlib.suppress(OSError):
                    os.utime(file)
                return True
        del self.tokens[file]
        return False

    def _prune(self) -> None:
        size_bytes = 0
        for file in sorted(self._path.iterdir(), key=lambda each: -each.stat().st_mtime):
            if (size_bytes := size_bytes + file.stat().st_size) > MAX_FOLDER_BYTES:
                self.tokens.pop(file, None)
                file.unlink()


class ContextCache:
    def __init__(self, model: Transformer, lasting: Path) -> None:
        self._model, self._live = model, OrderedDict[str, Context]()
        self.temporary = tempfile.TemporaryDirectory(prefix="voice-npc-", ignore_cleanup_errors=True)
        self._lasting, self._waiting = _Folder(lasting), _Folder(Path(self.temporary.name))

    def select(self, thread: str, wanted: list[int], room: int) -> Context:
        """The thread's context, with `room` after `wanted`. Its tokens begin `wanted`, or `wanted` begins them."""
        context = self._live.pop(thread, None) or self._reopened(thread, len(wanted) + room)
        self._live[thread] = context
        if context.cache.shape[-2] < min(len(wanted) + room, CONTEXT_TOKENS):
            context.grow(_with_spare(len(wanted) + room))
        if not context.tokens or context.tokens[: len(wanted)] != wanted[: len(context.tokens)]:
            self._shift(context, wanted)
            self._borrow(context, wanted)
        self._evict()
        return context

    def keep(self, tokens: list[int], context: Context) -> None:
        """For later runs."""
        if (file := self._lasting.file_for(tokens)) not in self._lasting.tokens:
            self._lasting.save(file, tokens, context.cache)

    def keep_odds(self, question: object, odds: dict[str, float]) -> None:
        with contextlib.suppress(OSError):
            self._lasting.file_for(question).with_suffix(".json").write_text(json.dumps(odds))

    def kept_odds(self, opening: list[int], question: object) -> dict[str, float]:
        """Nothing once the question's opening is lost, so that it is read again before a visitor has to wait for it."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            if self._lasting.file_for(opening) in self._lasting.tokens:
                return dict(json.loads(self._lasting.file_for(question).with_suffix(".json").read_bytes()))
        return {}

    def _reopened(self, thread: str, size: int) -> Context:
        tokens = self._waiting.tokens.get(file := self._waiting.file_for(thread), [])
        cache = self._model.new_cache(_with_spare(max(size, len(tokens))))
        return Context(list(tokens) if tokens and self._waiting.load(file, len(tokens), cache) else [], cache)

    def _shift(self, context: Context, wanted: list[int]) -> None:
        """What is shifted still bears the mark of what was deleted, so it is never done to another thread's cache."""
        prefix, *runs = reusable_runs(context.tokens, wanted)
        known = len(prefix)
        for run in runs:
            self._model.move(context.cache, run.start, known, len(run))
            known += len(run)
        context.tokens, context.states = wanted[:known], {}

    def _borrow(self, context: Context, wanted: list[int]) -> None:
        """Takes a longer prefix, such as the persona's, from another conversation or from a file."""
        other = max(self._live.values(), key=lambda each: common_length(each.tokens, wanted))
        if (length := common_length(other.tokens, wanted)) > len(context.tokens) + _WORTH_COPYING_TOKENS:
            context.cache[..., :length, :], context.tokens = other.cache[..., :length, :], wanted[:length]
        for folder in (self._lasting, self._waiting):
            shared = ((common_length(tokens, wanted), file) for file, tokens in folder.tokens.items())
            length, file = max(shared, default=(0, Path()))
            if length > len(context.tokens) + _WORTH_COPYING_TOKENS:
                context.tokens = wanted[:length] if folder.load(file, length, context.cache) else []

    def _evict(self) -> None:
        while len(self._live) > 1 and sum(each.cache.nbytes for each in self._live.values()) > MAX_MEMORY_BYTES:
            thread, context = self._live.popitem(last=False)
            if context.tokens and self._waiting.tokens.get(file := self._waiting.file_for(thread)) != context.tokens:
                self._waiting.save(file, context.tokens, context.cache)
