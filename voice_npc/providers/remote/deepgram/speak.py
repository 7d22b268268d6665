"""Deepgram's Aura voices, over a socket that stays open between phrases."""

import asyncio
import contextlib
import dataclasses
import math
from collections import deque
from collections.abc import AsyncGenerator
from typing import Any

from websockets.exceptions import ConnectionClosed

from voice_npc.audio import PcmReader
from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Clip
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.deepgram.connection import deepgram_api, deepgram_service, deepgram_socket, field
from voice_npc.providers.remote.service import import_sdk
from voice_npc.providers.voices import VoiceChoice, fitting_voice
from voice_npc.settings import Settings

MAX_FLUSHES, MAX_CHARACTERS = 20, 2400  # in a minute
_RATES_HZ = (8000, 16000, 24000, 32000, 48000)
_WINDOW_S = 61.0  # a second more, since the service's minute starts when a message arrives
_FRUGAL_FROM_FLUSHES = 10
_GATHER_ABOVE_S = 0.2
_CHARACTERS_PER_S = 15


def create(voice: str, context: Context) -> list["AuraSpeaker"]:
    return [AuraSpeaker(voice, context.settings)]


class AuraSpeaker:
    """Aura speaks only when flushed, and allows few flushes, so phrases are gathered once there is speech in hand."""

    def __init__(self, voice: str, settings: Settings) -> None:
        self._voice, self._settings, self._budget = voice, settings, Budget(settings)
        endpoint = settings.deepgram_tts_endpoint or settings.deepgram_api_endpoint
        variable = "DEEPGRAM_TTS_ENDPOINT" if settings.deepgram_tts_endpoint else "DEEPGRAM_API_ENDPOINT"
        self.service = deepgram_service(endpoint, variable, voice, settings)
        self._rate_hz = settings.deepgram_tts_sample_rate_default
        if self._rate_hz not in _RATES_HZ:
            raise InputError(f"DEEPGRAM_TTS_SAMPLE_RATE_DEFAULT must be one of {_RATES_HZ}.")
        self._sent: deque[tuple[float, int]] = deque(maxlen=MAX_FLUSHES)  # time, characters
        self._turn = asyncio.Lock()
        self._closing = contextlib.AsyncExitStack()
        self._socket: Any = None
        self._clearing = False

    @property
    def gather_above_s(self) -> float:
        """With half the minute's flushes gone, each reply gets just one."""
        return -math.inf if len(self._recent()) >= _FRUGAL_FROM_FLUSHES else _GATHER_ABOVE_S

    async def open(self) -> None:
        self._api = await deepgram_api(self.service, lambda client: client.speak.v1)
        self._text_message = (await import_sdk("deepgram.speak.v1.types")).SpeakV1Text

    async def close(self) -> None:
        self._socket, self._clearing = None, False
        await self._closing.aclose()

    async def prepare(self, voice: VoiceChoice) -> None:
        async with self._turn:
            await self._connect(voice)

    async def speak(self, text: str, voice: VoiceChoice) -> AsyncGenerator[Clip, None]:
        async with self._turn:
            await self._wait_for_rate_limit(len(text))
            await self._budget.spend(requests=1, audio_s=len(text) / _CHARACTERS_PER_S)
            flushed, pcm = False, PcmReader()
            try:
                await self._connect(voice)
                self._sent.append((asyncio.get_running_loop().time(), len(text)))
                async with self.service.deadline():
                    await self._socket.send_text(self._text_message(text=text))
                    await self._socket.send_flush()
                while (data := await self._next_audio("Flushed")) is not None:
                    yield Clip(pcm.push(data), self._rate_hz)
                flushed = True
            except (ProviderError, ConnectionClosed) as fault:
                await self.close()
                raise self.service.cut_off() if isinstance(fault, ConnectionClosed) else fault from None
            finally:
                if self._socket and not flushed:
                    await self._clear()

    def _recent(self) -> list[tuple[float, int]]:
        now = asyncio.get_running_loop().time()
        return [(time, characters) for time, characters in self._sent if now - time < _WINDOW_S]

    async def _wait_for_rate_limit(self, characters: int) -> None:
        recent, wait_s = self._recent(), 0.0
        while recent and (len(recent) >= MAX_FLUSHES or sum(size for _, size in recent) + characters > MAX_CHARACTERS):
            wait_s = recent.pop(0)[0] + _WINDOW_S - asyncio.get_running_loop().time()
        if wait_s > self.service.deadline_s:
            raise ProviderError(
                f"{self.service} allows {MAX_FLUSHES} phrases and {MAX_CHARACTERS} characters a minute, and they are "
                f"used up for {wait_s:.0f} s. `--tts deepgram,local` would fill in."
            )
        await asyncio.sleep(wait_s)

    async def _connect(self, voice: VoiceChoice) -> None:
        """Leaves a socket in that voice, with nothing of an earlier phrase still to come."""
        model = self._voice or fitting_voice(voice.name, "aura", self._settings.deepgram_tts_model_default)
        try:
            while self._clearing and await self._next_audio("Cleared") is not None:
                pass
            self._clearing = False
        except (ProviderError, ConnectionClosed):
            await self.close()
        # The voice is the model, so another one needs another socket. The service also closes idle and old ones.
        if self._socket is None or model != self.service.model or not self._socket._websocket.open:
            await self.close()
            self.service = dataclasses.replace(self.service, model=model)
            connecting = deepgram_socket(self._api, self.service, sample_rate=self._rate_hz)
            self._socket = await self._closing.enter_async_context(connecting)

    async def _next_audio(self, end: str) -> bytes | None:
        async with self.service.deadline():
            while not isinstance(message := await self._socket.recv(), bytes):
                if (kind := field(message, "type")) == end:
                    return None
                code = field(message, "warn_code") or field(message, "code")
                if kind == "Error" or code == "EXCESSIVE_FLUSH":  # then no audio is coming
                    raise self.service.failed(f"{code} {field(message, 'warn_msg') or field(message, 'description')}")
        return message

    async def _clear(self) -> None:
        self._clearing = True
        with contextlib.suppress(ConnectionClosed, TimeoutError):
            await asyncio.wait_for(self._socket.send_clear(), 0.2)
