"""Which of a character's topics, or of a quest's choices, a line means.

Likeness of meaning finds the closest. It cannot tell "close the door" from "open the door", so a model is asked about
all but the plainest cases.
"""

from collections.abc import Sequence
from typing import NamedTuple

from voice_npc.dialogue import probes
from voice_npc.dialogue.consent import Ask
from voice_npc.dialogue.likeness import Closest, Examples
from voice_npc.dialogue.questions import SAME, quoted
from voice_npc.language import claims, readers, wording
from voice_npc.language.intents import Confidence
from voice_npc.providers.local.reader import Reader

_EVERYDAY = ("Hello.", "How are you?", "Who are you?", "What is your name?", "Thank you.", "Yes.", "No.", "Goodbye.")
# Cosines, set with `python -m benchmarks.story.reading --set tuning`.
_FAR, _NEAR, _ALIKE, _SAME = 0.2, 0.4, 0.55, 0.8
_OPPOSED, _SHARED_WORD, _CLEAR_LEAD, _TIED = 0.15, 0.08, 0.1, 0.01
_BEYOND_SMALL_MODEL = 0.62  # from here, its no is wrong more often than right
_CLOSE, _RECONSIDERED = 0.15, 5
_PROBED_EXAMPLES = 3
_PLAINLY, _PROBED_FROM = 6, {True: 0, False: -1.5}  # the probe's log odds, by whether the option has an effect
_MAX_CHARACTERS = 400


class Option(NamedTuple):
    asks: Sequence[str]
    preference: float = 0
    """Added to its likeness, to choose among options that the line may mean."""
    has_effect: bool = False
    """A small model's word is then not enough to take a denial for it."""


class TopicFinder:
    """Where the `small` embedding model finds no plain match, the `large` one has the last word."""

    def __init__(self, small: Examples, large: Examples | None) -> None:
        self._small, self._large = small, large

    async def prepare(self, options: Sequence[Option]) -> None:
        await self._small.closest(_EVERYDAY[:1], [each.asks for each in options])
        if self._large:
            await self._large.likeness(_EVERYDAY[:1], _EVERYDAY[:1])

    async def meant(
        self, line: str, options: Sequence[Option], ask: Ask, reader: Reader | None = None, *, is_small: bool
    ) -> tuple[int, Confidence]:
        """The option's number. It is sure only of a line that says much the same as an example, and no more."""

        def rank(number: int) -> float:
            shared = len(words & claims.topic_words(found[number].example))
            bonus = options[number].preference + _SHARED_WORD * shared - _OPPOSED * found[number].is_opposed
            return found[number].score + bonus

        parts, words = wording.parts_of(line := line[-_MAX_CHARACTERS:]), claims.topic_words(line)
        found = dict(enumerate(await self._small.closest(parts, [each.asks for each in options])))
        order = sorted(found, key=rank, reverse=True)[:_RECONSIDERED]
        if (best := found[order[0]]).score < _FAR or await self._is_everyday(best, lead=_CLEAR_LEAD):
            return order[0], Confidence.NO
        if self._large and (best.score < _SAME or best.is_opposed):
            found = dict(
                zip(order, await self._large.closest(parts, [options[each].asks for each in order]), strict=True)
            )
            order = sorted(sorted(found), key=rank, reverse=True)
        best = found[number := order[0]]
        if best.score < _NEAR or await self._is_everyday(best, lead=_TIED):
            return number, Confidence.NO
        if best.score >= _SAME and not best.is_opposed:
            leads = all(rank(other) < rank(number) - _CLEAR_LEAD for other in order[1:])
            is_plain = best.part == line and not (readers.is_qualified(line) or wording.asks(line))
            return number, Confidence.SURE if leads and is_plain else Confidence.DOUBTFUL
        # A word that they share can put the wrong one first, so a close second gets its chance.
        close = {
            each: found[each] for each in order[:2] if found[each].score >= _NEAR and rank(each) > rank(number) - _CLOSE
        }
        if reader and probes.suit(reader):
            probed = await _probed(line, close, options, reader)
            return (number, Confidence.NO) if probed is None else (probed, Confidence.DOUBTFUL)
        if is_small and len(close) == 1 and best.score >= _BEYOND_SMALL_MODEL and not best.is_opposed:
            return number, Confidence.DOUBTFUL
        doubted = [each for each in close if is_small and options[each].has_effect and close[each].is_opposed]
        judged = await _judged(line, {each: close[each] for each in close if each not in doubted}, ask)
        return (number, Confidence.NO) if judged is None else (judged, Confidence.DOUBTFUL)

    async def _is_everyday(self, closest: Closest, lead: float) -> bool:
        """Whether it is more like what anybody says to anybody."""
        return max(await self._small.likeness([closest.part], _EVERYDAY)) > closest.score + lead


async def _probed(line: str, candidates: dict[int, Closest], options: Sequence[Option], reader: Reader) -> int | None:
    """The one that the line most surely means, by its closest example or by one of the builder's first."""
    meant = dict[int, float]()
    for number, each in candidates.items():
        least = _PROBED_FROM[options[number].has_effect]
        for example in list(dict.fromkeys((each.example, *options[number].asks)))[:_PROBED_EXAMPLES]:
            if (odds := await probes.SAME.log_odds(reader, example, line, is_live=True)) > _PLAINLY:
                return number
            if odds > least:
                meant[number] = least = odds
            elif odds < -_PLAINLY:  # a topic's examples may differ much, but each one is a new chance to err
                least = _PLAINLY
    return max(meant, key=meant.__getitem__, default=None)


async def _judged(line: str, candidates: dict[int, Closest], ask: Ask) -> int | None:
    """The first that the model is sure of, or else the first that is alike and that it does not rule out."""
    passable = []
    for number, each in candidates.items():
        verdict = await ask(SAME, quoted(line, f"{quoted(each.example, 'Example:')} Visitor:"))
        if verdict and verdict.confidence is Confidence.SURE:
            return number
        if each.score >= _ALIKE and not each.is_opposed and (verdict is None or verdict.confidence):
            passable.append(number)
        if verdict is None:
            break
    return next(iter(passable), None)
