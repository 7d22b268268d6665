"""Deepgram's recognisers: Flux on v2, which judges turns itself, and Nova on v1, which only reports pauses."""

import contextlib
import dataclasses
import functools
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from websockets.exceptions import ConnectionClosed

from voice_npc.audio import RECOGNITION_RATE_HZ
from voice_npc.language import languages
from voice_npc.providers import defaults
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import MaybeEnded, Partial, Recognition, Resumed, Started, TurnEnded, TurnReport
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.deepgram.connection import deepgram_api, deepgram_service, deepgram_socket, field
from voice_npc.providers.remote.service import Service
from voice_npc.providers.remote.streamed import StreamedRecognition, StreamSource
from voice_npc.settings import Settings

_EAGER_THRESHOLD = 0.5
_NOVA_OPTIONS = {"interim_results": "true", "punctuate": "true", "endpointing": 300, "utterance_end_ms": 1000}
_NOVA_STALLED_AFTER_S = 2.0


def create(model: str, context: Context) -> list["DeepgramRecogniser"]:
    return [DeepgramRecogniser(model, context.settings)]


class _Flux:
    def __init__(self) -> None:
        self._turn, self._text = 0, ""

    def read(self, message: Any) -> TurnReport | None:
        index, text = field(message, "turn_index"), (field(message, "transcript") or "").strip()
        if field(message, "type") != "TurnInfo" or not isinstance(index, int) or index < self._turn:
            return None  # unknown, or late word of a turn that is over
        changed, self._turn, self._text = text != self._text, index, text
        match field(message, "event"):
            case "StartOfTurn":
                return Partial(text) if text else Started()
            case "Update" if text and changed:
                return Partial(text)
            case "EagerEndOfTurn":
                return MaybeEnded(text, await_end=True)
            case "TurnResumed":
                return Resumed()
            case "EndOfTurn":
                self._turn, self._text = index + 1, ""
                return TurnEnded(text)
        return None


class _Nova:
    def __init__(self) -> None:
        self._settled = self._text = ""

    def read(self, message: Any) -> TurnReport | None:
        kind, before = field(message, "type"), self._text
        if kind == "Results":
            best = (field(field(message, "channel"), "alternatives") or [None])[0]
            self._text = f"{self._settled} {field(best, 'transcript') or ''}".strip()
            self._settled = self._text if field(message, "is_final") else self._settled
        paused = field(message, "speech_final") or (kind == "UtteranceEnd" and self._text == self._settled)
        if field(message, "from_finalize") or (paused and (self._text or before)):
            text, self._settled, self._text = self._text, "", ""
            return TurnEnded(text)
        return Partial(self._text) if self._text != before else None


class _Stream:
    def __init__(self, socket: Any, service: Service, *, flux: bool) -> None:
        self._socket, self._service, self._flux = socket, service, flux

    async def send(self, pcm: bytes) -> None:
        with contextlib.suppress(ConnectionClosed):  # `reports` finds out why
            await self._socket.send_media(pcm)

    async def force_end(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            await (self._socket.send_force_end_turn() if self._flux else self._socket.send_finalize())

    async def reports(self) -> AsyncIterator[TurnReport | None]:
        reader = _Flux() if self._flux else _Nova()
        with contextlib.suppress(ConnectionClosed):
            async for message in self._socket:
                if field(message, "type") == "Error":
                    raise self._service.failed(f"{field(message, 'code') or ''} {field(message, 'description')}")
                yield reader.read(message)


class DeepgramRecogniser:
    def __init__(self, model: str, settings: Settings) -> None:
        model = model or settings.deepgram_model_default or defaults.DEEPGRAM_LISTEN
        self._settings, self._flux = settings, model.startswith("flux")
        self.service = deepgram_service(settings.deepgram_api_endpoint, "DEEPGRAM_API_ENDPOINT", model, settings)
        right, wrong = ("/v2/", "/v1/") if self._flux else ("/v1/", "/v2/")
        if f"{wrong}listen" in (settings.deepgram_api_endpoint or ""):
            defaults.warn_once(
                f"DEEPGRAM_API_ENDPOINT names {wrong}listen, which does not serve {model}; using {right}listen."
            )
        asked_for = settings.deepgram_encoding_default, settings.deepgram_sample_rate_default
        if asked_for != ("linear16", RECOGNITION_RATE_HZ):
            defaults.warn_once(
                "Deepgram is sent linear16 at 16000 Hz, whatever DEEPGRAM_ENCODING_DEFAULT and "
                "DEEPGRAM_SAMPLE_RATE_DEFAULT say. Remove them to silence this."
            )

    async def open(self) -> None:
        self._api = await deepgram_api(
            self.service, lambda client: client.listen.v2 if self._flux else client.listen.v1
        )

    async def close(self) -> None:
        """Each recognition closes its own stream."""

    async def check(self) -> None:
        async with self._connect(()):
            pass

    def listen(self, report: Callable[[TurnReport], None], names: Sequence[str]) -> Recognition:
        stalled_after_s = (
            self._settings.deepgram_eot_timeout_ms_default / 1000 + 1 if self._flux else _NOVA_STALLED_AFTER_S
        )
        connect = functools.partial(self._connect, names)
        source = StreamSource(self.service, Budget(self._settings), RECOGNITION_RATE_HZ, stalled_after_s, connect)
        return StreamedRecognition(source, report)

    @contextlib.asynccontextmanager
    async def _connect(self, names: Sequence[str]) -> AsyncIterator[_Stream]:
        flux_options = {
            "eot_threshold": self._settings.deepgram_eot_threshold_default,
            "eager_eot_threshold": _EAGER_THRESHOLD,
            "eot_timeout_ms": self._settings.deepgram_eot_timeout_ms_default,
        }
        options: dict[str, Any] = {
            "sample_rate": RECOGNITION_RATE_HZ,
            **(flux_options if self._flux else _NOVA_OPTIONS),
        }
        service, language = self.service, languages.current()
        if not language.is_english:
            options["language_hint" if self._flux else "language"] = language.code
            if service.model == defaults.DEEPGRAM_LISTEN:
                service = dataclasses.replace(service, model=defaults.DEEPGRAM_LISTEN_MULTILINGUAL)
        if names:  # models before Nova-3 have the older parameter
            options["keyterm" if self._flux or self.service.model.startswith("nova-3") else "keywords"] = list(names)
        async with deepgram_socket(self._api, service, **options) as socket:
            yield _Stream(socket, service, flux=self._flux)
