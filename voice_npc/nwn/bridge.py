"""Takes the game's messages from Redis, has them thought about in the schedule's order, and sends the replies."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Literal, Self

from voice_npc.errors import InputError, ProviderError
from voice_npc.events import Error, Event, EventLog, Timeline
from voice_npc.nwn.casting import ARCHETYPES
from voice_npc.nwn.characters import Characters
from voice_npc.nwn.conduct import without_thought
from voice_npc.nwn.schedule import Job, Schedule
from voice_npc.nwn.story import GameStory
from voice_npc.providers.protocols import LanguageModel
from voice_npc.settings import load_settings
from voice_npc.transports.nwn.messages import StoryRequest, Wording, read_request
from voice_npc.transports.nwn.queues import Queues
from voice_npc.util.tasks import task_group

DEADLINE_S = 30.0
MAX_JOBS = 5000  # beyond that, messages wait in Redis
_TICK_S = 0.1
_REPEAT_COMPLAINT_S = 30.0


class Bridge:
    """Use it with `async with`, and then `await run()`."""

    def __init__(
        self,
        redis: str,
        *,
        llm: str | LanguageModel | None = None,
        lore: Sequence[Path] = (),
        memory: bool | str | None = None,
        data_dir: Path | None = None,
        deadline_s: float = DEADLINE_S,
        wording: Wording | None = None,
        grounding: Literal["lore", "strict", "free"] = "lore",
    ) -> None:
        self._log = EventLog("", Timeline())
        self._characters = Characters(llm, lore, memory, load_settings(data_dir), self._log, grounding)
        self._queues = Queues(redis, lambda message: self._log.emit(Error(message=message, source="redis")))
        self._story = GameStory(self._characters.story, self._queues, self._log)
        self._deadline_s, self._wording = deadline_s, wording or Wording()
        self._schedule = Schedule()
        self._thinking: dict[Job, asyncio.Timeout] = {}
        self._usual_s = 0.0
        self._complained_at: dict[str, float] = {}

    async def __aenter__(self) -> Self:
        self._clock = asyncio.get_running_loop().time
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(self._log.close)
            stack.push_async_callback(self._queues.close)
            await self._characters.open(stack)
            self._closing = stack.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._closing.aclose()

    def events(self) -> AsyncIterator[Event]:
        return self._log.follow()

    async def run(self) -> None:
        """Until cancelled. What is unanswered then stays in Redis, for the next run."""
        async with task_group() as self._group:
            self._group.create_task(self._watch_deadlines())
            self._group.create_task(self._story.publish_all_along())
            while True:
                while len(self._schedule) >= MAX_JOBS:  # noqa: ASYNC110
                    await asyncio.sleep(_TICK_S)
                for raw in await self._queues.take():
                    await self._accept(raw)
                self._start_work()

    async def _accept(self, raw: bytes) -> None:
        try:
            if isinstance(request := read_request(raw), StoryRequest):
                await self._story.change(request, raw)
                return await self._queues.settle(raw)
        except InputError as error:
            return await self._set_aside(raw, str(error))
        job = Job(raw, request, self._clock() + self._deadline_s)
        if ARCHETYPES[job.request.npc.strategy] == "maestro" and not (
            job.request.kind == "sense" or job.request.player.extra
        ):
            return await self._queues.settle(raw)
        for other in self._schedule.interrupted_by(job):
            if (thinking := self._thinking.get(other)) and not thinking.expired():
                thinking.reschedule(self._clock())
        for stale in self._schedule.add(job):
            await (self._give_up(stale) if stale.is_line else self._queues.settle(stale.raw))

    def _start_work(self) -> None:
        while len(self._schedule.running) < (self._characters.llm.capabilities.concurrency or 1) and (
            job := self._schedule.start_next()
        ):
            self._group.create_task(self._work(job))

    async def _watch_deadlines(self) -> None:
        while True:
            await asyncio.sleep(_TICK_S)
            # Under a steady overload, starting what is nearly due would see every line fail just short of its reply.
            for job in self._schedule.take_overdue(self._clock() + min(self._usual_s, self._deadline_s / 2)):
                if job.is_line:
                    self._complain(
                        "The model is too slow for so much talk, so some lines got the busy gesture.", "town"
                    )
                await self._give_up(job)

    async def _work(self, job: Job) -> None:
        began, again = self._clock(), False
        try:
            try:
                async with asyncio.timeout_at(job.deadline) as self._thinking[job]:
                    prepared = await self._characters.prepare(job.request, self._wording)
            finally:
                del self._thinking[job]
            self._usual_s += (self._clock() - began - self._usual_s) / 4
            await self._characters.commit(job.request, prepared)
            await self._story.publish_changes()  # so that a script which acts on the reply reads what it has set
            await self._queues.settle(job.raw, self._wording.reply(job.request, prepared.answer))
        except TimeoutError:
            if self._clock() >= job.deadline - _TICK_S:
                self._complain(f"The model did not answer within {self._deadline_s:g} s.", "llm")
            elif job.is_line:  # interrupted by pain
                again = True
            if not again:
                await self._give_up(job)
        except ProviderError as fault:
            self._complain(str(fault), "llm")
            await self._give_up(job)
        except Exception as error:  # left in Redis, one bad message would stop every later run too
            await self._set_aside(job.raw, str(error) if isinstance(error, InputError) else repr(error))
        self._schedule.finish(job, again=again)
        self._start_work()

    async def _give_up(self, job: Job) -> None:
        answer = without_thought(job.request)
        await self._queues.settle(job.raw, self._wording.reply(job.request, answer) if answer else b"")

    async def _set_aside(self, raw: bytes, reason: str) -> None:
        self._log.emit(Error(message=f"A message was set aside: {reason[:300].rstrip('.')}.", source="message"))
        await self._queues.set_aside(raw, reason)

    def _complain(self, message: str, source: str) -> None:
        if self._clock() - self._complained_at.get(source, -_REPEAT_COMPLAINT_S) >= _REPEAT_COMPLAINT_S:
            self._complained_at[source] = self._clock()
            self._log.emit(Error(message=message, source=source))
