"""Puts providers and a persona engine together as a mode, opening each provider only when it is needed."""

import asyncio
import contextlib
from dataclasses import dataclass

from voice_npc.conversation.reply import Responder
from voice_npc.conversation.responders import CascadeResponder, EchoResponder
from voice_npc.conversation.turns import Manners
from voice_npc.errors import InputError
from voice_npc.personas.engine import PersonaEngine
from voice_npc.providers import registry
from voice_npc.providers.local.vad import SileroDetector
from voice_npc.providers.protocols import LanguageModel, Provider, SpeechToText, TextToSpeech, VoiceDetector
from voice_npc.scene import Scene
from voice_npc.settings import Settings

MODES = ("cascade", "echo")


@dataclass(frozen=True)
class Mode:
    """The parts that a spoken conversation is made of."""

    detector: VoiceDetector
    stt: SpeechToText
    responder: Responder
    manners: Manners
    names: tuple[str, ...] = ()
    echo: bool = False


class Pipeline:
    def __init__(
        self,
        engine: PersonaEngine,
        settings: Settings,
        mode: str,
        stt: str | SpeechToText | None,
        llm: str | LanguageModel | None,
        tts: str | TextToSpeech | None,
    ) -> None:
        self._engine, self._mode = engine, mode.lower()
        if self._mode not in MODES:
            raise InputError(f"Unknown mode {mode!r}. Choose from: {', '.join(MODES)}.")
        self._stt = registry.speech_to_text(stt, settings)
        self._tts = registry.text_to_speech(tts, settings)
        self._llm = None if self._mode == "echo" else registry.language_model(llm, settings)
        self._opened: list[Provider] = []
        self._closing = contextlib.AsyncExitStack()

    @property
    def llm(self) -> LanguageModel:
        if self._llm is None:
            raise InputError("Echo mode repeats speech; it has no language model to answer text with.")
        return self._llm

    async def open(self) -> None:
        """Enough for text."""
        if self._llm is not None:
            await self._open(self._llm)
            await self._llm.prepare(self._engine.draft("", Scene()).prompt)

    async def spoken(self) -> Mode:
        persona = self._engine.persona
        detector = await asyncio.to_thread(SileroDetector)
        await self._open(self._stt)
        await self._open(self._tts)
        await self._tts.prepare(persona.voice)
        manners = Manners(persona.interruptible, persona.patience_s, persona.max_turn_s)
        if self._llm is None:
            return Mode(detector, self._stt, EchoResponder(self._engine, self._tts), manners, echo=True)
        responder = CascadeResponder(self._engine, self._llm, self._tts)
        return Mode(detector, self._stt, responder, manners, names=(persona.name,))

    async def close(self) -> None:
        self._opened.clear()
        await self._closing.aclose()

    async def _open(self, provider: Provider) -> None:
        if provider not in self._opened:
            await provider.open()
            self._opened.append(provider)
            self._closing.push_async_callback(provider.close)
