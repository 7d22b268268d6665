"""A reading model, which judges whether a text answers a question or bears out a statement, or says yes or no."""

import functools
import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voice_npc.providers.local.catalog import LARGE_READER, READER, Recipe
from voice_npc.providers.local.embeddings import MAX_TOKENS, Vectors
from voice_npc.providers.local.onnx import open_session
from voice_npc.providers.local.scheduler import Priority, scheduler
from voice_npc.providers.local.shared import Lease, thread_count
from voice_npc.providers.local.store import ensure
from voice_npc.settings import Settings

__all__ = ["LARGE_READER", "READER", "Reader", "Recipe"]  # a dialogue need not know the catalogue

_IMPRESSION_STRIDE = 64  # every so many words' scores say as much as all of them
_LEAST_ODDS = 1e-4
_FITS = 'Does the sentence "{}" answer the question "{}"?\n\nOPTIONS:\n- yes\n- no'
_ENTAILMENT = (
    "Premise: {}\n\nHypothesis: {}\n\nDoes the premise entail the hypothesis?\n\n"
    "OPTIONS:\n- yes\n- it is not possible to tell\n- no"
)


class _T5:
    def __init__(self, folder: Path, threads: int) -> None:
        self._folder, self._threads = folder, threads
        self._scores = functools.lru_cache(1)(self._run)  # a prompt's odds and its impression take one pass
        self.odds = functools.lru_cache(256)(self._odds)  # a reply is often drafted more than once
        self.impression = functools.lru_cache(256)(self._impression)
        self.state = functools.lru_cache(256)(self._state)

    def load(self) -> None:
        from tokenizers import Tokenizer

        from voice_npc.providers.local.reader_adapter import file_for, with_adapter

        model = self._folder / "model.onnx"
        self._session = open_session(model, self._threads, with_adapter(model, file_for(self._folder.name)))
        self._tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS, direction="left")  # the task comes last

    def unload(self) -> None:
        self._scores.cache_clear()
        self.odds.cache_clear()
        self.impression.cache_clear()
        self.state.cache_clear()

    def _run(self, prompt: str, *, is_adapted: bool = False) -> list[Vectors]:
        """The scores for the first word of its answer, and the state that they come from."""
        ids = np.array([self._tokenizer.encode(prompt.encode(errors="replace").decode()).ids])
        given = {"input_ids": ids, "adapted": np.array(is_adapted, np.float32)}
        return [np.asarray(each[0, 0]) for each in self._session.run(None, given)]

    def _state(self, prompt: str) -> Vectors:
        return self._run(prompt, is_adapted=True)[1]

    def _impression(self, prompt: str) -> Vectors:
        scores = self._scores(prompt)[0][::_IMPRESSION_STRIDE]
        return np.asarray(scores - scores.mean())

    def _odds(self, prompt: str, *answers: str) -> list[float]:
        """That the model's answer begins as each of these does."""
        scores = self._scores(prompt)[0]
        odds = np.exp(scores - scores.max())
        return [float(odds[self._tokenizer.encode(answer).ids[0]] / odds.sum()) for answer in answers]


class Reader:
    """Its prompts are worded as the model's training had them."""

    def __init__(self, settings: Settings, recipe: Recipe = READER) -> None:
        self._settings, self.recipe = settings, recipe
        self._lease: Lease[_T5] = Lease()

    async def open(self) -> None:
        folder = await ensure(self.recipe, self._settings.voice_npc_models_dir)
        await self._lease.acquire(folder, lambda: _T5(folder, thread_count(self._settings)))

    async def close(self) -> None:
        await self._lease.release()

    async def answers(self, text: str, question: str, *, is_live: bool = True) -> float:
        """The log odds that it can draw an answer from the text."""
        prompt = f'{text}\n{question} (If the question is unanswerable, say "unanswerable")'
        [none] = await self._odds(prompt, is_live, "unanswerable")
        return float(np.log((1 - none + _LEAST_ODDS) / (none + _LEAST_ODDS)))

    async def fits(self, sentence: str, question: str, *, is_live: bool = True) -> float:
        """The log odds that the sentence is an answer. It errs on other questions than `answers` does."""
        return await self.says_yes(_FITS.format(sentence, question), is_live=is_live)

    async def bears_out(self, text: str, statement: str, *, is_live: bool = True) -> float:
        return (await self._odds(_ENTAILMENT.format(text, statement), is_live, "yes"))[0]

    async def contradicts(self, text: str, statement: str, *, is_live: bool = True) -> float:
        return (await self._odds(_ENTAILMENT.format(text, statement), is_live, "no"))[0]

    async def says_yes(self, question: str, *, is_live: bool = True) -> float:
        """The log odds of a yes against a no."""
        odds = np.array(await self._odds(question, is_live, "yes", "Yes", "no", "No")) + 1e-9
        return float(np.log(odds[:2].sum() / odds[2:].sum()))

    async def chooses(self, question: str, options: Sequence[str], *, is_live: bool = True) -> dict[str, float]:
        """Its odds for each of at most 26 options."""
        letters = string.ascii_uppercase[: len(options)]
        menu = "\n".join(f"({letter}) {option}" for letter, option in zip(letters, options, strict=True))
        odds = await self._odds(f"{question}\n\nOPTIONS:\n{menu}", is_live, *letters)
        return {option: each / sum(odds) for option, each in zip(options, odds, strict=True)}

    async def impression(self, prompt: str, *, is_live: bool = True) -> Vectors:
        """All that it is inclined to answer, as a vector."""
        work = functools.partial(self._lease.model.impression, prompt)
        return await scheduler.run(Priority.LIVE_REPLY if is_live else Priority.DRAFT, work)

    async def state(self, prompt: str, *, is_live: bool = True) -> Vectors:
        """What it makes of the prompt with its adapter, for the probes that were trained with that."""
        work = functools.partial(self._lease.model.state, prompt)
        return await scheduler.run(Priority.LIVE_REPLY if is_live else Priority.DRAFT, work)

    async def _odds(self, prompt: str, is_live: bool, *answers: str) -> list[float]:
        work = functools.partial(self._lease.model.odds, prompt, *answers)
        return await scheduler.run(Priority.LIVE_REPLY if is_live else Priority.DRAFT, work)
