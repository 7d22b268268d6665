"""OpenAI's chat completions, which vLLM, LM Studio, llama.cpp and NIM also serve."""

import asyncio
import base64
import dataclasses
import difflib
import json
import re
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import urlsplit

from voice_npc.errors import InputError, ProviderError, ToolsRefused
from voice_npc.providers import defaults
from voice_npc.providers.checked import REASONING_TOKENS
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Message, Prompt, ToolCall
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.chat import (
    DEADLINE_S,
    HOSTED,
    RemoteChat,
    arguments_of,
    endpoints,
    extra_body,
    function_tools,
)
from voice_npc.providers.remote.service import Service, checked_url, import_sdk, secret
from voice_npc.providers.streams import OutOfTokens
from voice_npc.settings import Settings

_OPENAI_URL = "https://api.openai.com/v1"
_THINKING = re.compile(r"(?i)think[>\]]|<\|channel")
_LISTING_DEADLINE_S = 3.0
_MAX_LISTED_MODELS = 30
_MAX_CALL_PARTS = 10_000


def openai_services(model: str, settings: Settings) -> list[tuple[Service, int]]:
    variable = "OPENAI_BASE_URL" if settings.openai_base_url else "OPENAI_API_ENDPOINT"
    key, deadline_s = secret(settings.openai_api_key, "OPENAI_API_KEY"), settings.voice_npc_deadline_s or DEADLINE_S
    services = []
    for address, cap in endpoints(settings.openai_base_url or settings.openai_api_endpoint or "", settings):
        url = checked_url(address or _OPENAI_URL, variable).rstrip("/").removesuffix("/chat/completions")
        if not key and url == _OPENAI_URL:
            raise InputError("OpenAI needs OPENAI_API_KEY. For another server, set OPENAI_BASE_URL.")
        url += "" if urlsplit(url).path else "/v1"
        services.append((Service("OpenAI", url, model, deadline_s, key, "OPENAI_API_KEY"), cap))
    return services


def create(model: str, context: Context) -> list[RemoteChat]:
    settings = context.settings
    model = model or defaults.current_model(
        settings.openai_model_default or defaults.OPENAI_CHAT, "OPENAI_MODEL_DEFAULT"
    )
    temperature, extra = (
        settings.openai_temperature_default,
        extra_body(settings.openai_extra_body, "OPENAI_EXTRA_BODY"),
    )
    return [
        RemoteChat(OpenAIDialect(service, temperature, extra), cap, Budget(settings) if service.key else None, context)
        for service, cap in openai_services(model, settings)
    ]


async def openai_client(service: Service) -> tuple[Any, Any]:
    """The SDK and a client that leaves deadlines and retries to us: its own are far too patient for speech."""
    sdk = await import_sdk("openai")

    def build() -> Any:
        client = sdk.AsyncOpenAI(api_key=service.key or "none", base_url=service.url, timeout=None, max_retries=0)
        _ = client.chat.completions  # imported on first use, which would otherwise be in the middle of a turn
        return client

    return sdk, await asyncio.to_thread(build)


