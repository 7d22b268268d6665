"""A built-in chat model on ONNX Runtime: reading prompts, and writing replies, choices and JSON."""

import functools
import json
import re
import threading
from pathlib import Path
from typing import Any

import numpy as np

from voice_npc.errors import ProviderError
from voice_npc.providers.local import chatml, sampling, stepping
from voice_npc.providers.local.onnx_cache import Context, ContextCache
from voice_npc.providers.local.prefixes import common_length, likely_next
from voice_npc.providers.local.stepping import BATCH_TOKENS, CONTEXT_TOKENS, Steps
from voice_npc.providers.local.transformer import Floats, Transformer
from voice_npc.providers.protocols import Capabilities, Message, Prompt

_CANDIDATES = 96  # the rough output layer's best, which hold the exact one's best 40
_PENALISED_TOKENS = 64
_PLAIN_WORD = re.compile(" [a-z]")  # a name, a number or the rest of a word must not be bent to avoid a repeat
_CLAUSE, _COMMA_PENALTY = re.compile(r"\w+ [\w']+ [\w']+$"), 2.5  # a second clause is where it mostly goes wrong
_NEGLIGIBLE = 0.01
_ADAPTED_TEMPERATURE = 0.15  # the adapter has many ways to begin, and its less likely ones end in nonsense


