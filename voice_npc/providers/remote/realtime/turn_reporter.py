"""Turns the server's detector and transcripts into turn reports. A reply need not wait for a late transcript."""

import asyncio
import contextlib
from collections import deque
from dataclasses import dataclass

from cachetools import FIFOCache

from voice_npc.providers.protocols import Started, TurnEnded, TurnReport
from voice_npc.providers.remote.realtime import Event
from voice_npc.providers.transcripts import UNKNOWN_WORDS, Transcripts

_GRACE_S = 0.3
# A short sound may be a cough or "mm-hm", which only its transcript can tell.
_SHORT_SOUND_MS, _SHORT_SOUND_GRACE_S = 1200, 1.5
_MAX_ITEMS = 64


@dataclass
class _Item:
    marker: str
    text: "asyncio.Future[str]"
    start_ms: float = 0
    report_by: float | None = None
    committed: bool = False
    reported: bool = False
    reported_as: str = ""


class TurnReporter:
    """For one socket."""

    def __init__(self, transcripts: Transcripts) -> None:
        self.unanswered: deque[str] = deque(maxlen=_MAX_ITEMS)
        """The parts reported since the last reply, whose audio the server already holds."""
        self._transcripts = transcripts
        self._items = FIFOCache[str, _Item](_MAX_ITEMS)
        self._ready: deque[TurnReport | None] = deque(maxlen=_MAX_ITEMS)
        self._changed = asyncio.Event()
        self._closed = False

    def take(self, event: Event) -> None:
        kind, now = event["type"].rpartition(".")[2], asyncio.get_running_loop().time()
        if kind not in ("speech_started", "speech_stopped", "committed", "completed", "failed"):
            return
        if (item_id := str(event.get("item_id"))) not in self._items:
            if kind == "speech_stopped":  # the end of speech that a forced commit has already taken
                return
            if kind == "committed":
                self._rename_open_item(item_id)
        if (item := self._items.get(item_id)) is None:
            item = self._items[item_id] = _Item(*self._transcripts.expect())
            self._ready.append(Started())
        item.committed |= kind == "committed"
        if kind == "speech_started":
            item.start_ms = event.get("audio_start_ms") or 0
        elif kind in ("speech_stopped", "committed") and item.report_by is None:
            short = (event.get("audio_end_ms") or 0) - item.start_ms < _SHORT_SOUND_MS
            item.report_by = now + (_SHORT_SOUND_GRACE_S if short else _GRACE_S)
        elif kind in ("completed", "failed") and not item.text.done():
            item.text.set_result(UNKNOWN_WORDS if kind == "failed" else str(event.get("transcript") or "").strip())
        self._changed.set()

    def _rename_open_item(self, item_id: str) -> None:
        """A commit that is forced during speech may not keep the id that `speech_started` announced."""
        if self._items and not self._items[last := list(self._items)[-1]].committed:
            self._items[item_id] = self._items.pop(last)

    def take_items(self, turn: str) -> list[str]:
        """The ids of the unanswered items that make up a turn. Of two with the same words, it is the later."""
        ids = {item.reported_as: item_id for item_id, item in self._items.items()}
        taken = [ids[part] for part in dict.fromkeys(self.unanswered) if part and part in turn and part in ids]
        for item_id in taken:
            self._items[item_id].reported_as = ""
        return taken

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def next_report(self) -> TurnReport | None:
        """None once the socket has closed."""
        while not self._ready:
            waiting = [item for item in self._items.values() if not item.reported]
            due = waiting[0].report_by if waiting else None
            if waiting and (waiting[0].text.done() or (due is not None and asyncio.get_running_loop().time() >= due)):
                waiting[0].reported = True
                self.unanswered.append(waiting[0].text.result() if waiting[0].text.done() else waiting[0].marker)
                waiting[0].reported_as = self.unanswered[-1]
                self._ready += [TurnEnded(self.unanswered[-1]), *[Started()] * (len(waiting) > 1)]
            elif self._closed:
                return None
            else:
                self._changed.clear()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout_at(due):
                        await self._changed.wait()
        return self._ready.popleft()
