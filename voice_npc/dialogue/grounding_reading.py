"""Has the reading model search a character's sources for one line of a visitor's, and check sentences against them."""

import itertools
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple

from voice_npc.dialogue import probes
from voice_npc.dialogue.chat_reader import ChatReader
from voice_npc.dialogue.grounding_fallback import only_tells
from voice_npc.dialogue.grounding_search import Finding, Ranked, Search
from voice_npc.dialogue.grounding_sources import (
    Source,
    asks_only_of,
    is_of_another,
    may_mean_another,
    needs_context,
    respelt,
    words_of,
)
from voice_npc.dialogue.questions import quoted
from voice_npc.language import claims, languages
from voice_npc.personas import prompts
from voice_npc.providers.local.reader import LARGE_READER, READER, Reader
from voice_npc.providers.protocols import Message

_CHAT_NEAR = 0.3  # likeness; a sentence that is farther off is a hint at most
_CHAT_ENOUGH, _CHAT_SURE = 0.5, 0.9  # the chat model's odds, which are nearly always 0 or 1
_CHAT_HINTS = (0.6, 0), (0.5, 0.02), (0, 0.08)  # from each likeness, the odds that make a sentence worth saying
_CHAT_LIKENESS, _CHAT_WITHIN = 0.25, 0.2  # how close a sentence must be for it to be shown
_SENTENCES, _WITHIN = 3, 0.35  # how many are read, and how close in likeness to the closest
_SHARED_WORD, _FOR_LORE, _SAME_SUBJECT, _PLAINLY_SAME_SUBJECT = 0.15, 0.1, 0.45, 0.55  # likeness
_CONTRADICTS, _PLAINLY_CONTRADICTS, _ENTAILS, _DENIES_SELLING = 0.67, 0.9, 0.5, 0.65  # the reader's odds
_READ_CHARACTERS = _MAX_LINE_CHARACTERS = 300
_ASKS_FOR_GOODS = "Is the customer asking whether this shop sells something?"

# Log odds that a sentence is the answer, from a logistic regression on `grounding_tuning`.
_BIAS, _PER_LIKENESS, _PER_LIKENESS_BEHIND, _NOT_LORE = 0.4, 0.8, -6, -2
_NO_ANSWER, _PLAINLY_NO_ANSWER = -1, -1.5
_HINT_PER_LIKENESS, _HINT_FROM = 4.5, -0.45  # a faint answer is worth saying only if it is on the subject
_PLAINLY, _ENOUGH = 3, 1.5  # from the first, one question to the reader will do; from the second, one sentence
_FAINT, _OF_ROLE = 0.25, 0.35  # likeness


class _Scale(NamedTuple):
    fits: float
    answers: float
    answer_from: float
    hint_from: float


_SCALES = {LARGE_READER: _Scale(0.71, 0.42, 0.2, -2.5), READER: _Scale(0.43, 0.32, 0.3, -1.2)}

Likeness = Callable[[str, Sequence[str]], Awaitable[list[float]]]