class OnnxChat:
    def __init__(self, folder: Path, threads: int) -> None:
        self._folder, self._threads, self._closed = folder, threads, threading.Event()
        self._caches: ContextCache | None = None

    def load(self) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        self._model = Transformer(self._folder, self._threads, self._closed)
        self._caches = ContextCache(self._model, self._folder / "prompts")
        added = {each.content: token for token, each in self._tokenizer.get_added_tokens_decoder().items()}
        self.stop_token, self._opening = added[chatml.END], chatml.NO_THOUGHTS if "<think>" in added else ""
        self._start_token = added[chatml.START]
        self._never_written = [token for text, token in added.items() if text != chatml.END]
        self.capabilities = Capabilities(
            context_tokens=CONTEXT_TOKENS,
            schemas=True,
            odds=True,
            prompt_token_ms=15,
            concurrency=1,
            parameters=self._model.parameters,
            adapted=bool(self._model.adapters),
        )

    def unload(self) -> None:
        self._closed.set()
        if self._caches:
            self._caches.temporary.cleanup()

    def tokenise(self, prompt: Prompt, *, unfinished: bool = False) -> list[int]:
        adapter = self._model.adapters.get("choices" if prompt.choices else "replies") if prompt.adapted else None
        opening = "" if adapter else self._opening  # it was trained to speak at once, which saves reading four tokens

        def tokens_of(messages: list[Message]) -> list[int]:
            return self._tokens(chatml.written(messages, opening, unfinished=unfinished))

        tokens = stepping.fitted(prompt, tokens_of)
        return [adapter.mark, *tokens[1:]] if adapter else tokens

    def text_of(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def prefill(self, prompt: Prompt) -> Steps[None]:
        tokens = self.tokenise(prompt, unfinished=True)
        # The room for the reply is made now, since that moves the cache.
        while unread := tokens[len((context := self._select(prompt, tokens, prompt.max_tokens)).tokens) :]:
            self._read(context, unread[: stepping.idle_batch(len(unread))])
            yield ""
        if prompt.lasting and self._caches:
            self._caches.keep(self._before_last_message(prompt, tokens), context)

    def write(self, prompt: Prompt, seed: int | None) -> Steps[None]:
        tokens = self.tokenise(prompt)
        draw = sampling.Draws(seed, _ADAPTED_TEMPERATURE if self._chats(prompt) else stepping.temperature_of(prompt))
        if prompt.choices:
            prompt.report_odds(
                odds := (yield from (self._lasting_odds if prompt.lasting else self._odds)(prompt, tokens))
            )
            yield list(odds)[draw(np.log(np.maximum(list(odds.values()), 1e-30)), len(tokens))]
        else:
            predict = (
                self._json_writer(prompt, draw) if prompt.schema else self._speech_writer(prompt, draw, len(tokens))
            )
            yield from stepping.reply(prompt, tokens, predict, self.text_of)

    def _chats(self, prompt: Prompt) -> bool:
        """With its adapter, and with no fact to keep to, which would come with a temperature."""
        return bool(prompt.adapted and self._model.adapters and prompt.temperature is None)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids)

    def _before_last_message(self, prompt: Prompt, tokens: list[int]) -> list[int]:
        return tokens[: common_length(tokens, self.tokenise(stepping.before_last_message(prompt), unfinished=True))]

    def _select(self, prompt: Prompt, tokens: list[int], room: int = 0) -> Context:
        assert self._caches is not None
        return self._caches.select(prompt.thread, tokens, room)

    def _read(self, context: Context, tokens: list[int]) -> None:
        first = (context.tokens or tokens)[0]
        adapter = next((each for each in self._model.adapters.values() if each.mark == first), None)
        unmarked = [self._start_token if token < 0 else token for token in tokens]
        states = self._model.read(context.cache, len(context.tokens), unmarked, adapter)
        context.states = dict(enumerate(states, len(context.tokens) + 1))
        context.tokens = context.tokens + tokens

    def _state_after(self, prompt: Prompt, tokens: list[int], guessed: list[int]) -> Steps[Floats]:
        """Several tokens in one pass cost little more than one, so those that are likely to follow are read too."""
        guessed = guessed[: CONTEXT_TOKENS - len(tokens)]
        while len(tokens) not in (context := self._select(prompt, tokens, len(guessed))).states:
            context.tokens = context.tokens[: len(tokens) - 1]
            unread = tokens[len(context.tokens) :]
            self._read(context, unread[:BATCH_TOKENS] if len(unread) > BATCH_TOKENS else unread + guessed)
            if len(unread) > BATCH_TOKENS:
                yield ""
        return context.states[len(tokens)]

    def _speech_writer(self, prompt: Prompt, draw: sampling.Draws, start: int) -> stepping.Predict:
        replies = (each.content for each in prompt.messages if each.role == "assistant" and self._chats(prompt))
        repeats, openings = sampling.Repeats(map(self._tokens, replies)), list(map(self._tokens, prompt.openings))

        wholes = [self._tokens(each) for each in prompt.openings if each.endswith((".", "?"))]

        def predict(tokens: list[int], stop_bias: float) -> Steps[int | None]:
            if tokens[start:] in wholes:
                return None
            if len(following := sampling.following(tokens[start:], openings)) == 1:
                return following[0]  # it is read along with the next
            if following:
                state = yield from self._state_after(prompt, tokens, [])
                return following[draw(self._model.logits(state, following), len(tokens))]
            # Until a few words are written, all that matches is the template before every earlier reply.
            state = yield from self._state_after(prompt, tokens, likely_next(tokens) if len(tokens) > start + 1 else [])
            rough = self._model.rough_logits(state)
            rough[self._never_written], rough[self.stop_token] = -np.inf, np.inf
            candidates = np.sort(np.argpartition(rough, -_CANDIDATES)[-_CANDIDATES:])
            logits = self._model.logits(state, candidates) + stop_bias * (candidates == self.stop_token)
            logits -= stepping.PRESENCE_PENALTY * np.isin(candidates, tokens[-_PENALISED_TOKENS:])
            if self._chats(prompt) and _CLAUSE.search(self.text_of(tokens[start:])):
                logits -= _COMMA_PENALTY * (candidates == self._tokenizer.token_to_id(","))
            for place, each in enumerate(candidates.tolist()):
                if (penalty := repeats.penalty(tokens[start:], each)) and _PLAIN_WORD.match(self.text_of([each])):
                    logits[place] -= penalty
            token = int(candidates[draw(sampling.likeliest(logits), len(tokens))])
            return None if token == self.stop_token else token

        return predict

    def _lasting_odds(self, prompt: Prompt, tokens: list[int]) -> Steps[dict[str, float]]:
        assert self._caches is not None
        opening, question = self._before_last_message(prompt, tokens), (tokens, prompt.choices)
        if not (odds := self._caches.kept_odds(opening, question)):
            odds = yield from self._odds(prompt, tokens)
            self._caches.keep(opening, self._select(prompt, tokens))
            self._caches.keep_odds(question, odds)
        return odds

    def _odds(self, prompt: Prompt, tokens: list[int]) -> Steps[dict[str, float]]:
        """The model is asked only where the choices' spellings part, which for most questions is the first token."""
        odds = dict.fromkeys(prompt.choices, 0.0)
        capitalised = {each[:1].upper() + each[1:]: each for each in odds} | {each: each for each in odds}
        spellings = {(*self._tokens(form), self.stop_token): choice for form, choice in capitalised.items()}
        branches: list[tuple[tuple[int, ...], float]] = [((), 1.0)]
        while branches:
            begun, chance = branches.pop()
            left = {spelling: choice for spelling, choice in spellings.items() if spelling[: len(begun)] == begun}
            if len(choices := set(left.values())) == 1 or chance < _NEGLIGIBLE:
                odds |= {choice: odds[choice] + chance / len(choices) for choice in choices}
                continue
            following, shares = sorted({spelling[len(begun)] for spelling in left}), [1.0]
            if len(following) > 1:
                state = yield from self._state_after(prompt, [*tokens, *begun], [])
                shares = sampling.softmax(self._model.logits(state, following)).tolist()
                yield ""
            branches += [((*begun, token), chance * share) for token, share in zip(following, shares, strict=True)]
        return odds

    @functools.cached_property
    def _grammar_tokenizer(self) -> Any:
        import llguidance

        return llguidance.LLTokenizer(self._tokenizer.to_str(), eos_token=self.stop_token)

    def _json_writer(self, prompt: Prompt, draw: sampling.Draws) -> stepping.Predict:
        import llguidance

        layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}
        grammar = llguidance.LLMatcher.grammar_from_json_schema(json.dumps(prompt.schema), layout)  # type: ignore[arg-type]
        matcher = llguidance.LLMatcher(self._grammar_tokenizer, grammar, log_level=0)

        def predict(tokens: list[int], stop_bias: float) -> Steps[int | None]:
            allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8))
            if matcher.is_error():
                raise ProviderError(f"The local model cannot follow the schema: {matcher.get_error().splitlines()[0]}")
            token = int(allowed[0])
            if len(allowed) > 1:  # a token that the schema dictates is read along with the next
                state = yield from self._state_after(prompt, tokens, [])
                best = allowed[np.argsort(self._model.rough_logits(state)[allowed])[-_CANDIDATES:]]
                token = int(best[draw(self._model.logits(state, best), len(tokens))])
            matcher.consume_token(token)
            return None if token == self.stop_token else token

        return predict
