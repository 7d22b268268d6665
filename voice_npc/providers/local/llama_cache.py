"""Knows which tokens llama.cpp has already evaluated, for each conversation.

On a CPU a reply's delay is mostly uncached prompt. The model has one working context. When another conversation
needs it, it is put aside as a snapshot and brought back later, which takes about as long as two tokens.

A hybrid or recurrent model cannot rewind: its state serves only a prompt that goes on from all of it. Its snapshot is
therefore taken before the visitor's last message, which is where the next prompt is likeliest to differ.
"""

import itertools
import math
from dataclasses import dataclass

from cachetools import FIFOCache

from voice_npc.errors import ProviderError
from voice_npc.providers.local.llama_server import LlamaServer
from voice_npc.providers.local.prefixes import MIN_SHIFTED_TOKENS, common_length, reusable_length

MAX_SNAPSHOT_BYTES = 1 << 30


@dataclass(frozen=True)
class _Snapshot:
    file: str
    tokens: list[int]
    size_bytes: int


class PromptCache:
    def __init__(self, server: LlamaServer) -> None:
        self.held: list[int] = []
        self._server = server
        self._thread: str | None = None
        # `_evict` bounds it, and not before the wanted snapshot has been restored.
        self._snapshots = FIFOCache[str, _Snapshot](math.inf, getsizeof=lambda snapshot: snapshot.size_bytes)
        self._files = (f"{number}.bin" for number in itertools.count())
        # The server does not say what a model can do, and would shift a hybrid one into a wrong state.
        run = list(range(100, 101 + MIN_SHIFTED_TOKENS))
        self._tokens_evaluated([50, 51, 52, *run, 60, 61], 0)
        self.can_rewind = self._tokens_evaluated([50, 51, 52, *run], 0) == 1
        self.can_shift = self.can_rewind and self._tokens_evaluated([50, *run, 70], MIN_SHIFTED_TOKENS) == 1

    def select(self, thread: str, wanted: list[int]) -> int:
        """Brings in the most useful context, and says how many leading tokens of `wanted` it covers."""
        if not self.can_rewind:
            return self._select_prefix(wanted)
        reusable = reusable_length if self.can_shift else common_length
        if thread == self._thread:
            return reusable(self.held, wanted)
        if self._thread is not None:
            self.save(self._thread)
        self._thread = thread
        # A newcomer borrows the persona's prefix from any other conversation, but nothing past the common part.
        best = self._snapshots.get(thread) or max(
            self._snapshots.values(), key=lambda snapshot: common_length(snapshot.tokens, wanted), default=None
        )
        own = thread in self._snapshots
        if best and (own or common_length(best.tokens, wanted) > common_length(self.held, wanted)):
            self._restore(best)
        self._evict()
        if not own:
            self.held = self.held[: common_length(self.held, wanted)]
        return reusable(self.held, wanted)

    def _select_prefix(self, wanted: list[int]) -> int:
        self._evict()
        if wanted[: len(self.held)] != self.held:
            self.held = []
        usable = [each for each in self._snapshots.values() if wanted[: len(each.tokens)] == each.tokens]
        if (best := max(usable, key=lambda each: len(each.tokens), default=None)) and best.tokens > self.held:
            self._restore(best)
        return len(self.held)

    def _tokens_evaluated(self, tokens: list[int], shift: int) -> int:
        answer = self._server.call("/completion", prompt=tokens, n_predict=1, n_cache_reuse=shift)
        return int(answer["timings"]["prompt_n"])

    def save(self, thread: str) -> None:
        old = self._snapshots.pop(thread, None)
        if old and old.tokens == self.held:
            self._snapshots[thread] = old
            return
        file = old.file if old else next(self._files)
        try:
            size_bytes = self._server.call("/slots/0?action=save", filename=file)["n_written"]
            self._snapshots[thread] = _Snapshot(file, self.held, size_bytes)
        except ProviderError:  # a full disk costs time later, not this reply
            (self._server.snapshots / file).unlink(missing_ok=True)

    def _restore(self, snapshot: _Snapshot) -> None:
        try:
            self._server.call("/slots/0?action=restore", filename=snapshot.file)
            self.held = snapshot.tokens
        except ProviderError:  # the system cleaned its temporary files
            self.held = []

    def _evict(self) -> None:
        while self._snapshots.currsize > MAX_SNAPSHOT_BYTES:
            _, oldest = self._snapshots.popitem()
            (self._server.snapshots / oldest.file).unlink(missing_ok=True)