class Reading:
    def __init__(
        self,
        line: str,
        reader: Reader,
        likeness: Likeness,
        is_live: Callable[[], bool],
        chat: ChatReader | None = None,
    ) -> None:
        """`chat` is asked in the reading model's place, as long as it can say."""
        self.found: Finding | None = None
        self._line, self._reader, self._chat = line[-_MAX_LINE_CHARACTERS:], reader, chat
        self._likeness, self._is_live = likeness, is_live
        self.skips_faint: Callable[[Source], bool] = lambda source: False
        """Whether it is not worth the reader's time, unless it is on the line's subject."""
        self.is_of_itself = False
        """The line supposes something of the character."""

    @property
    def is_probed(self) -> bool:
        return probes.suit(self._reader)

    async def weigh(self, sources: Sequence[Source], history: Sequence[Message], *, is_claim: bool) -> Finding | None:
        """The sentence that bears most on the line, if any does."""
        self._line = respelt(self._line, sources)
        line, last_exchange = self._line, " ".join(prompts.bare(message.content) for message in history[-2:])
        earlier = last_exchange[-_MAX_LINE_CHARACTERS:] if needs_context(line, sources) else ""
        # A question in an example or in the talk so far is most like the line, and would crowd out its answer.
        readable = [each for each in sources if each.is_line or each.text[-1:] != "?"]
        is_statement = is_claim or only_tells(line)
        if earlier and is_statement and (await self.ranked(readable, line))[0][1] >= _PLAINLY_SAME_SUBJECT:
            earlier = ""  # as in "They say..." or "..., isn't it?", which point back to nothing
        closest = await self.ranked(readable, line, earlier)
        if self.is_probed:
            if self.is_of_itself:  # "Are you in charge here?" has no word in common with "I am the warden"
                closest = _in_order((each, max(like, _OF_ROLE * each.is_role)) for each, like in closest)
            search = Search(self._reader, line, self._is_live, earlier)
            self.found = found = await search.best_of(closest, self.skips_faint, is_claim=is_claim)
            if found and found.support == "full" and may_mean_another(line, last_exchange, found.source, sources):
                self.found = found._replace(support="some")  # the reader lets a "he" be anybody
            elif not (is_claim or (found and found.role == "answer")):
                self.found = _by_name(line, closest) or found or _by_keyword(line, closest)
        elif is_claim:
            is_true = await self._entailed(_passage(closest), line) > _ENTAILS
            found = Finding("answer" if is_true else "hint", *closest[0])
            self.found = found if is_true or found.likeness >= _SAME_SUBJECT else None
        elif self._chat and (verdict := await self._searched_by_chat(self._chat, closest, earlier)):
            self.found = verdict[0] or await self._second_try(closest, earlier)
        else:
            self.found = await self._searched(closest, earlier)
        if self.found and self.found.role == "answer" and is_of_another(line, self.found.source, sources):
            self.found = self.found._replace(role="hint")
        elif not (self._chat or self.is_probed or (self.found and self.found.role == "answer")):
            is_hinted = self.found and self.found.source == closest[0][0] and not is_claim
            self.found = (not is_hinted and await self._correction(*closest[0], _CONTRADICTS)) or self.found
        return self.found

    def doubt(self, *, may_be_chat: bool) -> Finding | None:
        """A sentence on another subject is not worth telling if few know it, or if no fact may be wanted."""
        if (found := self.found) and (may_be_chat or found.source.is_restricted):
            is_plain = self.is_probed and not (found.is_partial or found.source.is_restricted)
            is_faint = found.role == "answer" and found.likeness < _FAINT and not is_plain
            if is_faint and not found.source.is_restricted:
                self.found = found._replace(role="hint")
            elif is_faint or (found.role == "hint" and found.likeness < _SAME_SUBJECT):
                self.found = None
        return self.found

    def drop_hint(self, *, has_admitted: bool = True) -> None:
        """The chat model has read it, and made no use of it. One on the very subject may still help."""
        least = _PLAINLY_SAME_SUBJECT if has_admitted else _FAINT
        if self.found and self.found.role == "hint" and self.found.likeness < least:
            self.found = None

    async def correct(self, sources: Sequence[Source]) -> Finding | None:
        """For what passes as small talk, and may yet take something false for granted."""
        self.found = None
        if self._chat or not (sources and (self.is_probed or self._reader.recipe == LARGE_READER)):
            return None
        closest = await self.ranked(sources, self._line)
        if self.is_probed:
            self.found = await Search(self._reader, self._line, self._is_live).correction(closest)
        elif closest[0][1] >= _PLAINLY_SAME_SUBJECT:
            self.found = await self._correction(*closest[0], _PLAINLY_CONTRADICTS)
        return self.found

    async def remedy(self, sources: Sequence[Source]) -> Finding | None:
        """For what passes as small talk or a request, and tells of a need that the lore meets."""
        if not (self.is_probed and (lore := [each for each in sources if each.is_line and not each.is_restricted])):
            return None
        self.found = await Search(self._reader, self._line, self._is_live).remedy(await self.ranked(lore, self._line))
        return self.found

    async def _searched(self, closest: Ranked, earlier: str) -> Finding | None:
        question, most = f"{earlier} {claims.as_question(self._line)}".strip(), max(each for _, each in closest)
        candidates = dict(itertools.takewhile(lambda each: most - each[1] <= _WITHIN, closest[:_SENTENCES]))
        scores = dict[Source, float]()
        for source, likeness in candidates.items():
            if max(scores.values(), default=0) < _ENOUGH and not (likeness < _FAINT and self.skips_faint(source)):
                scores[source] = await self._score(source, question, likeness, most)
        if not scores:
            return None
        best = max(scores, key=scores.__getitem__)
        score, likeness, is_large = scores[best], candidates[best], self._reader.recipe == LARGE_READER
        *_, answer_from, hint_from = _SCALES[self._reader.recipe]
        if score < (max(hint_from, _HINT_FROM - _HINT_PER_LIKENESS * likeness) if is_large else hint_from):
            return None
        return Finding("answer" if score >= answer_from else "hint", best, likeness, is_large and score < _ENOUGH)

    async def _score(self, source: Source, question: str, likeness: float, most: float) -> float:
        """On a sentence about something else the reader's odds are about even, so likeness counts too."""
        scale, text = _SCALES[self._reader.recipe], source.as_read_for(self._line)
        fits = answers = await self._reader.fits(text, question, is_live=self._is_live())
        if abs(fits) < _PLAINLY:
            answers = await self._reader.answers(text, question, is_live=self._is_live())
        prior = _BIAS + _PER_LIKENESS * likeness + _PER_LIKENESS_BEHIND * (most - likeness)
        return prior + _NOT_LORE * (not source.is_line) + scale.fits * fits + scale.answers * answers

    async def _searched_by_chat(self, chat: ChatReader, closest: Ranked, earlier: str) -> tuple[Finding | None] | None:
        """A sentence at a time, since each word costs time and the closest is mostly the one."""
        least, hint = max(_CHAT_LIKENESS, closest[0][1] - _CHAT_WITHIN), None
        for source, likeness in (each for each in closest[:_SENTENCES] if each[1] >= least):
            if not source.is_line and likeness < _SAME_SUBJECT:  # it takes any price for the answer to "how much"
                continue
            question = f"{earlier} {claims.as_question(self._line)}".strip()
            if (odds := await chat.answers(source.as_read_for(self._line), question)) is None:
                return None
            is_likely = odds >= _CHAT_ENOUGH and likeness >= _CHAT_NEAR
            if is_likely and (odds >= _CHAT_SURE or await self._may_answer(source, question)):
                return (Finding("answer", source, likeness),)
            if not hint and source.is_line and any(likeness >= close and odds >= bar for close, bar in _CHAT_HINTS):
                hint = Finding("hint", source, likeness)
        return (hint,)

    async def _may_answer(self, source: Source, question: str) -> bool:
        """The chat model takes a sentence about food for the way to the baker's. The reader seldom errs with it."""
        if self._reader.recipe != LARGE_READER:
            return True
        return await self._reader.answers(source.with_headings, question, is_live=self._is_live()) > _PLAINLY_NO_ANSWER

    async def _second_try(self, closest: Ranked, earlier: str) -> Finding | None:
        """The chat model overlooks an indirect answer. Outside English, the reader's is worth only a hint."""
        found = await self._searched(closest, earlier) if self._reader.recipe == LARGE_READER else None
        return found._replace(role="hint") if found and found.role == "answer" and found.source.is_line else None

    async def _correction(self, source: Source, likeness: float, least: float) -> Finding | None:
        is_by_heading = source.headings and not words_of(self._line) & words_of(source.spoken)
        if not (source.is_line and likeness >= _SAME_SUBJECT) or (is_by_heading and claims.asks_openly(self._line)):
            return None
        odds = await self._reader.contradicts(source.spoken, claims.as_question(self._line), is_live=self._is_live())
        return Finding("correction", source, likeness) if odds >= least else None

    async def is_no_answer(self, reply: str) -> bool:
        if self.is_probed:
            return not await Search(self._reader, self._line, self._is_live).may_answer(Source("reply", reply))
        if self._chat or self._reader.recipe != LARGE_READER:
            return False
        return await self._reader.fits(reply, claims.as_question(self._line), is_live=self._is_live()) < _NO_ANSWER

    async def asks_for_goods(self) -> bool:
        if self._reader.recipe != LARGE_READER or not languages.current().is_english:
            return False
        question = f"{quoted(self._line, 'A customer says to a shopkeeper:')}\n{_ASKS_FOR_GOODS}"
        return await self._reader.says_yes(question, is_live=self._is_live()) > 0

    async def denies_selling(self, sentence: str, item: str) -> bool:
        return self.is_probed and await self._entailed(sentence, f"I do not sell {item}.") > _DENIES_SELLING

    async def _entailed(self, text: str, statement: str) -> float:
        if self._chat and (odds := await self._chat.bears_out(text, statement)) is not None:
            return odds
        return await self._reader.bears_out(text, statement, is_live=self._is_live())

    async def bears_out(self, sources: Sequence[Source], sentence: str) -> float:
        closest, statement = await self.ranked(sources, sentence), claims.after_verdict(sentence)
        best, (opening, _, rest) = closest[0][0].text, sentence.partition(", ")
        if self.found and rest and len(opening.split()) == 1 and claims.denies(opening):
            sentence = statement = rest  # the no of "No, it is free" is to the question
        words = claims.topic_words(statement)
        # One word is in some sentence by chance, as the "night" of "I'm here all night" is in "the night sky".
        is_telling = len(words) > 1 or not self.found or self.found.source.text == best
        if is_telling and words <= words_of(best) and claims.denies(sentence) == claims.denies(best):
            return 1
        return await self._entailed(_passage(closest[:_SENTENCES]), statement)

    async def ranked(self, sources: Sequence[Source], text: str, earlier: str = "") -> Ranked:
        return await ranked(sources, text, self._likeness, earlier)


