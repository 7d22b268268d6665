"""Has the reading model search a character's sources for one line of a visitor's, and check sentences against them."""

from collections.abc import Awaitable, Callable, Sequence

from voice_npc.dialogue.grounding_fallback import Fact
from voice_npc.dialogue.grounding_sources import Source, words_of
from voice_npc.language import claims, readers
from voice_npc.personas import prompts
from voice_npc.providers.local.reader import Reader
from voice_npc.providers.protocols import Message

_ENOUGH = 0.85  # the odds from which one sentence is taken for the whole answer
_SHARED_WORD = 0.15  # likeness
_SHORT_QUESTION_WORDS = 12
_READ_CHARACTERS = _MAX_LINE_CHARACTERS = 300

Ranked = list[tuple[Source, float]]
"""Sources with their likeness to some text, the closest first."""


class Reading:
    def __init__(
        self,
        line: str,
        reader: Reader,
        likeness: Callable[[str, Sequence[str]], Awaitable[list[float]]],
        is_live: Callable[[], bool],
    ) -> None:
        self.closest: Ranked = []
        """To the line, once it is weighed."""
        self.answer: Fact | None = None
        """The one sentence of lore that answers the question, if the reader is sure of it."""
        self._line, self._reader, self._likeness, self._is_live = (
            line[-_MAX_LINE_CHARACTERS:],
            reader,
            likeness,
            is_live,
        )
        self._weighed: Sequence[Source] = ()
        self._is_claim = False

    async def weigh(self, sources: Sequence[Source], history: Sequence[Message], *, is_claim: bool) -> float:
        """The odds that the sources answer the line, or bear it out."""
        line, earlier = self._line, " ".join(prompts.bare(message.content) for message in history[-2:])
        earlier = earlier[-_MAX_LINE_CHARACTERS:] if readers.points_back(line) and len(line.split()) <= 8 else ""
        self.closest, self._weighed, self._is_claim = await self.ranked(sources, line, earlier), sources, is_claim
        text, (best, likeness) = _passage(self.closest), self.closest[0]
        if is_claim:
            return await self._reader.bears_out(text, line, is_live=self._is_live())
        # On a long line, or one that wants a yes or a no, the reader takes almost any sentence for the answer.
        is_direct = claims.asks_openly(line) and len(line.split()) <= _SHORT_QUESTION_WORDS
        if is_direct and best.origin.startswith("lore"):
            odds = await self._answers(f"{best.with_headings} {earlier}")
            if odds >= _ENOUGH:
                self.answer = Fact(best, 0 if earlier else likeness, odds)
                return odds
        return await self._answers(f"{text} {earlier}")

    async def bears_out(self, sources: Sequence[Source], sentence: str) -> float:
        closest, statement = await self.ranked(sources, sentence), claims.after_verdict(sentence)
        best = closest[0][0].text
        if claims.topic_words(statement) <= words_of(best) and claims.denies(sentence) == claims.denies(best):
            return 1
        return await self._reader.bears_out(_passage(closest), statement, is_live=self._is_live())

    async def nearest_facts(self, can_quote: Callable[[Source], bool], refused: str = "") -> list[Fact]:
        """What comes closest to the line, or to the answer that the model was reaching for, in the sources' order."""
        likeness, near, facts = dict(self.closest), dict(self.closest[:3]), []
        if refused and self._weighed:
            near |= (await self.ranked(self._weighed, refused))[:1]
        for source in (each for each in self._weighed if each in near and can_quote(each)):
            fact = Fact(source, likeness[source])
            facts.append(fact if self._is_claim else fact._replace(odds=await self._answers(source.with_headings)))
        return facts

    async def ranked(self, sources: Sequence[Source], text: str, earlier: str = "") -> Ranked:
        words, texts = claims.topic_words(text), [source.text for source in sources]
        scores = await self._likeness(text, texts)
        if earlier:
            scores = [(a + b) / 2 for a, b in zip(scores, await self._likeness(earlier, texts), strict=True)]
        shared = (_SHARED_WORD * len(words & words_of(each)) ** 0.5 for each in texts)
        ranked = zip(sources, map(sum, zip(scores, shared, strict=True)), strict=True)
        return sorted(ranked, key=lambda scored: -scored[1])

    async def _answers(self, text: str) -> float:
        return await self._reader.answers(text.strip(), claims.as_question(self._line), is_live=self._is_live())


def _passage(closest: Ranked) -> str:
    """As much as the reader has time for."""
    text = ""
    for source, _ in closest:
        if len(text) < _READ_CHARACTERS and source.text not in text:
            text = f"{text} {source.text if source.lead in text else source.whole}"
    return text.strip()
