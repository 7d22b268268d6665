"""Text mode: there are no turns to take, so words go straight to the persona engine."""

import asyncio
from dataclasses import dataclass

from voice_npc.conversation.announcer import heard
from voice_npc.conversation.phrases import spoken_phrases
from voice_npc.errors import ProviderError
from voice_npc.events import Acted, Error, EventLog, Said, Timing
from voice_npc.personas.engine import PersonaEngine
from voice_npc.providers.protocols import LanguageModel
from voice_npc.scene import Scene, check_text


@dataclass(frozen=True)
class Reply:
    text: str
    action: str | None = None

    def __str__(self) -> str:
        return self.text


async def answer(text: str, scene: Scene, engine: PersonaEngine, llm: LanguageModel, log: EventLog) -> Reply:
    text = check_text(text)
    log.turn += 1
    turn, clock = log.turn, asyncio.get_running_loop().time
    log.emit(heard(text, scene.speaker))
    began, draft = clock(), engine.draft(text, scene)

    async def write() -> str:
        return " ".join([phrase async for phrase in spoken_phrases(llm.stream(draft.prompt), engine.persona.name)])

    try:
        try:
            speech = await write()
        except ProviderError as fault:
            if not fault.in_mid_stream:
                raise
            speech = await write()  # nothing has been shown yet, so a cut stream can start over
        elapsed_ms = round((clock() - began) * 1000)
        action = await engine.choose_action(draft, speech, llm)
    except ProviderError as error:
        log.emit(Error(message=str(error), source="llm"), turn)
        raise
    engine.commit(draft, speech)
    log.emit(Timing(stt_ms=0, llm_ms=elapsed_ms, tts_ms=0, response_ms=elapsed_ms), turn)
    log.emit(Said(text=speech, to=scene.speaker.name, interrupted=False), turn)
    if action:
        log.emit(Acted(action=action), turn)
    return Reply(speech, action)
