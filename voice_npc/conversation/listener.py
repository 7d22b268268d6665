"""Keeps a recognition running, and closes the turn properly when it fails."""

import asyncio
from collections.abc import Callable, Sequence

from voice_npc.errors import ProviderError
from voice_npc.providers.protocols import Ended, SpeechToText, TurnReport

_RETRY_S = 0.1


class Listener:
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
        self.recognition = stt.listen(self._pass_on, names)

    async def run(self) -> None:
        while True:
            try:
                await self.recognition.run()
            except ProviderError as fault:
                if self.somebody_spoke or self._turn_open:
                    self._complain(fault, not self._text)
                self.somebody_spoke = False
            self._pass_on(Ended(self._text))
            # Made before the pause, so that it is fed what is said meanwhile.
            self.recognition = self._stt.listen(self._pass_on, self._names)
            await asyncio.sleep(_RETRY_S)

    def _pass_on(self, report: TurnReport) -> None:
        self._turn_open = not isinstance(report, Ended)
        self._text = getattr(report, "text", self._text) if self._turn_open else ""
        self._report(report)
