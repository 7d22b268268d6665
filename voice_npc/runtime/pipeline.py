"""Puts providers and a turn runner together as a mode, opening each provider only when it is needed."""

import asyncio
import contextlib
import functools
from typing import Any

from voice_npc.conversation.mode import Mode
from voice_npc.conversation.output.reply import SpokenReply
from voice_npc.conversation.output.synthesiser import ReplySynthesiser
from voice_npc.conversation.responders import CascadeResponder, EchoResponder
from voice_npc.dialogue.runner import TurnRunner
from voice_npc.errors import InputError, ProviderError
from voice_npc.personas.advice import warn_of_language
from voice_npc.personas.persona import Persona
from voice_npc.personas.visitor_state import MAX_HISTORY_MESSAGES
from voice_npc.providers import registry
from voice_npc.providers.answers import whole_answer
from voice_npc.providers.checked import CheckedChat
from voice_npc.providers.context import Context
from voice_npc.providers.defaults import warn_once
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.failover_listening import FailoverRecogniser
from voice_npc.providers.local.vad import SileroDetector
from voice_npc.providers.protocols import Message, Prompt, Provider, TextToSpeech
from voice_npc.providers.transcripts import Transcripts
from voice_npc.scene import Scene

STAGES = {"cascade": ("stt", "llm", "tts"), "realtime": (), "echo": ("stt", "tts")}


def check_mode(mode: str) -> str:
    if mode.lower() not in STAGES:
        raise InputError(f"Unknown mode {mode!r}. Choose from: {', '.join(STAGES)}.")
    return mode.lower()


class Pipeline:
    """`choices` has, for each stage, `PROVIDER[:MODEL]`, a provider object, or None for the settings' choice."""

    def __init__(self, context: Context, mode: str, choices: dict[str, Any]) -> None:
        self._context, self.mode = context, check_mode(mode)
        chosen = {stage: choices[stage] or context.settings.choice(stage) for stage in STAGES[self.mode]}
        self._stages: dict[str, Any] = {
            stage: registry.create(stage, choice, context) for stage, choice in chosen.items()
        }
        if self.mode == "realtime":
            from voice_npc.providers.remote.budget import Budget
            from voice_npc.providers.remote.realtime.model import RealtimeModel
            from voice_npc.providers.remote.realtime.writer import RealtimeWriter

            if any(choices.values()):
                raise InputError("Realtime mode hears, thinks and speaks by itself, so it takes no stt, llm or tts.")
            self._realtime = RealtimeModel(context.settings)
            writer = RealtimeWriter(self._realtime.service, Budget(context.settings))
            self._stages["llm"] = FailoverChat([[CheckedChat(writer, context)]], "realtime", context)
        named = registry.names_in(chosen) | ({"openai"} if self.mode == "realtime" else set())
        if unused := registry.unused_keys(named, context.settings):
            warn_once(unused)
        self.max_history = context.settings.openai_max_history_default if "openai" in named else MAX_HISTORY_MESSAGES
        self._names: list[str] = []
        self._spare_tts: TextToSpeech = registry.create("tts", "local", context)
        self._opened: list[Provider] = []
        self._closing = contextlib.AsyncExitStack()

    @property
    def llm(self) -> FailoverChat:
        if "llm" not in self._stages:
            raise InputError(f"In {self.mode} mode there is no language model to answer text with.")
        model: FailoverChat = self._stages["llm"]
        return model

    @property
    def faults(self) -> dict[str, str]:
        known = {
            stage: [each.fault for each in getattr(provider, "members", ())] for stage, provider in self._stages.items()
        }
        return {stage: str(faults[0]) for stage, faults in known.items() if faults and all(faults)}

    async def probe(self) -> None:
        if self.mode == "cascade" and not self.llm.capabilities.reads_slowly:
            with contextlib.suppress(ProviderError):
                await whole_answer(self.llm, Prompt((Message("user", "Say OK."),), max_tokens=16))

    async def open(self, runner: TurnRunner, scene: Scene) -> None:
        """Enough for text."""
        self._runner = runner
        if "llm" in self._stages:
            await runner.retriever.open()
            await runner.retriever.make_ready_for(
                runner.engine
            )  # before the model, so that bad lore is refused at once
            warn_of_language(runner.persona, self.llm.capabilities)
            await self._open(self.llm)
            await self.warm(scene)

    async def warm(self, scene: Scene) -> None:
        if "llm" in self._stages:
            await self._runner.prepare("", scene, self.llm)

    async def spoken(self) -> Mode:
        runner, detector = self._runner, await asyncio.to_thread(SileroDetector)
        mode = functools.partial(Mode, detector, apologise=self._apologise, runner=runner, echo=self.mode == "echo")
        if self.mode == "realtime":
            from voice_npc.runtime.realtime import RealtimeResponder, idle_briefing

            self._realtime.briefing = idle_briefing(runner, Scene())
            await self._open(model := self._realtime)
            stt = FailoverRecogniser([[model]], "realtime", self._context.emit)
            return mode(stt, RealtimeResponder(runner, model, self.llm), transcripts=model.transcripts, names=[])
        await self._open(self._stages["stt"])
        await self._open(tts := self._stages["tts"])
        await self.make_ready_for(runner.persona)
        self._names[1:] = runner.rare_names
        voice = ReplySynthesiser(runner, tts)
        responder = EchoResponder(voice) if self.mode == "echo" else CascadeResponder(runner, self.llm, voice)
        return mode(self._stages["stt"], responder, transcripts=Transcripts(), names=self._names)

    async def make_ready_for(self, persona: Persona) -> None:
        """Loads its voice, if the NPC speaks aloud, and has the recogniser expect its name."""
        if (tts := self._stages.get("tts")) in self._opened:
            await tts.prepare(persona.voice_choice)
        self._names[:1] = [persona.name]
        if "llm" in self._stages:
            warn_of_language(persona, self.llm.capabilities)

    async def close(self) -> None:
        self._opened.clear()
        await self._closing.aclose()

    async def _apologise(self, reply: SpokenReply) -> None:
        """In the embedded voice if need be, since the usual one may be what has failed."""
        line = self._runner.persona.fault_line
        if "tts" in self._stages and reply.fault_source != "tts":
            with contextlib.suppress(ProviderError):
                await ReplySynthesiser(self._runner, self._stages["tts"]).say(line, reply)
                return
        reply.playout.cut_phrase()
        await self._open(self._spare_tts)
        await ReplySynthesiser(self._runner, self._spare_tts).say(line, reply)

    async def _open(self, provider: Provider) -> None:
        if provider not in self._opened:
            await provider.open()
            self._opened.append(provider)
            self._closing.push_async_callback(provider.close)
