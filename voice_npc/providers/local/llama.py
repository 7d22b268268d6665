"""A llama.cpp chat model, driven one short step at a time so that the scheduler can put speech first."""

import asyncio
import dataclasses
import functools
import json
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Any

from voice_npc.errors import ProviderError
from voice_npc.providers.context import Context
from voice_npc.providers.local import tool_calls
from voice_npc.providers.local.catalog import chat_recipe
from voice_npc.providers.local.llama_server import CONTEXT_TOKENS, LlamaServer
from voice_npc.providers.local.prompt_cache import MIN_SHIFTED_TOKENS, PromptCache
from voice_npc.providers.local.scheduler import Priority, scheduler, take_ticket
from voice_npc.providers.local.shared import Lease, thread_count
from voice_npc.providers.local.store import ensure
from voice_npc.providers.protocols import SMALL_MODEL_PARAMETERS, Capabilities, Message, Prompt, Tool
from voice_npc.settings import Settings

_BATCH_TOKENS = 16  # the smallest batch that runs at full speed
_IDLE_BATCH_TOKENS, _LONG_PROMPT_TOKENS = 4, 48  # a step that is running holds up recognition
_DEFAULT_TEMPERATURE = 0.5
_PRESENCE_PENALTY = 0.3  # with none a small model repeats its last reply; with more it will not repeat a price
# Small models ignore "two sentences", and invent more the longer they go on. So from the second full stop on, each
# makes ending there likelier.
_STOP_BIAS_PER_SENTENCE = 2.5
_MAX_WORD_TOKENS = 8
_CAPABILITIES = Capabilities(context_tokens=CONTEXT_TOKENS, schemas=True, concurrency=1)
_REST_TO_COME = "\ue000"


class _Llama:
    """The blocking side. Each method is one step, and is correct whatever steps other callers ran before it."""

    def __init__(self, model: Path, threads: int) -> None:
        self.server = LlamaServer(model, threads)

    def load(self) -> None:
        self.server.start()
        self._cache = PromptCache(self.server)
        properties, parameters = self.server.call("/props"), self.server.call("/models")["data"][0]["meta"]["n_params"]
        tools, end_of_turn = tool_calls.is_in(properties["chat_template"]), properties["eos_token"]
        self.capabilities = dataclasses.replace(_CAPABILITIES, tools=tools, small=parameters < SMALL_MODEL_PARAMETERS)
        self.stop_tokens: list[int] = self.server.call("/tokenize", content=end_of_turn)["tokens"][-1:]

    def unload(self) -> None:
        self.server.stop()

    def tokenise(self, messages: tuple[Message, ...], room: int, tools: tuple[Tool, ...] = ()) -> list[int]:
        if not self.server.alive:
            self.load()
        chat = list(map(tool_calls.as_dict, messages))
        options: dict[str, Any] = {"chat_template_kwargs": {"enable_thinking": False}}
        if tools:
            options["tools"] = [{"type": "function", "function": dataclasses.asdict(tool)} for tool in tools]
        while True:
            text = self.server.call("/apply-template", messages=chat, **options)
            known_text = text["prompt"].rpartition(_REST_TO_COME)[0] if not room else text["prompt"]
            tokens: list[int] = self.server.call("/tokenize", content=known_text, add_special=True)["tokens"]
            if len(tokens) + room < CONTEXT_TOKENS:
                return tokens
            if len(chat) < 4:
                raise ProviderError(f"The prompt needs {len(tokens)} tokens; the local model holds {CONTEXT_TOKENS}.")
            del chat[1:3]  # the oldest exchange

    def checkpoint(self, prompt: Prompt) -> int:
        """After how many tokens a model that cannot rewind is saved. The last may merge with what follows."""
        if self._cache.can_rewind:
            return 0
        return len(self.tokenise((*prompt.messages[:-1], Message("user", _REST_TO_COME)), 0, prompt.tools)) - 1

    def prefill(self, thread: str, tokens: list[int], checkpoint: int) -> bool:
        """Evaluates one more batch, unless there is none left."""
        known = self._cache.select(thread, tokens)
        if self._cache.held[: len(tokens)] == tokens:
            return True
        size = _BATCH_TOKENS if len(tokens) - known > _LONG_PROMPT_TOKENS else _IDLE_BATCH_TOKENS
        self._read(thread, tokens[: known + size], known, checkpoint)
        return self._cache.held == tokens

    def predict(self, thread: str, tokens: list[int], checkpoint: int, sampling: dict[str, Any]) -> Any:
        """The server's answer, or None if this step went to a batch of the prompt."""
        known = self._cache.select(thread, tokens[:-1])
        if known >= checkpoint and known + _BATCH_TOKENS >= len(tokens):
            return self._complete(tokens, sampling)
        self._read(thread, tokens[: known + _BATCH_TOKENS], known, checkpoint)
        return None

    def _read(self, thread: str, tokens: list[int], known: int, checkpoint: int) -> None:
        self._complete(tokens[:checkpoint] if known < checkpoint else tokens, {})
        if len(self._cache.held) == checkpoint:
            self._cache.save(thread)

    def _complete(self, tokens: list[int], sampling: dict[str, Any]) -> Any:
        # Shifting is for a conversation's own trimmed history, never for what another one left behind.
        goes_on = tokens[: len(self._cache.held)] == self._cache.held
        shift = MIN_SHIFTED_TOKENS if self._cache.can_shift and not goes_on else 0
        self._cache.held = []
        answer = self.server.call(
            "/completion",
            prompt=tokens,
            n_cache_reuse=shift,
            return_tokens=True,
            response_fields=["tokens", "stop_type", "content"],
            **{"n_predict": 1, **sampling},
        )
        self._cache.held = tokens + answer["tokens"][:-1]
        return answer

    def text_of(self, tokens: list[int]) -> str:
        return str(self.server.call("/detokenize", tokens=tokens)["content"])


