"""Has the reading model search a character's sources for one line of a visitor's, and check sentences against them."""

from collections.abc import Awaitable, Callable, Sequence

from voice_npc.dialogue.chat_reader import ChatReader
from voice_npc.dialogue.grounding_fallback import Fact
from voice_npc.dialogue.grounding_sources import Source, words_of
from voice_npc.language import claims, languages, readers
from voice_npc.personas import prompts
from voice_npc.providers.local.reader import Reader
from voice_npc.providers.protocols import Message

_ENOUGH, _ENOUGH_BESIDE_CHAT = 0.85, 0.95  # the odds from which one sentence is taken for the whole answer
_CHAT_MAY_ANSWER, _CHAT_ENOUGH = 0.02, 0.5  # the same for the chat model's, which are nearly always 0 or 1
_CHAT_SENTENCES, _CHAT_LIKENESS, _CHAT_WITHIN = 3, 0.25, 0.2  # how many it is shown, and how close they must be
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
        chat: ChatReader | None = None,
    ) -> None:
        """`chat` is asked where the reading model is in doubt, and in its place outside English."""
        self._chat = chat
        self._by_chat: dict[Source, float] | None = None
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
            return await self._entailed(text, line)
        # On a long line, or one that wants a yes or a no, the reader takes almost any sentence for the answer.
        is_direct = claims.asks_openly(line) and len(line.split()) <= _SHORT_QUESTION_WORDS
        if is_direct and best.origin.startswith("lore") and not self._is_chats_work:
            odds = await self._answers(f"{best.with_headings} {earlier}")
            if odds >= (_ENOUGH_BESIDE_CHAT if self._chat else _ENOUGH):
                self.answer = Fact(best, 0 if earlier else likeness, odds)
                return odds
        if self._chat and (verdict := await self._weighed_by_chat(self._chat, earlier)) is not None:
            return verdict
        return await self._answers(f"{text} {earlier}")

    async def _weighed_by_chat(self, chat: ChatReader, earlier: str) -> float | None:
        """A sentence at a time, since each word costs time and the closest is mostly the one."""
        least, self._by_chat = max(_CHAT_LIKENESS, self.closest[0][1] - _CHAT_WITHIN), {}
        for source in (each for each, likeness in self.closest[:_CHAT_SENTENCES] if likeness >= least):
            question = f"{earlier} {claims.as_question(self._line)}".strip()
            if (odds := await chat.answers(source.with_headings, question)) is None:
                self._by_chat = None
                return None
            self._by_chat[source] = odds
            if odds >= _CHAT_ENOUGH:
                self.answer = Fact(source, 1, odds) if source.origin.startswith("lore") else None
                return 1
        return 0

    @property
    def _is_chats_work(self) -> bool:
        return bool(self._chat) and not languages.current().is_english

    async def _entailed(self, text: str, statement: str) -> float:
        if self._chat and self._is_chats_work and (odds := await self._chat.bears_out(text, statement)) is not None:
            return odds
        return await self._reader.bears_out(text, statement, is_live=self._is_live())

    async def bears_out(self, sources: Sequence[Source], sentence: str) -> float:
        closest, statement = await self.ranked(sources, sentence), claims.after_verdict(sentence)
        best = closest[0][0].text
        if claims.topic_words(statement) <= words_of(best) and claims.denies(sentence) == claims.denies(best):
            return 1
        return await self._entailed(_passage(closest[:_CHAT_SENTENCES] if self._is_chats_work else closest), statement)

    async def nearest_facts(self, can_quote: Callable[[Source], bool], refused: str = "") -> list[Fact]:
        """What comes closest to the line, or to the answer that the model was reaching for, in the sources' order."""
        likeness, near, facts = dict(self.closest), dict(self.closest[:3]), []
        if refused and self._weighed:
            near |= (await self.ranked(self._weighed, refused))[:1]
        for source in (each for each in self._weighed if each in near and can_quote(each)):
            fact = Fact(source, likeness[source])
            if self._by_chat is None:
                facts.append(fact if self._is_claim else fact._replace(odds=await self._answers(source.with_headings)))
            elif (odds := self._by_chat.get(source, 0)) >= _CHAT_MAY_ANSWER:
                facts.append(fact._replace(odds=max(odds, fact.odds)))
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
