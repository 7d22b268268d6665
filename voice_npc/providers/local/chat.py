"""A local chat model. On a CPU it is driven one short step at a time, so that the scheduler can put speech first."""

import asyncio
import functools
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from voice_npc.providers.context import Context
from voice_npc.providers.local import tool_calls
from voice_npc.providers.local.catalog import as_gguf, chat_recipe, languages_of
from voice_npc.providers.local.devices import chosen_gpu
from voice_npc.providers.local.llama import CpuLlama, GpuLlama
from voice_npc.providers.local.onnx_chat import OnnxChat
from voice_npc.providers.local.scheduler import Priority, scheduler, take_ticket
from voice_npc.providers.local.shared import Lease, thread_count
from voice_npc.providers.local.stepping import CONTEXT_TOKENS, SteppedModel
from voice_npc.providers.local.store import ensure
from voice_npc.providers.protocols import Capabilities, Prompt
from voice_npc.providers.streams import whole_words
from voice_npc.settings import Settings


class LocalChat:
    keeps_deadlines, reasoning_gap_s = True, 0  # a slow machine is no fault

    def __init__(self, model: str, settings: Settings) -> None:
        self.gpu, file = chosen_gpu(settings), Path(model).expanduser()
        self.source = (
            file.resolve() if file.is_file() else as_gguf(chat_recipe(model)) if self.gpu else chat_recipe(model)
        )
        spoken = None if isinstance(self.source, Path) else languages_of(self.source)
        self.capabilities = Capabilities(context_tokens=CONTEXT_TOKENS, schemas=True, concurrency=1, languages=spoken)
        self._settings = settings
        self._lease: Lease[SteppedModel] = Lease()

    async def open(self) -> None:
        source, threads = self.source, thread_count(self._settings)
        path = source if isinstance(source, Path) else await ensure(source, self._settings.voice_npc_models_dir)
        file = path if isinstance(source, Path) else next(path.glob("*.gguf"), None)
        llama = GpuLlama if self.gpu else CpuLlama
        await self._lease.acquire(
            (path, self.gpu) if self.gpu else path, lambda: llama(file, threads) if file else OnnxChat(path, threads)
        )
        self.capabilities = replace(self._lease.model.capabilities, languages=self.capabilities.languages)

    async def close(self) -> None:
        await self._lease.release()

    async def prepare(self, prompt: Prompt) -> None:
        async for _ in self._run(self._lease.model.prefill(prompt), lambda: Priority.BACKGROUND):
            pass

    def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        pieces = whole_words(self._pieces(prompt)) if self.gpu else self._pieces(prompt)
        return tool_calls.speech_before_calls(pieces, prompt) if prompt.tools else pieces

    async def _pieces(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        def priority() -> Priority:
            return (
                Priority.BACKGROUND
                if prompt.background
                else Priority.LIVE_REPLY
                if prompt.is_live()
                else Priority.DRAFT
            )

        odds: dict[str, float] = {}  # the caller's own function must run on its own thread
        steps = self._lease.model.write(replace(prompt, report_odds=odds.update), self._settings.voice_npc_seed)
        async for piece in self._run(steps, priority):
            yield piece
        if odds:
            prompt.report_odds(odds)

    async def _run(self, steps: Iterator[str], priority: Callable[[], Priority]) -> AsyncGenerator[str, None]:
        step, ticket = functools.partial(next, steps, None), take_ticket()
        while (
            text := await (asyncio.to_thread(step) if self.gpu else scheduler.run(priority(), step, ticket))
        ) is not None:
            if text:
                yield text


def create(model: str, context: Context) -> list[Any]:
    return [LocalChat(model, context.settings)]