class OpenAIDialect:
    """The switches for thinking are not standard, so they are sent only once a model is known to `think`."""

    def __init__(self, service: Service, temperature: float, extra: dict[str, Any], *, thinks: bool = False) -> None:
        self.service, self.capabilities = service, HOSTED
        self._is_openais = re.match(r"gpt-[5-9]|o\d", service.model) is not None
        self.may_leak_reasoning = not self._is_openais and service.url != _OPENAI_URL
        self._temperature, self._extra, self._thinks = temperature, extra, thinks
        self._refused: set[str] = set()

    async def open(self) -> None:
        self._sdk, self._client = await openai_client(self.service)

    async def close(self) -> None:
        await self._client.close()

    async def warm(self, prompt: Prompt) -> None:
        """A paid request is not worth a warm cache."""

    async def pieces(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        reason, tail, chunks, call_parts = None, "", None, list[Any]()
        try:
            async with await self._request(prompt) as chunks:
                async for chunk in chunks:
                    for choice in (getattr(chunk, "choices", None) or ())[:1]:
                        reason = getattr(choice, "finish_reason", None) or reason
                        text = self._text_in(delta := getattr(choice, "delta", None))
                        call_parts += (getattr(delta, "tool_calls", None) or [])[: _MAX_CALL_PARTS - len(call_parts)]
                        tail = (tail + text).rstrip()[-20:]
                        self._thinks |= bool(_THINKING.search(tail))
                        yield text
        except self._sdk.APIStatusError as error:
            if prompt.tools and error.status_code in (400, 404, 422, 500) and "tool" in _detail(error).lower():
                self.capabilities = dataclasses.replace(self.capabilities, tools=False)
                defaults.warn_once(f"{self.service} refused tools, so its model is asked closed questions instead.")
                raise ToolsRefused(f"{self.service} takes no tools.") from None
            fault = self.service.refused(error.status_code, _detail(error), error.response.headers)
            if error.status_code in (404, 410):
                fault = ProviderError(f"{fault}{await self._offered()}", lasting=True)
            raise fault from None
        except self._sdk.APIConnectionError:
            raise (self.service.cut_off() if chunks else self.service.unreachable()) from None
        except self._sdk.APIError as error:
            raise self.service.failed(str(error)) from None
        if reason:
            prompt.report_calls(_calls_in(call_parts))
        if reason == "length":
            self._thinks |= not tail
            raise OutOfTokens
        # A body that just stops raises nothing. Some servers never give a reason, so a whole sentence is let pass.
        seems_whole = (tail and (prompt.choices or prompt.schema)) or re.search(r"[.!?。！？][\"'”’)*]*$", tail)
        if not reason and (call_parts or not seems_whole):
            raise self.service.cut_off()

    def _text_in(self, delta: Any) -> str:
        """Mistral sends a list of typed parts in place of a string."""
        content = getattr(delta, "content", None) or ""
        parts = [{"text": each} if isinstance(each, str) else each for each in content] if type(content) is list else []
        self._thinks |= any(getattr(delta, key, None) for key in ("reasoning", "reasoning_content"))
        self._thinks |= any(part.get("type") == "thinking" for part in parts)
        return "".join(part["text"] for part in parts if part.get("type", "text") == "text") if parts else content

    async def _offered(self) -> str:
        """The service's models, the most alike first."""
        try:
            async with asyncio.timeout(_LISTING_DEADLINE_S):
                names = [model.id for model in (await self._client.models.list()).data]
        except Exception:  # it is only a hint, and many servers have no such list
            return ""
        close = difflib.get_close_matches(self.service.model, names, _MAX_LISTED_MODELS, 0)
        more = f", and {len(names) - len(close)} more" if len(names) > len(close) else ""
        return f" It offers: {', '.join(close)}{more}." if close else ""

    async def _request(self, prompt: Prompt) -> Any:
        """Models differ in the parameters that they take, so one that is refused is left out from then on."""
        while True:
            options, messages = self._options(prompt), list(map(_as_dict, prompt.messages))
            tools = {"tools": function_tools(prompt)} if prompt.tools else {}
            try:
                return await self._client.chat.completions.create(
                    model=self.service.model, messages=messages, stream=True, extra_body=options | tools | self._extra
                )
            except (self._sdk.BadRequestError, self._sdk.UnprocessableEntityError) as error:
                complaint = error.param or _detail(error)
                if not (blamed := [name for name in options if name in complaint and name not in self._extra]):
                    raise
                self._refused.add(blamed[0])

    def _options(self, prompt: Prompt) -> dict[str, Any]:
        options: dict[str, Any] = {}
        if self._is_openais:
            options["reasoning_effort"] = "none"
        elif self._thinks:
            options["chat_template_kwargs"] = {"enable_thinking": False}
            options["reasoning_effort"] = "low" if "gpt-oss" in self.service.model else "none"  # it has no "none"
        options["temperature"] = self._temperature if prompt.temperature is None else prompt.temperature
        modern = "max_tokens" in self._refused or (self._is_openais and "max_completion_tokens" not in self._refused)
        thinking = REASONING_TOKENS if self._is_openais and "reasoning_effort" in self._refused else 0
        options["max_completion_tokens" if modern else "max_tokens"] = prompt.max_tokens + thinking
        return {name: value for name, value in options.items() if name not in self._refused}


def _as_dict(message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.jpeg:
        url = f"data:image/jpeg;base64,{base64.b64encode(message.jpeg).decode()}"
        fields["content"] = [
            {"type": "image_url", "image_url": {"url": url}},
            {"type": "text", "text": message.content},
        ]
    if message.role == "tool":
        fields["tool_call_id"] = message.calls[0].id
    elif message.calls:
        fields["content"] = message.content or None
        fields["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(arguments_of(call))},
            }
            for call in message.calls
        ]
    return fields


def _calls_in(parts: list[Any]) -> list[ToolCall]:
    """A call's first part has its name. Some servers give every call the same index, or none."""
    calls: list[ToolCall] = []
    latest: dict[int | None, int] = {}
    for part in (part for part in parts if part.function):
        if part.function.name:
            latest[part.index] = len(calls)
            calls.append(ToolCall(part.id or f"call{len(calls):05}", part.function.name, ""))
        call = calls[latest[part.index]]
        calls[latest[part.index]] = dataclasses.replace(
            call, arguments=call.arguments + (part.function.arguments or "")
        )
    return calls


def _detail(error: Any) -> str:
    body = error.body if isinstance(error.body, dict) else {}
    return " ".join(str(body[key]) for key in ("code", "message", "title", "detail") if body.get(key)) or error.message
