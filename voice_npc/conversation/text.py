"""Text mode: there are no turns to take, so words go straight to the persona engine."""

import asyncio
import functools
from dataclasses import dataclass

from voice_npc.conversation.announcer import heard
from voice_npc.conversation.mind import Mind
from voice_npc.conversation.speech import written_out
from voice_npc.errors import ProviderError, blame
from voice_npc.events import Error, EventLog, Said, Timing
from voice_npc.providers.protocols import LanguageModel
from voice_npc.scene import Scene

MAX_DRAFTS = 3  # of one reply, while other processes keep changing the visitor's record


@dataclass(frozen=True)
class Reply:
    text: str
    action: str | None = None
    target: str | None = None
    emotion: str | None = None
    thought: str | None = None
    """Private: it is in no event and no history."""
    ended: bool = False
    """The conversation is over."""

    def __str__(self) -> str:
        return self.text


class TextConversation:
    """One turn at a time. Between turns, the model reads ahead."""

    def __init__(self, mind: Mind, log: EventLog) -> None:
        self.turn = asyncio.Lock()
        self._mind, self._log = mind, log
        self._warming: asyncio.Task[None] | None = None

    async def answer(self, text: str, scene: Scene, llm: LanguageModel) -> Reply:
        """With no words, the character speaks first."""
        async with self.turn:
            await self.stop_warming()
            reply, acting = await self._answer(text, scene, llm)
            await self._log.released()
            if self._mind.persona.phases:  # the next phase's prompt is new to the model
                self._warming = asyncio.create_task(self._mind.warm_quietly(scene, llm))
        if acting:  # outside the turn, since a builder's action may itself ask
            await asyncio.wait([acting])
        return reply

    async def stop_warming(self) -> None:
        if self._warming:
            self._warming.cancel()
            await asyncio.wait([self._warming])

    async def _answer(self, text: str, scene: Scene, llm: LanguageModel) -> tuple[Reply, "asyncio.Task[None] | None"]:
        mind, log, clock = self._mind, self._log, asyncio.get_running_loop().time
        log.turn += 1
        turn, began = log.turn, clock()
        if text:
            log.emit(heard(text, scene.speaker))
        try:
            for _ in range(MAX_DRAFTS):
                draft, speech = await mind.draft(text, scene), mind.speech()
                with blame("llm"):
                    words = await written_out(functools.partial(speech.reply, draft, llm))
                elapsed_ms = round((clock() - began) * 1000)
                decision = await mind.decide(draft, words, speech, llm)
                if await mind.reserve(draft):
                    break
        except ProviderError as error:
            log.emit(Error(message=str(error), source="llm"), turn)
            raise
        events = mind.commit(draft, words, False)
        if text:
            log.emit(Timing(stt_ms=0, llm_ms=elapsed_ms, tts_ms=0, response_ms=elapsed_ms), turn)
        said = Said(text=words, to=scene.speaker.name, interrupted=False)
        _, acting = mind.conclude(said, events, decision, scene.speaker, turn)
        action, ended = (
            decision.action.name if decision.action else None,
            any(event.type == "ended" for event in events),
        )
        return Reply(words, action, decision.target, decision.emotion, decision.thought, ended), acting
