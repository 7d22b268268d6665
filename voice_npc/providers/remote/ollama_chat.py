"""Ollama, on its native /api/chat."""

import asyncio
import contextlib
import dataclasses
import json
import re
from collections.abc import AsyncGenerator
from typing import Any

from voice_npc.errors import InputError, ToolsRefused
from voice_npc.events import Usage
from voice_npc.providers import defaults
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import SMALL_MODEL_PARAMETERS, Capabilities, Message, Prompt, ToolCall
from voice_npc.providers.remote.chat import RemoteChat, arguments_of, endpoints, extra_body, function_tools
from voice_npc.providers.remote.service import Service, checked_url, import_sdk
from voice_npc.providers.streams import OutOfTokens

_DEADLINE_S = 20.0  # it often runs on a CPU
_LOADING_DEADLINE_S = 180.0
_TEMPERATURE = 0.7
_CONTEXT_TOKENS = 4096  # the least that the server gives a model unasked


def _url(host: str) -> str:
    """OLLAMA_HOST is also the server's own setting, so it may be a bare host, or only a port."""
    if "://" not in host:
        host = "127.0.0.1" + host if host[:1] in ("", ":") else host.replace("0.0.0.0", "127.0.0.1", 1)
        host = f"http://{host}" + ("" if re.search(r":\d+", host.rpartition("]")[2]) else ":11434")
    return checked_url(host, "OLLAMA_HOST")


def create(model: str, context: Context) -> list[RemoteChat]:
    settings, model = context.settings, model or defaults.OLLAMA_CHAT
    hints = {"if_unknown_model": f"Run: ollama pull {model}", "if_unreachable": "Start it with: ollama serve"}
    deadline_s = settings.voice_npc_deadline_s or _DEADLINE_S
    return [
        RemoteChat(
            OllamaDialect(Service("Ollama", _url(host), model, deadline_s, **hints), context), cap, None, context
        )
        for host, cap in endpoints(settings.ollama_host, settings)
    ]


class OllamaDialect:
    may_leak_reasoning = True

    def __init__(self, service: Service, context: Context) -> None:
        self.service = service
        self.capabilities = Capabilities(schemas=True)
        self._slowest_token_ms = 0.0
        keep_alive = context.settings.ollama_keep_alive
        self._keep_alive = int(keep_alive) if re.fullmatch(r"-?\d+", keep_alive) else keep_alive
        self._warmed = self._described = False
        self._extra = extra_body(context.settings.ollama_extra_body, "OLLAMA_EXTRA_BODY")
        if self._extra.keys() - {"think", "options"} or not isinstance(self._extra.get("options", {}), dict):
            raise InputError('OLLAMA_EXTRA_BODY takes think and options, as in {"options": {"num_ctx": 8192}}.')

    async def open(self) -> None:
        self._sdk, self._http = await import_sdk("ollama"), await import_sdk("httpx")
        self._client = await asyncio.to_thread(self._sdk.AsyncClient, self.service.url)
        await self._describe()

    async def close(self) -> None:
        await self._client.close()

    async def warm(self, prompt: Prompt) -> None:
        """Once: loads the model and the persona's prefix, which takes far longer than a turn may."""
        if not self._warmed:
            self._warmed = True
            async with dataclasses.replace(self.service, deadline_s=_LOADING_DEADLINE_S).deadline():
                async for _ in self._parts(dataclasses.replace(prompt, max_tokens=1)):
                    pass

    async def _describe(self) -> None:
        """A server that does not say what its model can do is taken to have a small one."""
        with contextlib.suppress(self._sdk.ResponseError, self._http.HTTPError, OSError, ValueError):
            async with asyncio.timeout(self.service.deadline_s):
                shown = await self._client.show(self.service.model)
            self._described = True
            small = (shown.modelinfo or {}).get("general.parameter_count", 0) < SMALL_MODEL_PARAMETERS
            self.capabilities = dataclasses.replace(
                self.capabilities,
                context_tokens=self._extra.get("options", {}).get("num_ctx", _CONTEXT_TOKENS),
                tools="tools" in (shown.capabilities or ()),
                prompt_token_ms=Capabilities.prompt_token_ms if small else 0,
                small=small,
            )

    def _note_speed(self, last: Any) -> None:
        """The count includes cached tokens, so the slowest request is the truest."""
        if last.prompt_eval_count and last.prompt_eval_duration:
            self._slowest_token_ms = max(
                self._slowest_token_ms, last.prompt_eval_duration / 1e6 / last.prompt_eval_count
            )
            self.capabilities = dataclasses.replace(self.capabilities, prompt_token_ms=self._slowest_token_ms)

    async def pieces(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        calls: list[ToolCall] = []
        if not self._described:  # the server may have been started, or the model pulled, since
            await self._describe()
        async with contextlib.aclosing(self._parts(prompt)) as parts:
            async for part in parts:
                for each in part.message.tool_calls or ():
                    calls.append(ToolCall(str(len(calls)), each.function.name, json.dumps(each.function.arguments)))
                if part.done:
                    prompt.emit(_usage(part))
                    prompt.report_calls(calls)
                yield part.message.content or ""
                if part.done_reason == "length":
                    raise OutOfTokens

    async def _parts(self, prompt: Prompt) -> AsyncGenerator[Any, None]:
        part, temperature = None, _TEMPERATURE if prompt.temperature is None else prompt.temperature
        try:
            stream = await self._client.chat(
                self.service.model,
                list(map(_as_dict, prompt.messages)),
                tools=function_tools(prompt),
                stream=True,
                # Thinking is silence, and can use up every token. gpt-oss takes only a level.
                think=self._extra.get("think", "low" if "gpt-oss" in self.service.model else False),
                format={"type": "string", "enum": list(prompt.choices)} if prompt.choices else prompt.schema,
                keep_alive=self._keep_alive,
                options={
                    "num_predict": prompt.max_tokens,
                    "temperature": temperature,
                    **self._extra.get("options", {}),
                },
            )
            async with contextlib.aclosing(stream):
                async for part in stream:
                    self._note_speed(part)
                    yield part
        except self._sdk.ResponseError as error:
            if prompt.tools and "not support tools" in error.error:
                self.capabilities = dataclasses.replace(self.capabilities, tools=False)
                raise ToolsRefused(f"{self.service} takes no tools.") from None
            # An error line in the middle of a stream has no status.
            raise self.service.refused(error.status_code if error.status_code > 0 else 500, error.error) from None
        except (ConnectionError, self._http.HTTPError, ValueError):
            if part is None:
                raise self.service.unreachable() from None
        if part is None or not part.done:
            raise self.service.cut_off()


def _as_dict(message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        return fields | {"tool_name": message.calls[0].name}
    calls = [{"function": {"name": call.name, "arguments": arguments_of(call)}} for call in message.calls]
    return fields | {"images": [message.jpeg] if message.jpeg else None, "tool_calls": calls or None}


def _usage(last: Any) -> Usage:
    nanoseconds = last.load_duration, last.prompt_eval_duration, last.eval_duration, last.total_duration
    load_ms, prompt_ms, generation_ms, total_ms = (round((each or 0) / 1e6) for each in nanoseconds)
    return Usage(
        prompt_tokens=last.prompt_eval_count or 0,
        reply_tokens=last.eval_count or 0,
        load_ms=load_ms,
        prompt_ms=prompt_ms,
        generation_ms=generation_ms,
        total_ms=total_ms,
    )
