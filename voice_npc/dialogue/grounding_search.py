"""Has the large reading model's probes search a character's sources for what answers, corrects or confirms a line."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from voice_npc.dialogue import probes
from voice_npc.dialogue.grounding_sources import Source, pairs_with, words_of
from voice_npc.language import claims
from voice_npc.providers.local.reader import Reader

_SENTENCES, _SAID_SENTENCES = 4, 1  # how many are read, and how many of those may be from the conversation
_WITHIN = 0.25  # how close in likeness to the closest
_SAME_SUBJECT, _USUAL, _MAY_CORRECT, _OTHER_SUBJECT, _FAINT, _UNRELATED = 0.45, 0.4, 0.35, 0.25, 0.17, 0.08  # likeness
# Log odds. The probe leans too far on shared words, and two sentences seem to answer more often than one does.
_PER_LIKENESS, _PER_LIKENESS_BEHIND, _NOT_LORE, _FOR_TWO = -3, -8, -1.5, -4
_HINT_FROM, _ANSWER_FROM, _WHOLE_FROM, _ENOUGH, _OVER_ANSWER = -3.25, -1.5, 1.5, 3, 3
_CORRECTION_FROM = {True: -1, False: 1}  # by whether the line is a claim, which is doubted anyway
_REMEDY_FROM, _PLAIN_CORRECTION_FROM, _SURE_CORRECTION_FROM = -1, 2, 5
_SOME_SUPPORT_FROM, _FULL_SUPPORT_FROM = -1.5, 3  # a wrong yes does far more harm than a missing one
_ENTAILS = 0.5  # the reader's odds

Ranked = list[tuple[Source, float]]
"""Sources with their likeness to some text, the closest first."""


class Finding(NamedTuple):
    role: Literal["answer", "hint", "correction"]
    """A hint may be the answer. A correction says otherwise than the visitor supposes."""
    source: Source
    likeness: float
    is_partial: bool = False
    """The next sentence may have the rest."""
    support: Literal["none", "some", "full"] = "none"
    """How far it bears out what the visitor claims."""


@dataclass
class Search:
    reader: Reader
    line: str
    is_live: Callable[[], bool]
    earlier: str = ""
    """What the line points back to."""
    _answers: dict[Source, float] = field(default_factory=dict)
    _corrections: dict[Source, float] = field(default_factory=dict)

    async def best_of(
        self, closest: Ranked, skips_faint: Callable[[Source], bool], *, is_claim: bool
    ) -> Finding | None:
        """Each sentence takes a pass, so they are read only until one plainly answers."""
        likeness, behind = dict(closest), _behind(closest)
        for source in _candidates(closest, skips_faint):
            prior = _PER_LIKENESS * max(0, likeness[source] - _USUAL) + _PER_LIKENESS_BEHIND * behind[source]
            await self._read(source, prior + _NOT_LORE * (not source.is_line))
            if is_claim and (found := await self._support(source, likeness[source])):
                return found
            if self._answers[source] >= _ENOUGH:
                break
        if not self._answers:
            return None
        best, odds = self._best
        for source in sorted(self._corrections, key=self._corrections.__getitem__, reverse=True):
            least = _FAINT if is_claim and self._corrections[source] >= _SURE_CORRECTION_FROM else _MAY_CORRECT
            is_apt = source.origin != "conversation" and likeness[source] >= least
            if is_apt and self._corrections[source] > max(odds + _OVER_ANSWER, _CORRECTION_FROM[is_claim]):
                return Finding("correction", source, likeness[source])
        # A sentence on the very subject may only name it, and leave the answer to its neighbour.
        near_miss = best if odds >= _HINT_FROM else closest[0][0]
        if odds < _ANSWER_FROM and near_miss.is_line and likeness[near_miss] >= _SAME_SUBJECT:
            for pair in (each for each in pairs_with(near_miss, list(likeness)) if each not in self._answers):
                await self._read(pair, _FOR_TWO)
                likeness.setdefault(pair, likeness[near_miss])
            best, odds = self._best
        least = _ANSWER_FROM if likeness[best] >= _OTHER_SUBJECT else _WHOLE_FROM
        role: Literal["answer", "hint"] = "answer" if odds >= least else "hint"
        return Finding(role, best, likeness[best], is_partial=odds < _WHOLE_FROM) if odds >= _HINT_FROM else None

    async def remedy(self, closest: Ranked) -> Finding | None:
        """A need that is only stated passes for small talk, so the closest lore is read if it is anywhere near."""
        for source, likeness in closest[:1]:
            if likeness >= _FAINT and await self._log_odds(probes.ANSWERS, source) >= _REMEDY_FROM:
                return Finding("answer", source, likeness)
        return None

    async def correction(self, closest: Ranked) -> Finding | None:
        """For what passes as small talk, where a correction that is not called for does more harm."""
        for source, likeness in closest[:1]:
            if likeness >= _USUAL and await self._log_odds(probes.CORRECTS, source) >= _PLAIN_CORRECTION_FROM:
                return Finding("correction", source, likeness)
        return None

    async def may_answer(self, source: Source) -> bool:
        return await self._log_odds(probes.ANSWERS, source) >= _HINT_FROM

    async def _support(self, source: Source, likeness: float) -> Finding | None:
        """What was only said in a conversation proves nothing. The probe alone now and then takes a lie for true."""
        is_given = source.origin.startswith(("lore", "persona")) and not source.is_own_talk
        is_corrected = any(odds > _CORRECTION_FROM[True] for each, odds in self._corrections.items() if each != source)
        if is_corrected or not is_given or likeness < _MAY_CORRECT:
            return None
        if (odds := await self._log_odds(probes.CONFIRMS, source)) < _SOME_SUPPORT_FROM:
            return None
        is_full = odds >= _FULL_SUPPORT_FROM and await self._entails(source)
        return Finding("answer", source, likeness, support="full" if is_full else "some")

    async def _entails(self, source: Source) -> bool:
        return await self.reader.bears_out(source.as_read_for(self.line), self.line, is_live=self.is_live()) > _ENTAILS

    async def _log_odds(self, probe: probes.Probe[str], source: Source) -> float:
        # What has just been told needs no context, and would be taken for the answer to the question before.
        is_told = 2 * len(words_of(source.spoken) & words_of(self.earlier)) >= len(words_of(source.spoken))
        question = f"{'' if is_told else self.earlier} {claims.as_question(self.line)}".strip()
        return await probe.log_odds(self.reader, source.as_read_for(self.line), question, is_live=self.is_live())

    @property
    def _best(self) -> tuple[Source, float]:
        return max(self._answers.items(), key=lambda each: each[1])

    async def _read(self, source: Source, prior: float) -> None:
        self._answers[source] = prior + await self._log_odds(probes.ANSWERS, source)
        self._corrections[source] = await self._log_odds(probes.CORRECTS, source)


def _behind(closest: Ranked) -> dict[Source, float]:
    """How far each is from the closest. Lore is held only against lore, since a persona names its whole subject."""
    most = max(likeness for _, likeness in closest)
    most_of_lore = max((likeness for source, likeness in closest if source.is_line), default=most)
    return {source: (most_of_lore if source.is_line else most) - likeness for source, likeness in closest}


def _candidates(closest: Ranked, skips_faint: Callable[[Source], bool]) -> list[Source]:
    """What has just been said is often most like the line, and would crowd out its answer."""
    likeness, near = dict(closest), (source for source, behind in _behind(closest).items() if behind <= _WITHIN)
    sources = [source for source in near if likeness[source] >= _least_likeness(source, skips_faint)]
    said = [each for each in sources if each.origin == "conversation"]
    return [each for each in sources if each not in said[_SAID_SENTENCES:]][:_SENTENCES]


def _least_likeness(source: Source, skips_faint: Callable[[Source], bool]) -> float:
    """For it to be worth a pass. Pleasantries are somewhat like any line, and answer next to none."""
    if not skips_faint(source):
        return _UNRELATED
    return _MAY_CORRECT if source.is_own_talk else _FAINT
