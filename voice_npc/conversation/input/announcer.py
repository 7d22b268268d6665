"""Emits `heard` events in order, holding one back while its transcript is still on its way."""

from collections import deque
from dataclasses import replace

from voice_npc.events import EventLog, Heard
from voice_npc.providers.transcripts import LATE_TRANSCRIPT_S, Transcripts
from voice_npc.scene import Visitor


class Announcer:
    def __init__(self, log: EventLog, transcripts: Transcripts) -> None:
        self._log, self._transcripts = log, transcripts
        self._waiting: deque[tuple[Heard, int, float]] = deque()  # bounded by the deadline

    def add(self, text: str, speaker: Visitor, addressed: bool = True) -> None:
        deadline = self._log.timeline.now() + LATE_TRANSCRIPT_S
        self._waiting.append((Heard.of(text, speaker, addressed), self._log.turn, deadline))
        self.flush()

    def flush(self, *, final: bool = False) -> None:
        while self._waiting:
            event, turn, deadline = self._waiting[0]
            if not final and self._transcripts.is_pending(event.text) and self._log.timeline.now() < deadline:
                return
            self._waiting.popleft()
            if words := self._transcripts.fill_in(event.text):
                self._log.emit(replace(event, text=words), turn)
