"""Realtime mode: one model hears and speaks, while the persona engine keeps the history and the core the turns."""

import asyncio
import functools
from collections.abc import Sequence

from voice_npc.conversation.mind import Mind
from voice_npc.conversation.reply import SpokenReply
from voice_npc.conversation.speech import written_out
from voice_npc.errors import ProviderError, blame
from voice_npc.events import Event
from voice_npc.personas.engine import Draft
from voice_npc.personas.steps import Improvise
from voice_npc.providers.failover import RETRY_PAUSES_S
from voice_npc.providers.protocols import LanguageModel
from voice_npc.providers.remote.realtime.model import Briefing, RealtimeModel
from voice_npc.scene import Scene, without_markup


def _briefing(mind: Mind, draft: Draft, orders: str = "") -> Briefing:
    return Briefing(draft.prompt.thread, f"{draft.instructions}\n{orders}".strip(), draft.history, mind.persona.voice)


def idle_briefing(mind: Mind, scene: Scene) -> Briefing:
    return _briefing(mind, mind.engine.at_rest(scene))


def _orders_around(draft: Draft) -> str | None:
    """How to fit fixed lines around the model's own words. None if the reply must be written before it is spoken."""
    parts = draft.step.parts
    free = [index for index, part in enumerate(parts) if not isinstance(part, str)]
    if len(free) != 1 or not isinstance(parts[free[0]], Improvise) or draft.step.delicate:
        return None
    before, after = " ".join(map(str, parts[: free[0]])), " ".join(map(str, parts[free[0] + 1 :]))
    return f"{before and f'Begin this reply with exactly: {before}'} {after and f'End it with exactly: {after}'}"


class RealtimeResponder:
    """`writer` is the same model in text."""

    def __init__(self, mind: Mind, model: RealtimeModel, writer: LanguageModel) -> None:
        self._mind, self._model, self._writer = mind, model, writer

    async def prepare(self, text: str, scene: Scene) -> None:
        with blame("realtime"):
            await self._mind.look_up("", scene)
            self._model.briefing = idle_briefing(self._mind, scene)

    def forget(self, text: str) -> None:
        self._model.forget(text)

    async def respond(self, reply: SpokenReply) -> None:
        mind, transcripts = self._mind, self._model.transcripts
        # A response is paid for and stays in the server's conversation, so none is made on speculation.
        await reply.live.wait()
        speech = mind.speech()
        with blame("realtime"):
            if reply.scripted and reply.text:
                reply.commit = functools.partial(mind.commit_line, reply.scene.speaker)
                line = await written_out(lambda: speech.line(reply.text))
                return await self._play(reply, idle_briefing(mind, reply.scene), "", line) if line else None
            await mind.look_up("", reply.scene, replying=True)
            if mind.must_read_first(reply.scene.speaker):
                await transcripts.wait_for(reply.text)
            if reply.text and not transcripts.fill_in(reply.text):  # it was a noise, as has only now turned out
                return
            draft = await mind.draft(transcripts.fill_in(reply.text), reply.scene, is_cue=reply.is_cue)
            reply.commit = functools.partial(self._commit, reply.text, draft)
            if (orders := _orders_around(draft)) is not None and not mind.filter:
                await self._play(reply, _briefing(mind, draft, orders), reply.text, "")
            elif line := await written_out(lambda: speech.reply(draft, self._writer)):
                await self._play(reply, _briefing(mind, draft), reply.text, line)
        reply.playout.finish()
        await transcripts.wait_for(reply.text)
        reply.decision = await mind.decide(self._completed(reply.text, draft), reply.playout.text, speech, self._writer)

    async def _play(self, reply: SpokenReply, briefing: Briefing, turn: str, line: str) -> None:
        for pause_s in (*RETRY_PAUSES_S, None):
            try:
                return await self._play_once(reply, briefing, turn, line)
            except ProviderError as fault:
                await self._model.drop_session()
                if pause_s is None or fault.retry_after_s is None or reply.first_audio is not None:
                    raise
                reply.playout.cut_phrase()
                await asyncio.sleep(max(pause_s, min(fault.retry_after_s, 3)))

    async def _play_once(self, reply: SpokenReply, briefing: Briefing, turn: str, line: str) -> None:
        response = await self._model.answer(briefing, turn, line)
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

    def _completed(self, turn: str, draft: Draft) -> Draft:
        """The draft with the visitor's words, if their transcript came after it."""
        text = without_markup(self._model.transcripts.fill_in(turn))
        return (
            draft
            if draft.text in (text, turn)
            else self._mind.engine.draft(text, draft.scene, asyncio.get_running_loop().time())
        )

    def _commit(self, turn: str, draft: Draft, delivered: str, cut_short: bool) -> Sequence[Event]:
        self._model.note_answered(turn)
        events = self._mind.commit(self._completed(turn, draft), delivered, cut_short)
        self._model.briefing = idle_briefing(self._mind, draft.scene)
        return events
