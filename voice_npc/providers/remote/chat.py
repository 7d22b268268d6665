"""What all remote language models share: a cap on concurrent requests, deadlines, and the budget."""

import asyncio
import base64
import contextlib
import json
import weakref
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import SecretStr

from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.protocols import Message, Prompt, Provider
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.service import Service
from voice_npc.providers.streams import OutOfTokens, whole_words, within_deadline
from voice_npc.settings import Settings

DEADLINE_S = 10.0
_MAX_WAITING_PER_SLOT = 50
_QUEUE_DEADLINES = 3
_PAUSE_S = 0.3


class Dialect(Provider, Protocol):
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


def as_dicts(prompt: Prompt) -> list[dict[str, Any]]:
    return [{"role": message.role, "content": _content(message)} for message in prompt.messages]


def _content(message: Message) -> object:
    if not message.jpeg:
        return message.content
    url = f"data:image/jpeg;base64,{base64.b64encode(message.jpeg).decode()}"
    return [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": message.content}]


@dataclass
class _Slots:
    free: asyncio.Semaphore
    wanted: int = 0


# By address, so that the cap holds across all the NPCs on an event loop.
_slots: "weakref.WeakValueDictionary[tuple[int, str], _Slots]" = weakref.WeakValueDictionary()


def extra_body(text: SecretStr | None, variable: str) -> dict[str, Any]:
    """What the operator wants added to each request."""
    with contextlib.suppress(ValueError):
        if isinstance(fields := json.loads(text.get_secret_value()) if text else {}, dict):
            return fields
    raise InputError(f'{variable} must be a JSON object, such as {{"top_p": 0.9}}.')


class RemoteChat:
    deadline_s = None  # counted here, from when the request has its slot

    def __init__(self, dialect: Dialect, cap: int, budget: Budget | None) -> None:
        self._dialect, self.cap, self._budget = dialect, cap, budget

    @property
    def service(self) -> Service:
        return self._dialect.service

    @property
    def pause_s(self) -> float:
        return _PAUSE_S if self._dialect.may_leak_reasoning else 0

    @property
    def load(self) -> float:
        return self._slots.wanted / self.cap

    async def open(self) -> None:
        key = id(asyncio.get_running_loop()), self._dialect.service.url
        self._slots = _slots.setdefault(key, _Slots(asyncio.Semaphore(self.cap)))
        await self._dialect.open()

    async def close(self) -> None:
        await self._dialect.close()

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
            pieces = within_deadline(self._dialect.pieces(prompt), service.deadline_s, str(service))
            is_empty = True
            try:
                async for piece in await stack.enter_async_context(contextlib.aclosing(whole_words(pieces))):
                    is_empty &= not piece.strip()
                    yield piece
            except (ProviderError, OutOfTokens):
                raise
            except Exception as error:  # an SDK passes on whatever a server sends; its words may hold the key
                raise service.failed(f"its reply could not be read ({type(error).__name__}: {error})") from None
            if is_empty:
                raise service.failed("its reply was empty")
