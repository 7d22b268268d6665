"""Anthropic's Claude, through the optional `anthropic` SDK."""

import asyncio
import dataclasses
import importlib.util
import itertools
from collections.abc import AsyncGenerator, Iterator
from typing import Any

from voice_npc.errors import InputError
from voice_npc.providers import defaults
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Message, Prompt, ToolCall
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.chat import DEADLINE_S, HOSTED, RemoteChat, arguments_of, endpoints, extra_body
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
        RemoteChat(
            ClaudeDialect(Service("Claude", url, model, deadline_s, key, _KEY), extra), cap, Budget(settings), context
        )
        for url, cap in pool
    ]


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.calls[0].id, "content": message.content}]
    uses = [
        {"type": "tool_use", "id": each.id, "name": each.name, "input": arguments_of(each)} for each in message.calls
    ]
    return [{"type": "text", "text": message.content}] * bool(message.content.strip()) + uses


def _turns(prompt: Prompt) -> Iterator[dict[str, Any]]:
    """The results of one round of calls make one turn of the user's."""
    spoken = (message for message in prompt.messages if message.role != "system")
    for role, (first, *rest) in itertools.groupby(spoken, lambda message: message.role):
        content = [block for each in (first, *rest) for block in _blocks(each)] if first.calls else first.content
        yield {"role": "user" if role == "tool" else role, "content": content}


class ClaudeDialect:
    may_leak_reasoning, capabilities = False, HOSTED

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
        tools = [
            {"name": each.name, "description": each.description, "input_schema": each.parameters}
            for each in prompt.tools
        ]
        events, calls = None, dict[int, ToolCall]()
        try:
            async with await self._messages.create(
                model=self.service.model,
                system=system,
                messages=list(_turns(prompt)),
                max_tokens=prompt.max_tokens,
                stream=True,
                extra_body=({"tools": tools} if tools else {}) | self._extra,
            ) as events:
                async for event in events:
                    if event.type == "content_block_delta" and event.delta.type == "text_delta":
                        yield event.delta.text
                    elif event.type == "content_block_start" and event.content_block.type == "tool_use":
                        calls[event.index] = ToolCall(event.content_block.id, event.content_block.name, "")
                    elif event.type == "content_block_delta" and (call := calls.get(event.index)):
                        calls[event.index] = dataclasses.replace(
                            call, arguments=call.arguments + event.delta.partial_json
                        )
                    elif event.type == "message_delta" and event.delta.stop_reason == "max_tokens":
                        prompt.report_calls(list(calls.values()))
                        raise OutOfTokens
                    elif event.type == "message_stop":
                        prompt.report_calls(list(calls.values()))
                        return
        except self._sdk.APIStatusError as error:
            if events:  # an error event inside a stream that began well
                raise self.service.failed(error.message) from None
            raise self.service.refused(error.status_code, error.message, error.response.headers) from None
        except (self._sdk.APIConnectionError, self._http.HTTPError, ValueError):
            if not events:
                raise self.service.unreachable() from None
        raise self.service.cut_off()
