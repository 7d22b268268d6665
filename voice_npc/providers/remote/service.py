"""One remote endpoint, and the message that each of its faults gets."""

import asyncio
import contextlib
import importlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from voice_npc.errors import InputError, ProviderError

_MAX_DETAIL_CHARACTERS = 300


def secret(value: SecretStr | None, variable: str) -> str:
    key = value.get_secret_value().strip() if value else ""
    if not (key.isascii() and key.isprintable()):  # an HTTP library would quote it in its complaint
        raise InputError(f"{variable} holds a character that no key has. Paste it again.")
    return key


def checked_url(url: str, variable: str) -> str:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and parts.port != 0:
            return parts.geturl()
    except ValueError:
        pass
    raise InputError(f"{variable} is not a URL. It should look like https://HOST[:PORT]/PATH.")


async def import_sdk(name: str) -> Any:
    """On a thread, since some take a second."""
    return await asyncio.to_thread(importlib.import_module, name)


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    model: str
    deadline_s: float
    key: str = field(default="", repr=False)
    key_variable: str = "its key"
    if_unknown_model: str = "Check the model's name."
    if_unreachable: str = "Is the server running, and the address right?"

    def __str__(self) -> str:
        return f"{self.name} at {urlsplit(self.url).netloc.rpartition('@')[2]}"

    def refused(self, status: int, detail: str = "", headers: Mapping[str, str] | None = None) -> ProviderError:
        words = detail.lower()
        if status == 401:
            return ProviderError(f"{self} rejected the key. Check {self.key_variable}.", lasting=True)
        if status == 402 or "insufficient_quota" in words or "credit balance" in words:
            return ProviderError(f"The quota for {self} is used up. Add credit to the account.", lasting=True)
        if status == 410:
            return ProviderError(f"{self} has withdrawn the model {self.model!r}. Name another.", lasting=True)
        if status == 404 or "model_not_found" in words:
            return ProviderError(f"{self} has no model {self.model!r}. {self.if_unknown_model}", lasting=True)
        if status == 403:
            message = f"{self} does not allow the model {self.model!r} with this key. {self.if_unknown_model}"
            return ProviderError(message, lasting=True)
        if status == 429:
            after = (headers or {}).get("retry-after", "")
            retry_after_s = float(after) if after.replace(".", "", 1).isdecimal() else 0
            return ProviderError(f"{self} is limiting the rate of requests (429).", retry_after_s=retry_after_s)
        if status >= 500 or status in (408, 409):
            return self.failed(f"status {status}. {detail}")
        return ProviderError(f"{self} refused the request ({status}): {self._tidy(detail)}.")

    def failed(self, detail: str) -> ProviderError:
        return ProviderError(f"{self} failed: {self._tidy(detail)}.", retry_after_s=0)

    def unreachable(self) -> ProviderError:
        return ProviderError(f"Cannot reach {self}. {self.if_unreachable}", retry_after_s=0)

    def cut_off(self) -> ProviderError:
        return ProviderError(f"The connection to {self} was cut in mid-stream.", retry_after_s=0)

    def silent(self) -> ProviderError:
        return ProviderError(
            f"{self} sent nothing for {self.deadline_s:g} s. If it is only slow, raise VOICE_NPC_DEADLINE_S."
        )

    @contextlib.asynccontextmanager
    async def deadline(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self.deadline_s):
                yield
        except TimeoutError:
            raise self.silent() from None

    def _tidy(self, detail: str) -> str:
        hidden = detail.replace(self.key, "***") if self.key else detail
        return " ".join(hidden.split())[:_MAX_DETAIL_CHARACTERS].rstrip(".")
