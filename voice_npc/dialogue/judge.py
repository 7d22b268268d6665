"""Puts a closed question to a model, if it has shown that it can answer it."""

import asyncio
import contextlib
import math
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from voice_npc.dialogue.questions import UNSURE, Question
from voice_npc.errors import ProviderError
from voice_npc.language import languages, wording
from voice_npc.language.intents import Confidence
from voice_npc.providers.answers import answer_with_odds
from voice_npc.providers.checked import CheckedChat
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.local.reader import Reader
from voice_npc.providers.protocols import Capabilities

DEADLINE_S = 5.0  # for a model that reads quickly; a slow machine is no fault
_WELL_FROM_PARAMETERS, _LEAST_LIKELY = 2.5e9, 0.1
_NEVER_OVERRULED = 0.35  # the reading model doubts that a room or a ride is bought
_READ_WEIGHT = 1.7  # for the reading model's log odds; set with `voice-npc eval consent_tuning`

# For each model, whether it was right about each probe that it has been given.
_PROBED = weakref.WeakKeyDictionary[CheckedChat, dict[tuple[str, str], bool]]()


def judges_well(model: Capabilities) -> bool:
    """Its odds can be taken nearly as they are, where a smaller model's faintest yes must be heeded."""
    return model.odds and model.parameters >= _WELL_FROM_PARAMETERS


def log_odds(chance: float) -> float:
    return math.log((chance + 1e-3) / (1 - min(chance, 1) + 1e-3))


@dataclass(frozen=True)
class Verdict:
    confidence: Confidence
    """That the answer is one of the question's `yes`."""
    answer: str
    by_small_model: bool
    odds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Judge:
    llm: FailoverChat
    is_live: Callable[[], bool] = lambda: False
    reader: Reader | None = None
    """Gives a second opinion on the questions that have a `reading`."""

    async def make_ready(self, question: Question) -> None:
        with contextlib.suppress(ProviderError):
            if await self._can_answer(question) and languages.current().examples.get(question.name):
                await self.llm.prepare(replace(question.prompt("", odds=self.llm.capabilities.odds), lasting=True))

    async def prepare(self, question: Question, case: str) -> None:
        """`case` may yet grow."""
        model = self.llm.capabilities
        if model.reads_slowly and await self._can_answer(question):
            await self.llm.prepare(question.prompt(case.removesuffix('"'), odds=model.odds))

    async def ask(self, question: Question, case: str) -> Verdict | None:
        """None if the model cannot say, now or ever."""
        try:
            async with asyncio.timeout(None if self.llm.capabilities.reads_slowly else DEADLINE_S):
                verdict = await self._verdict(question, case) if await self._can_answer(question) else None
            return verdict and await self._with_second_opinion(verdict, question, case)
        except (ProviderError, TimeoutError):  # a fault that lasts is reported by the next reply that meets it
            return None

    async def _with_second_opinion(self, verdict: Verdict, question: Question, case: str) -> Verdict:
        """It can bring a question back or spare one, but never makes anything sure."""
        if not (self.reader and question.reading and verdict.odds):
            return verdict
        read = await self.reader.says_yes(question.reading.format(case), is_live=self.is_live())
        chance = sum(verdict.odds.get(each, 0) for each in question.yes)
        is_likely = chance >= _NEVER_OVERRULED or log_odds(chance) + _READ_WEIGHT * read >= log_odds(question.likely)
        is_sure = verdict.confidence is Confidence.SURE and read > 0
        return replace(verdict, confidence=Confidence.SURE if is_sure else Confidence(is_likely))

    @property
    def _model(self) -> CheckedChat:
        return next(iter(self.llm.candidates()), self.llm.members[0]).provider

    async def _can_answer(self, question: Question) -> bool:
        """A capable model is trusted. A small one must keep to the choices, and get the question's probes right."""
        model = self.llm.capabilities
        if not model.speaks(languages.current().code):
            return False
        if not (model.small and (model.odds or model.schemas)):
            return not model.small
        results = _PROBED.setdefault(asked := self._model, {})
        for case, is_yes in question.probes:
            if (key := (question.name, case)) not in results:
                with languages.speaking(languages.ENGLISH):  # as the probes are
                    verdict = await self._verdict(question.as_probed, case, lasting=True)
                if self._model is not asked and not verdict:
                    return False
                results[key] = verdict is not None and bool(verdict.confidence) == is_yes
            if not results[key]:
                return False
        return True

    async def _verdict(self, question: Question, case: str, *, lasting: bool = False) -> Verdict | None:
        asked, model = self._model, self.llm.capabilities
        prompt = replace(question.prompt(case, odds=model.odds), is_live=self.is_live, lasting=lasting)
        written, odds = await answer_with_odds(self.llm, prompt)
        if not any(each.provider is asked and not each.fault for each in self.llm.members):
            return None  # a fallback has answered, which may never have been probed
        if not (answer := next((each for each in prompt.choices if wording.words(each) == wording.words(written)), "")):
            return None
        if odds:
            chance = sum(odds.get(each, 0) for each in question.yes)
        elif answer == UNSURE:
            return Verdict(
                Confidence.DOUBTFUL if question.likely < question.sure else Confidence.NO, answer, model.small
            )
        else:  # without its odds, a small model's word is worth no more than a question back
            chance = (answer in question.yes) * (question.likely if model.small else 1)
        likely, sure = question.likely, question.sure
        if judges_well(model):
            likely, sure = question.likely_for_larger or max(likely, _LEAST_LIKELY), max(sure, _LEAST_LIKELY)
        confidence = (chance >= likely) + (chance >= sure)
        return Verdict(Confidence(confidence), answer, model.small, odds)
