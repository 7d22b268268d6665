"""OpenAI's chat completions, which vLLM, LM Studio, llama.cpp and NIM also serve."""

import asyncio
import difflib
import re
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import urlsplit

from voice_npc.errors import InputError, ProviderError
from voice_npc.providers import defaults
from voice_npc.providers.checked import REASONING_TOKENS
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import Prompt
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.chat import DEADLINE_S, RemoteChat, as_dicts, endpoints, extra_body
from voice_npc.providers.remote.service import Service, checked_url, import_sdk, secret
from voice_npc.providers.streams import OutOfTokens
from voice_npc.settings import Settings

_OPENAI_URL = "https://api.openai.com/v1"
_THINKING = re.compile(r"(?i)think[>\]]|<\|channel")
_LISTING_DEADLINE_S = 3.0
_MAX_LISTED_MODELS = 30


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
        RemoteChat(OpenAIDialect(service, temperature, extra), cap, Budget(settings) if service.key else None)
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
        self.service = service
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
        reason, tail, chunks = None, "", None
        try:
            async with await self._request(prompt) as chunks:
                async for chunk in chunks:
                    for choice in (getattr(chunk, "choices", None) or ())[:1]:
                        reason = getattr(choice, "finish_reason", None) or reason
                        text = self._text_in(getattr(choice, "delta", None))
                        tail = (tail + text).rstrip()[-20:]
                        self._thinks |= bool(_THINKING.search(tail))
                        yield text
        except self._sdk.APIStatusError as error:
            fault = self.service.refused(error.status_code, _detail(error), error.response.headers)
            if error.status_code in (404, 410):
                fault = ProviderError(f"{fault}{await self._offered()}", lasting=True)
            raise fault from None
        except self._sdk.APIConnectionError:
            raise (self.service.cut_off() if chunks else self.service.unreachable()) from None
        except self._sdk.APIError as error:
            raise self.service.failed(str(error)) from None
        if reason == "length":
            self._thinks |= not tail
            raise OutOfTokens
        # A body that just stops raises nothing. Some servers never give a reason, so a whole sentence is let pass.
        if not (reason or (tail and (prompt.choices or prompt.schema)) or re.search(r"[.!?。！？][\"'”’)*]*$", tail)):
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
            options = self._options(prompt)
            try:
                return await self._client.chat.completions.create(
                    model=self.service.model, messages=as_dicts(prompt), stream=True, extra_body=options | self._extra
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


def _detail(error: Any) -> str:
    body = error.body if isinstance(error.body, dict) else {}
    return " ".join(str(body[key]) for key in ("code", "message", "title", "detail") if body.get(key)) or error.message
