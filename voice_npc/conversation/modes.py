"""Puts providers and a persona engine together as a mode, opening each provider only when it is needed."""

import asyncio
import contextlib
import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from voice_npc.conversation.realtime import RealtimeResponder, briefing
from voice_npc.conversation.reply import Responder, SpokenReply
from voice_npc.conversation.responders import CascadeResponder, EchoResponder
from voice_npc.conversation.turns import Manners
from voice_npc.conversation.voice import Voice, whole
from voice_npc.errors import InputError, ProviderError
from voice_npc.personas.engine import PersonaEngine
from voice_npc.providers import registry
from voice_npc.providers.context import Context
from voice_npc.providers.defaults import warn_once
from voice_npc.providers.failover_listening import FailoverRecogniser
from voice_npc.providers.local.vad import SileroDetector
from voice_npc.providers.protocols import LanguageModel, Provider, SpeechToText, TextToSpeech, VoiceDetector
from voice_npc.providers.remote.realtime.hearing import Transcripts
from voice_npc.providers.remote.realtime.model import RealtimeModel
from voice_npc.scene import Scene

STAGES = {"cascade": ("stt", "llm", "tts"), "realtime": (), "echo": ("stt", "tts")}


@dataclass(frozen=True)
class Mode:
    """The parts that a spoken conversation is made of."""

    detector: VoiceDetector
    stt: SpeechToText
    responder: Responder
    apologise: Callable[[SpokenReply], Awaitable[None]]
    manners: Manners
    transcripts: Transcripts
    names: tuple[str, ...]
    echo: bool


def check_mode(mode: str) -> str:
    if mode.lower() not in STAGES:
        raise InputError(f"Unknown mode {mode!r}. Choose from: {', '.join(STAGES)}.")
    return mode.lower()


class Pipeline:
    """`choices` has, for each stage, `PROVIDER[:MODEL]`, a provider object, or None for the settings' choice."""

    def __init__(self, engine: PersonaEngine, context: Context, mode: str, choices: dict[str, Any]) -> None:
        self._engine, self._context, self._mode = engine, context, check_mode(mode)
        chosen = {stage: choices[stage] or context.settings.choice(stage) for stage in STAGES[self._mode]}
        self._stages: dict[str, Any] = {
            stage: registry.create(stage, choice, context) if isinstance(choice, str) else choice
            for stage, choice in chosen.items()
        }
        if self._mode == "realtime":
            if any(choices.values()):
                raise InputError("Realtime mode hears, thinks and speaks by itself, so it takes no stt, llm or tts.")
            self._realtime = RealtimeModel(context.settings, briefing(engine, Scene()))
        named = registry.names_in(chosen) | ({"openai"} if self._mode == "realtime" else set())
        if unused := registry.unused_keys(named, context.settings):
            warn_once(unused)
        if "openai" in named:
            engine.max_history = context.settings.openai_max_history_default
        self._spare_tts: TextToSpeech = registry.create("tts", "local", context)
        self._opened: list[Provider] = []
        self._closing = contextlib.AsyncExitStack()

    @property
    def llm(self) -> LanguageModel:
        if "llm" not in self._stages:
            raise InputError(f"In {self._mode} mode there is no language model to answer text with.")
        model: LanguageModel = self._stages["llm"]
        return model

    async def open(self) -> None:
        """Enough for text."""
        if "llm" in self._stages:
            await self._open(self.llm)
            await self.llm.prepare(self._engine.draft("", Scene()).prompt)

    async def spoken(self) -> Mode:
        persona, detector = self._engine.persona, await asyncio.to_thread(SileroDetector)
        manners = Manners(persona.interruptible, persona.patience_s, persona.max_turn_s)
        mode = functools.partial(Mode, detector, apologise=self._apologise, manners=manners, echo=self._mode == "echo")
        if self._mode == "realtime":
            await self._open(model := self._realtime)
            stt = FailoverRecogniser([[model]], "realtime", self._context.emit)
            return mode(stt, RealtimeResponder(self._engine, model), transcripts=model.transcripts, names=())
        await self._open(self._stages["stt"])
        await self._open(tts := self._stages["tts"])
        await tts.prepare(persona.voice)
        voice = Voice(self._engine, tts)
        responder = EchoResponder(voice) if self._mode == "echo" else CascadeResponder(self._engine, self.llm, voice)
        return mode(self._stages["stt"], responder, transcripts=Transcripts(), names=(persona.name,))

    async def close(self) -> None:
        self._opened.clear()
        await self._closing.aclose()

    async def _apologise(self, reply: SpokenReply) -> None:
        """In the embedded voice if need be, since the usual one may be what has failed."""
        line = self._engine.persona.fault_line
        if "tts" in self._stages and reply.fault_source != "tts":
            with contextlib.suppress(ProviderError):
                await Voice(self._engine, self._stages["tts"]).speak(whole(line), reply)
                return
        reply.playout.cut_phrase()
        await self._open(self._spare_tts)
        await Voice(self._engine, self._spare_tts).speak(whole(line), reply)

    async def _open(self, provider: Provider) -> None:
        if provider not in self._opened:
            await provider.open()
            self._opened.append(provider)
            self._closing.push_async_callback(provider.close)
