"""Which message is thought about next. No I/O, and no clock."""

import itertools
from dataclasses import dataclass

from voice_npc.transports.nwn.messages import Request

MAX_LINES_OF_A_PLAYER = 100
_URGENCY = {"pain": 0, "chat": 1, "emote": 1, "sense": 2}


@dataclass(eq=False)
class Job:
    raw: bytes
    request: Request
    deadline: float

    @property
    def is_line(self) -> bool:
        """A player waits for it, so it gets a reply whatever happens."""
        return self.request.kind in ("chat", "emote")

    @property
    def creature(self) -> tuple[str, str]:
        """Many creatures may play one character."""
        return self.request.npc.id, self.request.npc.object

    @property
    def lane(self) -> tuple[str, ...]:
        """A lane runs one job at a time, in order: the hearers of a line answer in turn, and a flood waits alone."""
        player = self.request.player
        return ("player", player.id or player.name) if self.is_line else (self.request.kind, *self.creature)


class Schedule:
    def __init__(self) -> None:
        self.running: list[Job] = []
        self._lanes: dict[tuple[str, ...], list[Job]] = {}  # the one that has waited longest for a turn is first

    def __len__(self) -> int:
        return len(self.running) + sum(map(len, self._lanes.values()))

    def add(self, job: Job) -> list[Job]:
        """Returns what is given up for it: older news of the same kind, or the job itself if its lane is full."""
        waiting = self._lanes.setdefault(job.lane, [])
        if job.is_line and len(waiting) >= MAX_LINES_OF_A_PLAYER:
            return [job]
        stale = [] if job.is_line else waiting.copy()
        if job.request.kind == "pain":  # what it sensed before the blow no longer holds
            stale += self._lanes.pop(("sense", *job.creature), [])
        waiting[:] = [*waiting, job] if job.is_line else [job]
        return stale

    def interrupted_by(self, job: Job) -> list[Job]:
        others = (each for each in self.running if each.creature == job.creature and each.request.kind != "pain")
        return list(others) if job.request.kind == "pain" else []

    def start_next(self) -> Job | None:
        busy_lanes, occupied = {job.lane for job in self.running}, {job.creature for job in self.running}
        hurting = {job.creature for job in self.running if job.request.kind == "pain"}
        ready = (
            waiting[0]
            for lane, waiting in self._lanes.items()
            if lane not in busy_lanes and waiting[0].creature not in (occupied if lane[0] == "sense" else hurting)
        )
        if job := min(ready, key=lambda job: _URGENCY[job.request.kind], default=None):
            self._remove(job)
            self.running.append(job)
        return job

    def finish(self, job: Job, *, again: bool = False) -> None:
        """Its lane goes to the back, unless the job is to be done again."""
        self.running.remove(job)
        waiting = self._lanes.pop(job.lane, [])
        if again:
            self._lanes = {job.lane: [job, *waiting], **self._lanes}
        elif waiting:
            self._lanes[job.lane] = waiting

    def take_overdue(self, time: float) -> list[Job]:
        overdue = [job for job in itertools.chain(*self._lanes.values()) if job.deadline <= time]
        for job in overdue:
            self._remove(job)
        return overdue

    def _remove(self, job: Job) -> None:
        self._lanes[job.lane].remove(job)
        if not self._lanes[job.lane]:
            del self._lanes[job.lane]
