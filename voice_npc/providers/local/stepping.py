"""What the two runtimes of a local chat model share: work in short steps, and where a spoken reply ends."""

import dataclasses
from collections.abc import Callable, Generator, Iterator
from typing import Protocol, TypeVar

from voice_npc.errors import ProviderError
from voice_npc.providers.local.shared import Model
from voice_npc.providers.protocols import Capabilities, Message, Prompt

T = TypeVar("T")
Steps = Generator[str, None, T]
"""Each `next` blocks for one step, and gives the text that it wrote, if any. A step is correct whatever steps of
other callers ran before it."""
Predict = Callable[[list[int], float], Steps[int | None]]
"""Takes the tokens so far and a bias for ending there. Gives the next token, or None at the end."""

CONTEXT_TOKENS = 4096
BATCH_TOKENS = 16  # the smallest batch that runs at full speed
TOP_K, TOP_P, MIN_P = 40, 0.9, 0.1
PRESENCE_PENALTY = 0.3  # with none a small model repeats its last reply; with more it will not repeat a price
_DEFAULT_TEMPERATURE = 0.5
_IDLE_BATCH_TOKENS, _LONG_PROMPT_TOKENS = 4, 48
# Small models ignore "two sentences", and invent more the longer they go on. So from the second full stop on, each
# makes ending there likelier.
_STOP_BIAS_PER_SENTENCE = 2.5
_MAX_WORD_TOKENS = 8
_LOOP_TOKENS = range(3, 25)


class SteppedModel(Model, Protocol):
    capabilities: Capabilities

    def prefill(self, prompt: Prompt) -> Iterator[str]:
        """Reads a prompt up to the end of its last message's text, which may yet grow."""

    def write(self, prompt: Prompt, seed: int | None) -> Iterator[str]: ...


def temperature_of(prompt: Prompt) -> float:
    return _DEFAULT_TEMPERATURE if prompt.temperature is None else prompt.temperature


def before_last_message(prompt: Prompt) -> Prompt:
    return dataclasses.replace(prompt, messages=(*prompt.messages[:-1], Message("user", "")))


def idle_batch(unread: int) -> int:
    """Short while somebody speaks, since a step that is running holds up recognition."""
    if unread > _LONG_PROMPT_TOKENS:
        return BATCH_TOKENS
    return unread if unread < 2 * _IDLE_BATCH_TOKENS else _IDLE_BATCH_TOKENS


def fitted(prompt: Prompt, tokenise: Callable[[list[Message]], list[int]]) -> list[int]:
    """Without as many of the oldest exchanges as it takes to leave room for the reply."""
    messages = list(prompt.messages)
    while len(tokens := tokenise(messages)) + prompt.max_tokens + _MAX_WORD_TOKENS >= CONTEXT_TOKENS:
        if len(messages) < 4:
            raise ProviderError(f"The prompt needs {len(tokens)} tokens; the local model holds {CONTEXT_TOKENS}.")
        del messages[1:3]
    return tokens


def _loop_in(tokens: list[int]) -> list[int]:
    """What the tokens end with three times over, if anything."""
    return next((tokens[-size:] for size in _LOOP_TOKENS if tokens[-3 * size :] == tokens[-size:] * 3), [])


def reply(prompt: Prompt, tokens: list[int], predict: Predict, text_of: Callable[[list[int]], str]) -> Steps[None]:
    start, limit, unspoken = len(tokens), len(tokens) + prompt.max_tokens, list[int]()
    sentences, stop_bias = 0, 0.0
    while len(tokens) < limit + _MAX_WORD_TOKENS * prompt.brief:  # speech goes on to the end of its last word
        if (token := (yield from predict(tokens, stop_bias))) is None:
            return
        tokens, unspoken = [*tokens, token], [*unspoken, token]
        if (text := text_of(unspoken)).endswith("\ufffd"):  # one character can take several tokens
            yield ""
            continue
        if len(tokens) > limit and not (text[:1].isalnum() or text[:1] in "'’-"):
            return
        ends_sentence, unspoken = prompt.brief and text.endswith((".", "!", "?")), []
        sentences += ends_sentence
        stop_bias = _STOP_BIAS_PER_SENTENCE * (sentences - 1) if ends_sentence else 0
        yield text
        # A small model never leaves a loop. A long number is none.
        if prompt.brief and (loop := _loop_in(tokens[start:])) and text_of(loop).lower().islower():
            return
