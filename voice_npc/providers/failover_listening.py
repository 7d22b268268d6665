"""Retries and fallbacks for recognition. The turn in progress is said again to whoever takes over."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

from voice_npc.errors import ProviderError, provider_faults
from voice_npc.providers.failover import Failover, Member
from voice_npc.providers.protocols import (
    FRAME_S,
    PRE_ROLL_FRAMES,
    Frame,
    Recognition,
    SpeechToText,
    Started,
    TurnEnded,
    TurnReport,
)
from voice_npc.util.tasks import task_group

_MAX_KEPT_FRAMES = round(120 / FRAME_S)


class FailoverRecogniser(Failover[SpeechToText]):
    def listen(self, report: Callable[[TurnReport], None], names: Sequence[str]) -> Recognition:
        return _Listening(self, report, names)


class _Listening:
    """`run` raises only once somebody has spoken and nobody could recognise it."""

    def __init__(
        self, failover: FailoverRecogniser, report: Callable[[TurnReport], None], names: Sequence[str]
    ) -> None:
        self._failover, self._report, self._names = failover, report, names
        self._unconfirmed: deque[Frame] = deque(maxlen=_MAX_KEPT_FRAMES)
        self._spoken = asyncio.Event()
        self._turn_open = self._has_worked = False
        self._current: tuple[Member[SpeechToText], Recognition] | None = None
        self._faults: dict[Member[SpeechToText], ProviderError] = {}

    def feed(self, frame: Frame) -> None:
        self._unconfirmed.append(frame)
        if frame.voiced:
            self._spoken.set()
        elif self._current and not frame.in_speech and not self._turn_open:
            self._spoken.clear()
        while not self._spoken.is_set() and len(self._unconfirmed) > PRE_ROLL_FRAMES:
            self._unconfirmed.popleft()
        if self._current:
            self._current[1].feed(frame)

    def end_turn(self) -> None:
        if self._current:
            self._current[1].end_turn()

    async def run(self) -> None:
        while True:
            await self._spoken.wait()
            for member, pause_s in self._failover.attempts(self._faults):
                await asyncio.sleep(pause_s)
                self._has_worked = False
                try:
                    with provider_faults("The recogniser"):
                        await self._listen_with(member)
                    break
                except ProviderError as fault:
                    self._failover.note_failure(member, fault)
                    self._faults[member] = fault
                    if self._spoken.is_set():
                        self._report(Started())  # the turn stays open while another is tried
                    if self._has_worked:  # this is a new fault, which gets a full set of retries
                        break
                finally:
                    self._current = None

    async def _listen_with(self, member: Member[SpeechToText]) -> None:
        """Returns between turns, if a better member is worth trying again."""
        recognition = member.provider.listen(self._pass_on, self._names)
        self._current = member, recognition
        for frame in list(self._unconfirmed):
            recognition.feed(frame)
        async with task_group() as group:
            running = group.create_task(recognition.run())
            while self._spoken.is_set() or self._failover.candidates()[:1] == [member]:  # noqa: ASYNC110
                await asyncio.sleep(1)
            running.cancel()

    def _pass_on(self, report: TurnReport) -> None:
        self._turn_open = not isinstance(report, TurnEnded)
        if isinstance(report, TurnEnded) and self._current:
            self._failover.note_success(self._current[0], self._faults)
            self._has_worked = True
            self._unconfirmed.clear()
        self._report(report)
