"""Retries and fallbacks, as wrappers with the same interfaces as the providers inside them."""

import asyncio
import contextlib
import dataclasses
import functools
import math
from collections.abc import AsyncGenerator, Awaitable, Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from voice_npc.errors import ProviderError, ToolsRefused
from voice_npc.events import Error, Event
from voice_npc.providers.checked import CheckedChat
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Capabilities, Clip, Prompt, Provider, TextToSpeech
from voice_npc.providers.voices import VoiceChoice

P = TypeVar("P", bound=Provider)
T = TypeVar("T")

RETRY_PAUSES_S = (0.25, 0.75)
MAX_RETRY_PAUSE_S = 3.0  # a visitor will not wait longer for a service that asks for patience
MAX_REST_S = 60.0


@dataclass(eq=False)
class Member(Generic[P]):
    provider: P
    rank: int
    """Its place in the user's list. Members of equal rank are one pool."""
    fault: ProviderError | None = None
    failures: int = 0
    rests_until: float = -math.inf


async def _opened(provider: P, stack: contextlib.AsyncExitStack) -> P:
    await provider.open()
    stack.push_async_callback(provider.close)
    return provider


class Failover(Generic[P]):
    """A member that fails rests for a time that doubles with each failure, and is passed over while others work."""

    def __init__(self, ranks: Sequence[Sequence[P]], stage: str, emit: Callable[[Event], object]) -> None:
        self.members = [Member(provider, rank) for rank, pool in enumerate(ranks) for provider in pool]
        self._stage, self._emit = stage, emit
        self._opened: list[contextlib.AsyncExitStack] = []

    async def open(self) -> None:
        """Fallbacks are loaded too: when one is needed, there is no time to."""
        async with contextlib.AsyncExitStack() as stack:
            for member in self.members:
                await self._open_member(member, stack)
            self._opened.append(stack.pop_all())

    async def _open_member(self, member: Member[P], stack: contextlib.AsyncExitStack) -> None:
        await _opened(member.provider, stack)

    async def close(self) -> None:
        await self._opened.pop().aclose()

    def candidates(self) -> list[Member[P]]:
        """Those worth trying, best first. One whose fault retrying cannot mend is left alone until it has rested."""
        now = asyncio.get_running_loop().time()
        usable = [each for each in self.members if now >= each.rests_until or not (each.fault and each.fault.lasting)]
        return sorted(usable, key=lambda each: (now < each.rests_until, each.rank, getattr(each.provider, "load", 0)))

    def note_failure(self, member: Member[P], fault: ProviderError) -> None:
        member.fault, member.failures = fault, member.failures + 1
        rest_s = MAX_REST_S if fault.lasting else max(2.0 ** min(member.failures, 6), fault.retry_after_s or 0)
        member.rests_until = asyncio.get_running_loop().time() + min(rest_s, MAX_REST_S)

    def note_success(self, member: Member[P], overcome: dict[Member[P], ProviderError]) -> None:
        member.fault, member.failures, member.rests_until = None, 0, -math.inf
        while overcome:
            self._emit(Error(message=str(overcome.popitem()[1]), source=self._stage, recovered=True))

    def attempts(self, faults: dict[Member[P], ProviderError]) -> Iterator[tuple[Member[P], float]]:
        """Whom to try and after what pause, as the caller adds to `faults`. Raises when nobody is left."""
        for member in self.candidates():
            yield member, 0
        for pause_s in RETRY_PAUSES_S:
            for member, fault in list(faults.items()):
                if not fault.lasting and fault.retry_after_s is not None and fault.retry_after_s <= MAX_RETRY_PAUSE_S:
                    yield member, max(pause_s, fault.retry_after_s)
        known = [member.fault for member in self.members if member.fault]
        raise ProviderError(" ".join(dict.fromkeys(map(str, known))), lasting=all(fault.lasting for fault in known))

    async def prepare_all(self, prepare: Callable[[P], Awaitable[None]]) -> None:
        """Raises only if no member is ready."""
        faults: dict[Member[P], ProviderError] = {}
        for member in (candidates := self.candidates()):
            try:
                await prepare(member.provider)
            except ProviderError as fault:
                faults[member] = fault
        for member, problem in faults.items():
            if len(faults) == len(candidates):
                raise problem
            if member.fault is None:
                self._emit(Error(message=str(problem), source=self._stage, recovered=True))
            self.note_failure(member, problem)

    async def first_to_answer(self, call: Callable[[P], AsyncGenerator[T, None]]) -> AsyncGenerator[T, None]:
        faults: dict[Member[P], ProviderError] = {}
        for member, pause_s in self.attempts(faults):
            if pause_s:
                await asyncio.sleep(pause_s)
            begun = False
            try:
                async with contextlib.aclosing(call(member.provider)) as items:
                    async for item in items:
                        begun = True
                        self.note_success(member, faults)
                        yield item
                self.note_success(member, faults)  # a reply may hold nothing but tool calls
                return
            except ToolsRefused:
                self.note_success(member, faults)
                raise
            except ProviderError as fault:
                self.note_failure(member, fault)
                if begun:  # what has been passed on cannot be taken back
                    fault.in_mid_stream = fault.retry_after_s is not None  # and so worth starting over
                    raise
                faults[member] = fault


class FailoverChat(Failover[CheckedChat]):
    """NPCs with the same `key` share its members, with their connections and what has been learnt about them."""

    def __init__(
        self, ranks: Sequence[Sequence[CheckedChat]], stage: str, context: Context, key: Hashable = None
    ) -> None:
        super().__init__(ranks, stage, context.emit)
        self._context, self._key = context, key

    @property
    def capabilities(self) -> Capabilities:
        """Those of the member that would answer now, with the concurrency of its whole pool."""
        first = next(iter(self.candidates()), self.members[0])
        pool = (each.provider.capabilities.concurrency or 1 for each in self.members if each.rank == first.rank)
        return dataclasses.replace(first.provider.capabilities, concurrency=sum(pool))

    async def _open_member(self, member: Member[CheckedChat], stack: contextlib.AsyncExitStack) -> None:
        if self._key is None:
            return await super()._open_member(member, stack)
        key, opener = (self._key, self.members.index(member)), functools.partial(_opened, member.provider)
        member.provider = await stack.enter_async_context(self._context.shared.use(key, opener))

    async def prepare(self, prompt: Prompt) -> None:
        await self.prepare_all(lambda model: model.prepare(prompt))

    def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        return self.first_to_answer(lambda model: model.stream(dataclasses.replace(prompt, emit=self._emit)))


class FailoverSpeaker(Failover[TextToSpeech]):
    @property
    def gather_above_s(self) -> float:
        return next((getattr(member.provider, "gather_above_s", math.inf) for member in self.candidates()), math.inf)

    async def prepare(self, voice: VoiceChoice) -> None:
        await self.prepare_all(lambda speaker: speaker.prepare(voice))

    def speak(self, text: str, voice: VoiceChoice) -> AsyncGenerator[Clip, None]:
        return self.first_to_answer(lambda speaker: speaker.speak(text, voice))
