"""Keeps a recognition running, and closes the turn properly when it fails."""

import asyncio
from collections.abc import Callable, Sequence

from voice_npc.errors import ProviderError, blame
from voice_npc.providers.protocols import Frame, Recognition, SpeechToText, TurnEnded, TurnReport
from voice_npc.util.tasks import task_group

_RETRY_S = 0.1


class _Contained:
    """`feed` and `end_turn` are called on the session's tick, so their failure is raised from `run` instead."""

    def __init__(self, listen: Callable[[], Recognition]) -> None:
        self._fault: Exception | None = None
        self._failed = asyncio.Event()
        self._attempt(lambda: setattr(self, "_recognition", listen()))
        self._recognition: Recognition

    def feed(self, frame: Frame) -> None:
        self._attempt(lambda: self._recognition.feed(frame))

    def end_turn(self) -> None:
        self._attempt(lambda: self._recognition.end_turn())

    async def run(self) -> None:
        async with task_group() as group:
            if not self._fault:
                group.create_task(self._recognition.run()).add_done_callback(lambda _: self._failed.set())
            await self._failed.wait()
            if self._fault:
                raise self._fault

    def _attempt(self, call: Callable[[], object]) -> None:
        try:
            if not self._fault:
                call()
        except Exception as error:
            self._fault = error
            self._failed.set()


class RecognitionSupervisor:
    """`complain` gets the fault, and whether nothing at all was recognised. It is called once for an utterance."""

    def __init__(
        self,
        stt: SpeechToText,
        names: Sequence[str],
        report: Callable[[TurnReport], None],
        complain: Callable[[ProviderError, bool], None],
    ) -> None:
        self._stt, self._names, self._report, self._complain = stt, names, report, complain
        self._text = ""
        self._turn_open = self.somebody_spoke = False
        self.recognition = _Contained(lambda: stt.listen(self._pass_on, names))

    async def run(self) -> None:
        while True:
            try:
                with blame("stt"):
                    await self.recognition.run()
            except ProviderError as fault:
                if self.somebody_spoke or self._turn_open:
                    self._complain(fault, not self._text)
                self.somebody_spoke = False
            self._pass_on(TurnEnded(self._text))
            # Made before the pause, so that it is fed what is said meanwhile.
            self.recognition = _Contained(lambda: self._stt.listen(self._pass_on, self._names))
            await asyncio.sleep(_RETRY_S)

    def _pass_on(self, report: TurnReport) -> None:
        self._turn_open = not isinstance(report, TurnEnded)
        self._text = getattr(report, "text", self._text) if self._turn_open else ""
        self._report(report)
