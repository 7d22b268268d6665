"""Carries out the turn-taking core's commands about replies, and reports back how they are getting on."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from voice_npc.audio import Samples
from voice_npc.conversation.reply import Responder, SpokenReply
from voice_npc.conversation.signals import ReplyEnding, ReplyOver, ReplyReady
from voice_npc.errors import ProviderError
from voice_npc.events import Acted, Error, EventLog, Said


@dataclass
class _Job:
    reply: SpokenReply
    task: "asyncio.Task[None]"
    finished: "asyncio.Future[Said] | None"
    turn: int = 0
    announced_ready: bool = False
    sounded: bool = False


class Mouth:
    """Holds at most one draft and one reply being played, each with its own task."""

    def __init__(self, responder: Responder, log: EventLog, group: asyncio.TaskGroup) -> None:
        self._responder, self._log, self._group = responder, log, group
        self._jobs: dict[int, _Job] = {}
        self._playing: _Job | None = None
        self._fading: SpokenReply | None = None

    def draft(self, reply_id: int, reply: SpokenReply, finished: "asyncio.Future[Said] | None" = None) -> None:
        self._jobs[reply_id] = _Job(reply, self._group.create_task(self._make(reply)), finished)

    def drop(self, reply_id: int) -> None:
        job = self._jobs.pop(reply_id)
        job.task.cancel()
        _resolve(job, Said(text="", to=job.reply.scene.speaker.name, interrupted=True))

    def play(self, reply_id: int) -> None:
        self._playing = self._jobs[reply_id]
        self._playing.turn = self._log.turn

    def pause(self, reply_id: int) -> None:
        self._jobs[reply_id].reply.playout.pause()

    def resume(self, reply_id: int) -> None:
        self._jobs[reply_id].reply.playout.resume()

    def conclude(self, reply_id: int, *, interrupted: bool) -> None:
        job = self._jobs.pop(reply_id)
        job.task.cancel()
        reply, self._playing, self._fading = job.reply, None, job.reply
        reply.playout.pause()
        delivered = reply.playout.heard()
        reply.commit(delivered)
        said = Said(text=delivered, to=reply.scene.speaker.name, interrupted=interrupted and not reply.playout.over)
        _resolve(job, self._log.emit(said, job.turn))
        if reply.action and not said.interrupted:
            self._log.emit(Acted(action=reply.action), job.turn)

    def set_urgency(self, *, live: bool, doubtful: bool) -> None:
        for job in self._jobs.values():
            job.reply.live = live or job is self._playing
            if doubtful and job is not self._playing:
                job.reply.worthwhile.clear()
            else:
                job.reply.worthwhile.set()

    def progress(self) -> Iterator[ReplyReady | ReplyEnding | ReplyOver]:
        for reply_id, job in list(self._jobs.items()):
            playout = job.reply.playout
            if not job.announced_ready and (playout.queued_s or playout.complete):
                job.announced_ready = True
                yield ReplyReady(reply_id)
            elif job is self._playing and playout.over and job.task.done():
                yield ReplyOver(reply_id)
            elif job is self._playing and playout.nearly_over:
                yield ReplyEnding(reply_id)

    def next_slice(self) -> Samples | None:
        if self._fading and (fade := self._fading.playout.next_slice()) is not None:
            return fade
        self._fading = None
        if self._playing is None:
            return None
        job = self._playing
        piece = job.reply.playout.next_slice()
        if piece is not None and not job.sounded:
            job.sounded = True
            if not job.reply.scripted:
                self._log.emit(job.reply.timing(), job.turn)
        return piece

    async def _make(self, reply: SpokenReply) -> None:
        try:
            await self._responder.respond(reply)
        except ProviderError as error:
            self._log.emit(Error(message=str(error), source=error.source))
        reply.playout.finish()


def _resolve(job: _Job, said: Said) -> None:
    if job.finished and not job.finished.done():
        job.finished.set_result(said)