def _sampling(prompt: Prompt) -> dict[str, Any]:
    temperature = _DEFAULT_TEMPERATURE if prompt.temperature is None else prompt.temperature
    if prompt.choices:
        # A grammar's state does not survive between calls, so a choice is made in one step.
        grammar = "root ::= " + " | ".join(json.dumps(choice, ensure_ascii=False) for choice in prompt.choices)
        return {"temperature": temperature, "grammar": grammar, "n_predict": prompt.max_tokens}
    if prompt.schema:
        return {"temperature": temperature, "json_schema": prompt.schema, "n_predict": prompt.max_tokens}
    return {"temperature": temperature, "top_p": 0.9, "min_p": 0.1, "presence_penalty": _PRESENCE_PENALTY}


class LocalChat:
    keeps_deadlines, reasoning_gap_s = True, 0  # a slow machine is no fault, and the server notices a frozen process

    def __init__(self, model: str, settings: Settings) -> None:
        self.source = Path(model).expanduser().resolve() if Path(model).expanduser().is_file() else chat_recipe(model)
        self._settings, self.capabilities = settings, _CAPABILITIES
        self._lease: Lease[_Llama] = Lease()

    async def open(self) -> None:
        if isinstance(self.source, Path):
            path = self.source
        else:
            folder = await ensure(self.source, self._settings.voice_npc_models_dir)
            path = folder / ("model.gguf" if self.source.conversion else Path(self.source.files[0]).name)
        await self._lease.acquire(path, lambda: _Llama(path, thread_count(self._settings)))
        self.capabilities = self._lease.model.capabilities

    async def close(self) -> None:
        await self._lease.release()

    async def prepare(self, prompt: Prompt) -> None:
        model, ticket = self._lease.model, take_ticket()
        messages = (*prompt.messages[:-1], Message("user", prompt.messages[-1].content + _REST_TO_COME))
        tokens = await scheduler.run(Priority.BACKGROUND, lambda: model.tokenise(messages, 0, prompt.tools), ticket)
        checkpoint = await scheduler.run(Priority.BACKGROUND, lambda: model.checkpoint(prompt), ticket)
        prefill = functools.partial(model.prefill, prompt.thread, tokens, checkpoint)
        while not await scheduler.run(Priority.BACKGROUND, prefill, ticket):
            pass

    def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        return tool_calls.speech_before_calls(self._pieces(prompt), prompt) if prompt.tools else self._pieces(prompt)

    async def _pieces(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        model, ticket, sampling = self._lease.model, take_ticket(), _sampling(prompt)

        async def step(method: Any, *arguments: Any) -> Any:
            priority = Priority.LIVE_REPLY if prompt.is_live() else Priority.DRAFT
            work = functools.partial(method, *arguments)
            return await scheduler.run(Priority.BACKGROUND if prompt.background else priority, work, ticket)

        tokens = await step(model.tokenise, prompt.messages, prompt.max_tokens + _MAX_WORD_TOKENS, prompt.tools)
        checkpoint = await step(model.checkpoint, prompt)
        limit = len(tokens) + prompt.max_tokens
        unspoken: list[int] = []
        sentences = 0
        while len(tokens) < limit + _MAX_WORD_TOKENS * prompt.brief:  # speech goes on to the end of its last word
            if (seed := self._settings.voice_npc_seed) is not None:
                sampling["seed"] = seed + len(tokens)  # each step draws anew, so one seed would draw one number
            if (answer := await step(model.predict, prompt.thread, tokens, checkpoint, sampling)) is None:
                continue
            if "n_predict" in sampling:
                yield answer["content"]
            if "n_predict" in sampling or answer["stop_type"] == "eos":
                return
            tokens = tokens + answer["tokens"]
            unspoken += answer["tokens"]
            # One character can take several tokens.
            if not (text := await asyncio.to_thread(model.text_of, unspoken)).endswith("\ufffd"):
                if len(tokens) > limit and not (text[:1].isalnum() or text[:1] in "'’-"):
                    return
                unspoken = []
                ends_sentence = prompt.brief and text.endswith((".", "!", "?"))
                sentences += ends_sentence
                bias = _STOP_BIAS_PER_SENTENCE * (sentences - 1) if ends_sentence else 0
                sampling["logit_bias"] = [[token, bias] for token in model.stop_tokens]
                yield text


def create(model: str, context: Context) -> list[LocalChat]:
    return [LocalChat(model, context.settings)]
