"""Anthropic's Claude, through the optional `anthropic` SDK."""

import asyncio
import importlib.util
from collections.abc import AsyncGenerator
from typing import Any

from voice_npc.errors import InputError
from voice_npc.providers import defaults
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Prompt
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.chat import DEADLINE_S, RemoteChat, as_dicts, endpoints, extra_body
from voice_npc.providers.remote.service import Service, checked_url, import_sdk, secret
from voice_npc.providers.streams import OutOfTokens

_KEY = "ANTHROPIC_API_KEY"


def create(model: str, context: Context) -> list[RemoteChat]:
    settings = context.settings
    if importlib.util.find_spec("anthropic") is None:
        raise InputError("The provider claude needs an extra package. Run: pip install anthropic")
    if not (key := secret(settings.anthropic_api_key, _KEY)):
        raise InputError(f"The provider claude needs {_KEY}.")
    model, deadline_s = model or defaults.CLAUDE_CHAT, settings.voice_npc_deadline_s or DEADLINE_S
    pool = [
        (checked_url(url, "ANTHROPIC_BASE_URL"), cap) for url, cap in endpoints(settings.anthropic_base_url, settings)
    ]
    extra = extra_body(settings.anthropic_extra_body, "ANTHROPIC_EXTRA_BODY")
    return [
        RemoteChat(ClaudeDialect(Service("Claude", url, model, deadline_s, key, _KEY), extra), cap, Budget(settings))
        for url, cap in pool
    ]


class ClaudeDialect:
    may_leak_reasoning = False

    def __init__(self, service: Service, extra: dict[str, Any]) -> None:
        self.service, self._extra = service, extra

    async def open(self) -> None:
        self._sdk, self._http = await import_sdk("anthropic"), await import_sdk("httpx2")
        self._client = await asyncio.to_thread(
            self._sdk.AsyncAnthropic, api_key=self.service.key, base_url=self.service.url, max_retries=0
        )
        self._messages = await asyncio.to_thread(getattr, self._client, "messages")  # imported on first use

    async def close(self) -> None:
        await self._client.close()

    async def warm(self, prompt: Prompt) -> None:
        """A paid request is not worth a warm cache."""

    async def pieces(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        system = "\n".join(message.content for message in prompt.messages if message.role == "system")
        turns, events = [message for message in as_dicts(prompt) if message["role"] != "system"], None
        try:
            async with await self._messages.create(
                model=self.service.model,
                system=system,
                messages=turns,
                max_tokens=prompt.max_tokens,
                stream=True,
                extra_body=self._extra,
            ) as events:
                async for event in events:
                    if event.type == "content_block_delta" and event.delta.type == "text_delta":
                        yield event.delta.text
                    elif event.type == "message_delta" and event.delta.stop_reason == "max_tokens":
                        raise OutOfTokens
                    elif event.type == "message_stop":
                        return
        except self._sdk.APIStatusError as error:
            if events:  # an error event inside a stream that began well
                raise self.service.failed(error.message) from None
            raise self.service.refused(error.status_code, error.message, error.response.headers) from None
        except (self._sdk.APIConnectionError, self._http.HTTPError, ValueError):
            if not events:
                raise self.service.unreachable() from None
        raise self.service.cut_off()
