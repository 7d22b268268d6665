"""Realtime mode: one model hears and speaks, while the persona engine keeps the history and the core the turns."""

import asyncio

from voice_npc.conversation.reply import SpokenReply
from voice_npc.errors import ProviderError, blame
from voice_npc.personas import prompts
from voice_npc.personas.engine import PersonaEngine
from voice_npc.providers.failover import RETRY_PAUSES_S
from voice_npc.providers.remote.realtime.model import Briefing, RealtimeModel
from voice_npc.providers.remote.realtime.response import Response
from voice_npc.scene import Scene


def briefing(engine: PersonaEngine, scene: Scene) -> Briefing:
    instructions = prompts.instructions(engine.persona, scene)
    return Briefing(engine.thread(scene.speaker), instructions, engine.history(scene.speaker), engine.persona.voice)


class RealtimeResponder:
    def __init__(self, engine: PersonaEngine, model: RealtimeModel) -> None:
        self._engine, self._model = engine, model

    async def prepare(self, text: str, scene: Scene) -> None:
        self._model.briefing = briefing(self._engine, scene)

    async def respond(self, reply: SpokenReply) -> None:
        reply.commit = lambda delivered: self._commit(reply, delivered)
        # A response is paid for and stays in the server's conversation, so none is made on speculation.
        await reply.live.wait()
        with blame("realtime"):
            for pause_s in (*RETRY_PAUSES_S, None):
                try:
                    await self._play(reply)
                    break
                except ProviderError as fault:
                    await self._model.drop_session()
                    if pause_s is None or fault.retry_after_s is None or reply.first_audio is not None:
                        raise
                    reply.playout.cut_phrase()
                    await asyncio.sleep(max(pause_s, min(fault.retry_after_s, 3)))
        reply.playout.finish()
        await self._model.transcripts.wait_for(reply.text)

    async def _play(self, reply: SpokenReply) -> None:
        start = self._model.recite if reply.scripted else self._model.answer
        response: Response = await start(briefing(self._engine, reply.scene), reply.text)
        playout, first, item = reply.playout, reply.playout.phrase_count, -1
        reply.settle = lambda: response.settle(playout.played_samples()[first:])
        while delta := await response.next_delta():
            if delta.item > item:
                playout.end_phrase()
                playout.begin_phrase("")
                item = delta.item
            playout.add_text(delta.text)
            if delta.samples is not None:
                playout.add(delta.samples)
                reply.note_audio()
        playout.end_phrase()
        if reply.first_audio is not None:
            reply.playout.finish()
            await self._model.charge_audio(playout.length_s)

    def _commit(self, reply: SpokenReply, delivered: str) -> None:
        if reply.scripted:
            self._engine.commit_line(reply.scene.speaker, delivered)
        else:
            self._model.note_answered(reply.text)
            self._engine.commit(self._engine.draft(self._model.transcripts.fill_in(reply.text), reply.scene), delivered)
        self._model.briefing = briefing(self._engine, reply.scene)
