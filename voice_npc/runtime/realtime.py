"""Realtime mode: one model hears and speaks, while the persona engine keeps the history and the core the turns."""

import asyncio
import functools
from collections.abc import Sequence

from voice_npc.conversation.output.reply import SpokenReply
from voice_npc.dialogue.reply_text import Audience, written_out
from voice_npc.dialogue.runner import TurnRunner
from voice_npc.dialogue.tools import INSTRUCTIONS, MAX_ROUNDS, Toolbox
from voice_npc.dialogue.turn import Turn
from voice_npc.errors import ProviderError, blame
from voice_npc.events import Event
from voice_npc.personas.engine import Draft
from voice_npc.personas.steps import Improvise
from voice_npc.providers.failover import MAX_RETRY_PAUSE_S, RETRY_PAUSES_S, FailoverChat
from voice_npc.providers.remote.realtime.model import Briefing, RealtimeModel
from voice_npc.providers.remote.realtime.response import Response
from voice_npc.scene import Scene, without_markup

# The model may answer the sound before any rule has seen the words.
_HONESTY = 'If anybody sincerely asks whether you are a real person or an AI, say: "{}"'


def _briefing(runner: TurnRunner, draft: Draft, orders: str = "", toolbox: Toolbox | None = None) -> Briefing:
    tools = toolbox.tools if toolbox else ()
    honesty = _HONESTY.format(runner.persona.disclosure)
    instructions = "\n".join(filter(None, (draft.instructions, honesty, INSTRUCTIONS if tools else "", orders.strip())))
    return Briefing(draft.prompt.thread, instructions, draft.history, runner.persona.voice_choice.name, tools)


def idle_briefing(runner: TurnRunner, scene: Scene) -> Briefing:
    return _briefing(runner, runner.engine.at_rest(scene))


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

    def __init__(self, runner: TurnRunner, model: RealtimeModel, writer: FailoverChat) -> None:
        self._runner, self._model, self._writer = runner, model, writer

    async def prepare(self, text: str, scene: Scene) -> None:
        with blame("realtime"):
            await self._runner.gather("", scene, self._writer)
            self._model.briefing = idle_briefing(self._runner, scene)

    def forget(self, text: str) -> None:
        self._model.forget(text)

    async def respond(self, reply: SpokenReply) -> None:
        runner, transcripts = self._runner, self._model.transcripts
        # A response is paid for and stays in the server's conversation, so none is made on speculation.
        await reply.live.wait()
        with blame("realtime"):
            if reply.scripted and reply.text:
                reply.commit = functools.partial(runner.commit_line, reply.scene.speaker)
                line = await written_out(lambda: runner.text_stream().line(reply.text))
                return await self._play(reply, idle_briefing(runner, reply.scene), line) if line else None
            await runner.gather("", reply.scene, self._writer)
            if runner.must_read_first(reply.scene.speaker):
                await transcripts.wait_for(reply.text)
            if reply.text and not transcripts.fill_in(reply.text):  # it was a noise, as has only now turned out
                return
            turn = reply.turn = await runner.draft(
                transcripts.fill_in(reply.text), reply.scene, self._writer, is_cue=reply.is_cue
            )
            reply.commit = functools.partial(self._commit, reply, turn)
            if (orders := _orders_around(turn.draft)) is not None and not runner.filter:
                await self._play(reply, _briefing(runner, turn.draft, orders, turn.toolbox), "")
                turn.words = reply.playout.text
            elif line := await written_out(turn.phrases):
                await self._play(reply, _briefing(runner, turn.draft), line)
        reply.playout.finish()
        await transcripts.wait_for(reply.text)
        if text := self._late_words(reply, turn):
            intent = await runner.reader.understand(turn.engine, text, reply.scene.speaker, self._writer, Audience())
            if self._late_words(reply, turn):  # unless it has been committed meanwhile
                runner.revise(turn, text, intent)
        reply.deciding = runner.decisions.start(runner.decide(turn, background=True))

    async def _play(self, reply: SpokenReply, briefing: Briefing, line: str) -> None:
        for pause_s in (*RETRY_PAUSES_S, None):
            try:
                response = await self._model.answer(briefing, "" if reply.scripted else reply.text, line)
                return await self._play_rounds(reply, response, reply.turn.toolbox if reply.turn and not line else None)
            except ProviderError as fault:
                await self._model.drop_session()
                if pause_s is None or fault.retry_after_s is None or reply.first_audio is not None:
                    raise
                reply.playout.cut_phrase()
                await asyncio.sleep(max(pause_s, min(fault.retry_after_s, MAX_RETRY_PAUSE_S)))

    async def _play_rounds(self, reply: SpokenReply, response: Response | None, toolbox: Toolbox | None) -> None:
        """A response that calls tools is followed by another, once it has their results."""
        playout, begun = reply.playout, list[tuple[Response, int]]()

        def settle() -> None:
            for each, first_phrase in begun:
                each.settle(playout.played_samples()[first_phrase:])

        reply.settle = settle
        while response:
            begun.append((response, playout.phrase_count))
            await self._receive(reply, response)
            if not (toolbox and (results := await toolbox.answer(response.calls))):
                break
            goes_on = toolbox.goes_on(results, has_spoken=reply.first_audio is not None) and len(begun) < MAX_ROUNDS
            response = await self._model.go_on(results, respond=goes_on)
        if reply.first_audio is not None:
            playout.finish()
            await self._model.charge_audio(playout.length_s)

    async def _receive(self, reply: SpokenReply, response: Response) -> None:
        playout, item = reply.playout, -1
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

    def _late_words(self, reply: SpokenReply, turn: Turn) -> str:
        """The visitor's words, if their transcript came after the turn's draft."""
        text = without_markup(self._model.transcripts.fill_in(reply.text))
        return "" if turn.draft.text in (text, reply.text) else text

    def _commit(self, reply: SpokenReply, turn: Turn, delivered: str, cut_short: bool) -> Sequence[Event]:
        self._model.note_answered(reply.text)
        if text := self._late_words(reply, turn):
            self._runner.revise(turn, text)
        events = self._runner.commit(turn, delivered, cut_short)
        self._model.briefing = idle_briefing(self._runner, turn.draft.scene)
        return events
