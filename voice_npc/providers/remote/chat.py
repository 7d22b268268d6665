"""What all remote language models share: a cap on concurrent requests, deadlines, and the budget."""

import asyncio
import contextlib
import dataclasses
import json
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import SecretStr

from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Capabilities, Prompt, Provider, ToolCall
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.service import Service
from voice_npc.providers.streams import OutOfTokens, whole_words, within_deadline
from voice_npc.settings import Settings

DEADLINE_S = 10.0
_MAX_WAITING_PER_SLOT = 50
_QUEUE_DEADLINES = 3
_REASONING_GAP_S = 0.3
HOSTED = Capabilities(context_tokens=32_000, tools=True, prompt_token_ms=0, small=False)


class Dialect(Provider, Protocol):
    capabilities: Capabilities

    @property
    def service(self) -> Service: ...

    @property
    def may_leak_reasoning(self) -> bool:
        """False if the service is known to keep reasoning apart from the reply."""

    async def warm(self, prompt: Prompt) -> None: ...

    def pieces(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        """Raises `ProviderError` if the stream ends before the reply does, and `OutOfTokens` at the limit."""


def endpoints(addresses: str, settings: Settings) -> list[tuple[str, int]]:
    """A pool is written `URL,URL#8`, where the number is that endpoint's own cap."""
    pool = []
    for address, _, cap in (entry.strip().partition("#") for entry in addresses.split(",") if entry.strip()):
        if cap and not (cap.isdecimal() and int(cap) > 0):
            raise InputError(f"After # an endpoint takes its number of concurrent requests, not {cap!r}.")
        pool.append((address, int(cap or settings.voice_npc_max_requests)))
    return pool or [("", settings.voice_npc_max_requests)]


def function_tools(prompt: Prompt) -> list[dict[str, Any]]:
    """In OpenAI's form, which Ollama has taken over."""
    return [{"type": "function", "function": dataclasses.asdict(tool)} for tool in prompt.tools]


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """For a service that takes back only an object, whatever its model wrote."""
    with contextlib.suppress(ValueError):
        if isinstance(arguments := json.loads(call.arguments), dict):
            return arguments
    return {}


@dataclass
class _Slots:
    free: asyncio.Semaphore
    wanted: int = 0


def extra_body(text: SecretStr | None, variable: str) -> dict[str, Any]:
    """What the operator wants added to each request."""
    with contextlib.suppress(ValueError):
        if isinstance(fields := json.loads(text.get_secret_value()) if text else {}, dict):
            return fields
    raise InputError(f'{variable} must be a JSON object, such as {{"top_p": 0.9}}.')


class RemoteChat:
    keeps_deadlines = True  # counted from when the request has its slot

    def __init__(self, dialect: Dialect, cap: int, budget: Budget | None, context: Context) -> None:
        self._dialect, self.cap, self._budget, self._context = dialect, cap, budget, context
        self._slots = _Slots(asyncio.Semaphore(cap))
        self._closing = contextlib.AsyncExitStack()

    @property
    def capabilities(self) -> Capabilities:
        return dataclasses.replace(self._dialect.capabilities, concurrency=self.cap)

    @property
    def service(self) -> Service:
        return self._dialect.service

    @property
    def reasoning_gap_s(self) -> float:
        return _REASONING_GAP_S if self._dialect.may_leak_reasoning else 0

    @property
    def load(self) -> float:
        return self._slots.wanted / self.cap

    async def open(self) -> None:
        async def own_slots(stack: contextlib.AsyncExitStack) -> _Slots:
            return self._slots

        await self._dialect.open()
        self._closing.push_async_callback(self._dialect.close)
        # By address, so that the cap holds across all NPCs and models.
        self._slots = await self._closing.enter_async_context(self._context.shared.use(self.service.url, own_slots))

    async def close(self) -> None:
        await self._closing.aclose()

    async def prepare(self, prompt: Prompt) -> None:
        await self._dialect.warm(prompt)

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        service, slots = self._dialect.service, self._slots
        async with contextlib.AsyncExitStack() as stack:
            slots.wanted += 1
            stack.callback(lambda: setattr(slots, "wanted", slots.wanted - 1))
            try:
                async with asyncio.timeout(
                    0 if self.load > _MAX_WAITING_PER_SLOT else _QUEUE_DEADLINES * service.deadline_s
                ):
                    await stack.enter_async_context(slots.free)
            except TimeoutError:
                raise ProviderError(f"{service} is busy with the {self.cap} requests it may have at once.") from None
            if self._budget:
                await self._budget.spend(requests=1)
            is_empty = True

            def report_calls(calls: Sequence[ToolCall]) -> None:
                nonlocal is_empty
                is_empty &= not calls
                prompt.report_calls(calls)

            request = dataclasses.replace(prompt, report_calls=report_calls)
            pieces = within_deadline(self._dialect.pieces(request), service.deadline_s, str(service))
            try:
                async for piece in await stack.enter_async_context(contextlib.aclosing(whole_words(pieces))):
                    is_empty &= not piece.strip()
                    yield piece
            except (ProviderError, OutOfTokens):
                raise
            except Exception as error:  # an SDK passes on whatever a server sends; its words may hold the key
                raise service.failed(f"its reply could not be read ({type(error).__name__}: {error})") from None
            if is_empty and prompt.messages[-1].role != "tool":  # after a call, it may have nothing to add
                raise service.failed("its reply was empty")