async def ranked(sources: Sequence[Source], text: str, likeness: Likeness, earlier: str = "") -> Ranked:
    words, texts = claims.topic_words(text), [source.with_keywords for source in sources]
    scores = await likeness(text, texts)
    if earlier:
        scores = [(a + b) / 2 for a, b in zip(scores, await likeness(earlier, texts), strict=True)]
    shared = (_SHARED_WORD * len(words & words_of(each)) ** 0.5 for each in texts)
    return _in_order(zip(sources, map(sum, zip(scores, shared, strict=True)), strict=True))


def _by_name(line: str, closest: Ranked) -> Finding | None:
    """A sentence about Ada's shop does not say who Ada is, but is what there is to tell."""
    named = (source for source, _ in closest if asks_only_of(line, source))
    return next((Finding("hint", source, _PLAINLY_SAME_SUBJECT) for source in named), None)


def _by_keyword(line: str, closest: Ranked) -> Finding | None:
    """The builder has said that the passage is on this subject, which the reader may not see in its words."""
    if not claims.asks_openly(line) or claims.addresses_reader(line):
        return None
    keyed = (source for source, _ in closest if source.origin.startswith("lore") and source.keywords_in(line))
    return next((Finding("hint", source, _PLAINLY_SAME_SUBJECT) for source in keyed), None)


def _in_order(scored: Iterable[tuple[Source, float]]) -> Ranked:
    """Of two that are about as close, lore comes first."""
    return sorted(scored, key=lambda each: -each[1] - _FOR_LORE * each[0].is_line)


def _passage(closest: Ranked) -> str:
    """As much as the reader has time for."""
    text = ""
    for source, _ in closest:
        if len(text) < _READ_CHARACTERS and source.text not in text:
            text = f"{text} {source.text if source.lead in text else source.whole}"
    return text.strip()
