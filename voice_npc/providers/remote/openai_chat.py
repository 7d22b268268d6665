"""OpenAI's chat completions, which vLLM, LM Studio, llama.cpp and NIM also serve."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import urlsplit

from voice_npc.errors import InputError
from voice_npc.providers import defaults
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Prompt
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.chat import DEADLINE_S, RemoteChat, as_dicts, endpoints
from voice_npc.providers.remote.service import Service, checked_url, import_sdk, secret
from voice_npc.settings import Settings

_OPENAI_URL = "https://api.openai.com/v1"
_REASONING_TOKENS = 2000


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
    return [
        RemoteChat(
            OpenAIDialect(service, settings.openai_temperature_default), cap, Budget(settings) if service.key else None
        )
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
    def __init__(self, service: Service, temperature: float) -> None:
        self.service = service
        self._temperature = temperature
        self._refused: set[str] = set()

    async def open(self) -> None:
        self._sdk, self._client = await openai_client(self.service)

    async def close(self) -> None:
        await self._client.close()

    async def warm(self, prompt: Prompt) -> None:
        """A paid request is not worth a warm cache."""

    async def pieces(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        finished, last, chunks = False, "", None
        try:
            async with await self._request(prompt) as chunks:
                async for chunk in chunks:
                    for choice in (getattr(chunk, "choices", None) or ())[:1]:
                        finished |= bool(getattr(choice, "finish_reason", None))
                        if text := getattr(getattr(choice, "delta", None), "content", None):
                            last = text.strip() or last
                            yield text
        except self._sdk.APIStatusError as error:
            raise self.service.refused(error.status_code, _detail(error), error.response.headers) from None
        except self._sdk.APIConnectionError:
            raise (self.service.cut_off() if chunks else self.service.unreachable()) from None
        except (self._sdk.APIError, json.JSONDecodeError) as error:
            raise self.service.failed(str(error)) from None
        # A body that just stops raises nothing. Some servers never give a reason, so a whole sentence is let pass.
        if (
            not finished
            and not (last and (prompt.choices or prompt.schema))
            and not re.search(r"[.!?。！？][\"'”’)*]*$", last)
        ):
            raise self.service.cut_off()

    async def _request(self, prompt: Prompt) -> Any:
        """Models differ in the parameters that they take, so one that is refused is left out from then on."""
        while True:
            options = self._options(prompt)
            try:
                return await self._client.chat.completions.create(
                    model=self.service.model, messages=as_dicts(prompt), stream=True, **options
                )
            except self._sdk.BadRequestError as error:
                blamed = [
                    name for name in options if name in (error.param or _detail(error)) and name not in self._refused
                ]
                if not blamed:
                    raise
                self._refused.add(blamed[0])

    def _options(self, prompt: Prompt) -> dict[str, Any]:
        reasons = re.match(r"gpt-[5-9]|o\d", self.service.model) is not None
        options: dict[str, Any] = {"reasoning_effort": "none"} if reasons else {}
        options["temperature"] = self._temperature if prompt.temperature is None else prompt.temperature
        modern = "max_tokens" in self._refused or (reasons and "max_completion_tokens" not in self._refused)
        thinking = _REASONING_TOKENS if "reasoning_effort" in self._refused else 0
        options["max_completion_tokens" if modern else "max_tokens"] = prompt.max_tokens + thinking
        return {name: value for name, value in options.items() if name not in self._refused}


def _detail(error: Any) -> str:
    body = error.body if isinstance(error.body, dict) else {}
    return " ".join(str(body[key]) for key in ("code", "message", "title", "detail") if body.get(key)) or error.message
