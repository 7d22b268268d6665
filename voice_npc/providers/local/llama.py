"""A GGUF chat model on llama.cpp: in short steps on a CPU, and by ordinary streaming on a GPU."""

import dataclasses
import functools
import json
import math
import threading
from pathlib import Path
from typing import Any

from voice_npc.providers.local import stepping, tool_calls
from voice_npc.providers.local.llama_cache import PromptCache
from voice_npc.providers.local.llama_server import GPU_SLOTS, LlamaServer
from voice_npc.providers.local.prefixes import MIN_SHIFTED_TOKENS
from voice_npc.providers.local.stepping import BATCH_TOKENS, CONTEXT_TOKENS, Steps
from voice_npc.providers.protocols import SMALL_MODEL_PARAMETERS, Capabilities, Message, Prompt
from voice_npc.providers.streams import OutOfTokens

_REST_TO_COME = "\ue000"

_SAMPLING = {
    "top_k": stepping.TOP_K,
    "top_p": stepping.TOP_P,
    "min_p": stepping.MIN_P,
    "presence_penalty": stepping.PRESENCE_PENALTY,
}
_BRIEF_SENTENCES = 3


def _closed_form(prompt: Prompt) -> dict[str, Any]:
    """A grammar's state does not survive between calls, so such an answer is written in one."""
    grammar = "root ::= " + " | ".join(json.dumps(choice, ensure_ascii=False) for choice in prompt.choices)
    form = {"grammar": grammar, "n_probs": stepping.TOP_K} if prompt.choices else {"json_schema": prompt.schema}
    return {"n_predict": prompt.max_tokens, "temperature": stepping.temperature_of(prompt), **form}


def _closed_answer(prompt: Prompt, answer: Any) -> str:
    """The odds are those of the first token, so choices that begin alike share theirs evenly."""
    if prompt.choices:
        odds = dict.fromkeys(prompt.choices, 1e-9)
        for each in answer["completion_probabilities"][0]["top_logprobs"]:
            begun = [choice for choice in odds if each["token"] and choice.lower().startswith(each["token"].lower())]
            odds |= {choice: odds[choice] + math.exp(each["logprob"]) / len(begun) for choice in begun}
        prompt.report_odds({choice: share / sum(odds.values()) for choice, share in odds.items()})
    return str(answer["content"])


class _Llama:
    def __init__(self, server: LlamaServer) -> None:
        self.server, self._restarting = server, threading.Lock()

    def load(self) -> None:
        self.server.start()
        properties, parameters = self.server.call("/props"), self.server.call("/models")["data"][0]["meta"]["n_params"]
        self.capabilities = Capabilities(
            context_tokens=CONTEXT_TOKENS,
            tools=tool_calls.is_in(properties["chat_template"]),
            schemas=True,
            odds=True,
            concurrency=1,
            small=parameters < SMALL_MODEL_PARAMETERS,
            parameters=parameters,
        )
        self.stop_tokens: list[int] = self.server.call("/tokenize", content=properties["eos_token"])["tokens"][-1:]

    def unload(self) -> None:
        self.server.stop()

    def tokenise(self, prompt: Prompt, *, unfinished: bool = False) -> list[int]:
        with self._restarting:
            if not self.server.alive:
                self.load()
        options: dict[str, Any] = {"chat_template_kwargs": {"enable_thinking": False}}
        if prompt.tools:
            options["tools"] = [{"type": "function", "function": dataclasses.asdict(tool)} for tool in prompt.tools]

        def tokens_of(messages: list[Message]) -> list[int]:
            chat = list(map(tool_calls.as_dict, messages))
            chat[-1]["content"] += _REST_TO_COME * unfinished
            text = self.server.call("/apply-template", messages=chat, **options)["prompt"]
            known_text = text.rpartition(_REST_TO_COME)[0] if unfinished else text
            return list(self.server.call("/tokenize", content=known_text, add_special=True)["tokens"])

        return stepping.fitted(prompt, tokens_of)

    def text_of(self, tokens: list[int]) -> str:
        return str(self.server.call("/detokenize", tokens=tokens)["content"])


