"""Transcripts that come after their turn, from a model that hears the audio itself.

Such a turn is reported as a marker, and `Transcripts` puts the words in its place afterwards.
"""

import asyncio
import re

LATE_TRANSCRIPT_S = 5.0
UNKNOWN_WORDS = "(not transcribed)"
_MARKER = re.compile("\ufffc(\\w+)")
_MAX_ITEMS = 64


class Transcripts:
    """Outlives the sockets, as a marker may."""

    def __init__(self) -> None:
        self._texts: dict[str, asyncio.Future[str]] = {}
        self._count = 0

    def expect(self) -> tuple[str, "asyncio.Future[str]"]:
        self._count += 1
        self._texts.pop(f"m{self._count - _MAX_ITEMS}", None)
        text = self._texts[f"m{self._count}"] = asyncio.get_running_loop().create_future()
        return f"\ufffcm{self._count}", text

    def is_pending(self, text: str) -> bool:
        return bool(self._pending(text))

    def fill_in(self, text: str) -> str:
        def words(marker: re.Match[str]) -> str:
            known = self._texts.get(marker[1])
            return known.result() if known and known.done() else UNKNOWN_WORDS

        return _MARKER.sub(words, text).strip()

    async def wait_for(self, text: str) -> None:
        if pending := self._pending(text):
            await asyncio.wait(pending, timeout=LATE_TRANSCRIPT_S)

    def _pending(self, text: str) -> list["asyncio.Future[str]"]:
        return [self._texts[key] for key in _MARKER.findall(text) if key in self._texts and not self._texts[key].done()]
