"""The daily caps on paid use. The count is a file, so that restarts and other processes do not reset it."""

import asyncio
import datetime

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from voice_npc.errors import ProviderError
from voice_npc.settings import Settings


class _Spent(BaseModel):
    version: int = 1
    day: datetime.date
    requests: int = 0
    audio_s: float = 0


def _today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._max_requests = settings.voice_npc_daily_requests
        self._max_minutes = settings.voice_npc_daily_audio_minutes
        self._path = settings.voice_npc_data_dir / "usage.json"

    async def spend(self, requests: int = 0, audio_s: float = 0) -> None:
        """Raises if a cap has been reached. Audio is counted as it goes, so the last few seconds may pass the cap."""
        if self._max_requests is None and self._max_minutes is None:
            return
        try:
            await asyncio.to_thread(self._spend, requests, audio_s)
        except (OSError, ValidationError) as error:  # a cap that cannot be counted must not become no cap
            cause = "it is damaged; delete it" if isinstance(error, ValidationError) else error
            raise ProviderError(f"Cannot count paid use in {self._path}: {cause}.", lasting=True) from None

    def _spend(self, requests: int, audio_s: float) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock"), timeout=1):
            spent = _Spent.model_validate_json(self._path.read_bytes()) if self._path.exists() else None
            if spent is None or spent.day != _today():
                spent = _Spent(day=_today())
            if requests and self._max_requests is not None and spent.requests + requests > self._max_requests:
                raise _reached(f"{self._max_requests} paid requests", "VOICE_NPC_DAILY_REQUESTS")
            if audio_s and self._max_minutes is not None and spent.audio_s >= 60 * self._max_minutes:
                raise _reached(f"{self._max_minutes:g} minutes of paid audio", "VOICE_NPC_DAILY_AUDIO_MINUTES")
            spent.requests += requests
            spent.audio_s += audio_s
            staged = self._path.with_suffix(".new")
            staged.write_text(spent.model_dump_json())
            staged.replace(self._path)


def _reached(cap: str, variable: str) -> ProviderError:
    return ProviderError(f"The daily cap of {cap} ({variable}) is reached. It resets at midnight UTC.", lasting=True)
