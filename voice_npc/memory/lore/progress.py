"""Tells how far a slow load has come, and lets another thread stop it."""

import logging
import time

REPORT_EVERY_S = 5.0


class Stopped(Exception):
    """Ends the work of a thread that nobody waits for any more."""


class Progress:
    """A load that is over within `REPORT_EVERY_S` says nothing."""

    def __init__(self) -> None:
        self._reported_at = time.monotonic()
        self._stopped = False

    def at(self, stage: str, done: int, total: int) -> None:
        if self._stopped:
            raise Stopped
        if (now := time.monotonic()) - self._reported_at >= REPORT_EVERY_S:
            self._reported_at = now
            # A warning, since that is the lowest level that shows where nobody has set up logging.
            logging.getLogger("voice_npc").warning("Lore: %s, %d%%.", stage, 100 * done // max(total, 1))

    def stop(self) -> None:
        self._stopped = True