class GpuLlama(_Llama):
    """The server keeps the caches and shares the device out by itself."""

    def __init__(self, model: Path, threads: int) -> None:
        super().__init__(LlamaServer(model, threads, on_gpu=True))

    def load(self) -> None:
        super().load()
        self.capabilities = dataclasses.replace(self.capabilities, concurrency=GPU_SLOTS, prompt_token_ms=1)

    def prefill(self, prompt: Prompt) -> Steps[None]:
        self.server.call("/completion", prompt=self.tokenise(prompt, unfinished=True), n_predict=1)
        yield ""

    def write(self, prompt: Prompt, seed: int | None) -> Steps[None]:
        request = {"prompt": self.tokenise(prompt), "seed": -1 if seed is None else seed}
        if prompt.choices or prompt.schema:
            yield _closed_answer(prompt, self.server.call("/completion", **request, **_closed_form(prompt)))
            return
        request |= {"n_predict": prompt.max_tokens, "temperature": stepping.temperature_of(prompt), **_SAMPLING}
        sentences = 0
        for piece in self.server.stream("/completion", **request):
            yield piece["content"]
            sentences += piece["content"].endswith((".", "!", "?"))
            if prompt.brief and self.capabilities.small and sentences == _BRIEF_SENTENCES:
                return
            if piece.get("stop_type") == "limit":
                raise OutOfTokens


class CpuLlama(_Llama):
    def __init__(self, model: Path, threads: int) -> None:
        super().__init__(LlamaServer(model, threads))

    def load(self) -> None:
        super().load()
        self._cache = PromptCache(self.server)

    def prefill(self, prompt: Prompt) -> Steps[None]:
        tokens, checkpoint = self.tokenise(prompt, unfinished=True), self._checkpoint(prompt)
        while True:
            known = self._cache.select(prompt.thread, tokens)
            if self._cache.held[: len(tokens)] == tokens:
                return
            self._read(prompt.thread, tokens[: known + stepping.idle_batch(len(tokens) - known)], known, checkpoint)
            yield ""

    def write(self, prompt: Prompt, seed: int | None) -> Steps[None]:
        tokens, checkpoint = self.tokenise(prompt), self._checkpoint(prompt)
        complete = functools.partial(self._answer, prompt, checkpoint, seed)

        def predict(tokens: list[int], stop_bias: float) -> Steps[int | None]:
            answer = yield from complete(
                tokens, logit_bias=[[each, stop_bias] for each in self.stop_tokens], **_SAMPLING
            )
            return None if answer["stop_type"] == "eos" else int(answer["tokens"][0])

        if prompt.choices or prompt.schema:
            yield _closed_answer(prompt, (yield from complete(tokens, **_closed_form(prompt))))
        else:
            yield from stepping.reply(prompt, tokens, predict, self.text_of)

    def _checkpoint(self, prompt: Prompt) -> int:
        """After how many tokens a model that cannot rewind is saved. The last may merge with what follows."""
        if self._cache.can_rewind:
            return 0
        return len(self.tokenise(stepping.before_last_message(prompt), unfinished=True)) - 1

    def _answer(
        self, prompt: Prompt, checkpoint: int, seed: int | None, tokens: list[int], **sampling: Any
    ) -> Steps[Any]:
        if seed is not None:
            sampling["seed"] = seed + len(tokens)  # each step draws anew, so one seed would draw one number
        while True:
            known = self._cache.select(prompt.thread, tokens[:-1])
            if known >= checkpoint and known + BATCH_TOKENS >= len(tokens):
                return self._complete(tokens, {"temperature": stepping.temperature_of(prompt), **sampling})
            self._read(prompt.thread, tokens[: known + BATCH_TOKENS], known, checkpoint)
            yield ""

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
            response_fields=["tokens", "stop_type", "content", "completion_probabilities"],
            **{"n_predict": 1, **sampling},
        )
        self._cache.held = tokens + answer["tokens"][:-1]
        return answer
