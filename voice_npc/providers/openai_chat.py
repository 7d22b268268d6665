"""Any server that speaks OpenAI's chat completions."""

import asyncio
import importlib
from collections.abc import AsyncGenerator
from typing import Any

from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.protocols import Prompt
from voice_npc.settings import Settings

_OPENAI_URL = "https://api.openai.com/v1"
_DEFAULT_MODEL = "gpt-6-luna"
_DEADLINE_S = 30.0


class OpenAIChat:
    def __init__(self, model: str, settings: Settings) -> None:
        url = settings.openai_base_url or settings.openai_api_endpoint or _OPENAI_URL
        self._url = url.rstrip("/").removesuffix("/chat/completions")
        self._model = model or settings.openai_model_default or _DEFAULT_MODEL
        if settings.openai_api_key is None and self._url == _OPENAI_URL:
            raise InputError("The provider openai needs OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
        self._key = settings.openai_api_key.get_secret_value() if settings.openai_api_key else "none"

    async def open(self) -> None:
        self._sdk: Any = await asyncio.to_thread(importlib.import_module, "openai")
        self._client = self._sdk.AsyncOpenAI(api_key=self._key, base_url=self._url, timeout=_DEADLINE_S, max_retries=0)

    async def close(self) -> None:
        await self._client.close()

    async def prepare(self, prompt: Prompt) -> None:
        """A paid request is not worth a warm cache."""

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        messages = [{"role": message.role, "content": message.content} for message in prompt.messages]
        try:
            async with await self._client.chat.completions.create(
                model=self._model, messages=messages, stream=True, max_completion_tokens=prompt.max_tokens
            ) as chunks:
                async for chunk in chunks:
                    if chunk.choices and chunk.choices[0].delta.content:
                        yield chunk.choices[0].delta.content
        except self._sdk.APIError as error:
            raise ProviderError(f"{self._url}: {error.message}".replace(self._key, "***")) from None
