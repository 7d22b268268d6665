"""Holds one reply to its sources. A question is weighed before the model writes, and each phrase before it sounds."""

import contextlib
import functools
import zlib
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence

from voice_npc.dialogue.grounding_sources import Source, sources_of, told_of_themselves
from voice_npc.language import claims, readers, wording
from voice_npc.language.line_kinds import Kind
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft, PersonaEngine
from voice_npc.personas.steps import Improvise
from voice_npc.providers.local.reader import Reader

_UNKNOWN, _SURE, _ENOUGH, _BORNE_OUT = 0.04, 0.75, 0.9, 0.5  # the reader's odds
_RELATED, _SHARED_WORD = 0.55, 0.15  # likeness
_READ_CHARACTERS = 300
_MAX_LINE_CHARACTERS = 300

Ranked = list[tuple[Source, float]]
"""Sources with their likeness to some text, the closest first."""


class Instead(str):
    """A line that ends the reply, in place of the rest of the model's words."""


class Check:
    """`reader` is there for a model that cannot tell what it was not told."""

    def __init__(
        self,
        engine: PersonaEngine,
        draft: Draft,
        kind: Kind,
        reader: Reader | None,
        likeness: Callable[[str, Sequence[str]], Awaitable[list[float]]],
        is_live: Callable[[], bool],
    ) -> None:
        self.kind, self.reader, self.is_factual = kind, reader, kind in ("question", "claim")
        self.has_admitted = self.wants_rewrite = self.by_sentence = False
        self.origins: list[str] = []
        """Of what an answer rests on, where that was not looked up for it."""
        self.answer: Source | None = None
        """The one sentence of a looked-up passage that answers the question, if the reader is sure of it."""
        self._engine, self._draft, self._likeness, self._is_live = engine, draft, likeness, is_live
        self._line, self._is_strict = prompts.bare(draft.text), engine.persona.grounding == "strict"
        self._is_doubtful = self._is_answered = False
        self._closest: Ranked = []
        self._sources: list[Source] = []

    @property
    def is_delicate(self) -> bool:
        return self.is_factual or self._is_strict

    async def begin(
        self,
        latest: Callable[[], Draft],
        wants_action: Callable[[], Awaitable[bool]],
        *,
        may_look_up: bool,
        acts_after: bool,
    ) -> str:
        """Returns the whole reply, if the model need not write. `latest` has what it looks up as it writes.

        `acts_after` is for a model whose action is chosen once its words are said, and not among them.
        """
        self._wants_action, self._acts_after = wants_action, acts_after
        self._latest, self.has_admitted, self.wants_rewrite, self.origins = latest, False, False, []
        self._read(latest())
        if self._is_strict and self.kind == "aside":
            return self._engine.persona.deflection
        self._is_doubtful = self.is_factual and bool(self._unsourced) and not self._has_looked_up
        if self.reader and self.is_factual and claims.topic_words(self._line) and not self._has_looked_up:
            odds = await self._weigh(self.reader)
            if odds < _UNKNOWN and self.kind == "question" and not may_look_up and not await self._is_request():
                return self._admission(self._closest)
            # That a yes or a no can be given does not say which.
            self._is_answered = odds >= _SURE and bool(claims.asks_openly(self._line))
            self._is_doubtful = self.is_factual and not self._is_answered
        self._is_doubtful |= self._is_strict and self.kind != "chat" and not self._draft.actions
        self.by_sentence = self._is_doubtful or self._is_strict
        return ""

    async def vetted(self, pieces: AsyncGenerator[str, None]) -> AsyncGenerator[str, None]:
        """The reply ends at its first unfounded piece. If nothing has been told by then, a line takes its place."""
        is_rewrite, said, held, piece = self.wants_rewrite, "", list[str](), ""
        async with contextlib.aclosing(pieces):
            async for piece in pieces:
                self.wants_rewrite = False
                if isinstance(piece, Instead):
                    yield piece
                    return
                self._read(self._latest())
                admits = self.is_factual and not claims.topic_words(said) and claims.admits_ignorance(piece)
                if not await self._allows(piece, " ".join([said, *held]).strip(), admits=admits):
                    break
                self.has_admitted |= admits
                held.append(piece)
                # A bare "Yes, it does" stands or falls with what follows it.
                waits = self.is_factual and (self._is_doubtful or claims.gives_verdict(held[0]))
                if said or admits or not waits or claims.topic_words(claims.after_verdict(" ".join(held))):
                    said = " ".join([said, *held]).strip()
                    while held:
                        yield held.pop(0)
            else:
                self.wants_rewrite = False
                if not (held and self._unsourced and claims.gives_verdict(held[0]) and self._is_doubtful):
                    for piece in held:
                        yield piece
                    return
        has_told = claims.topic_words(said) and (claims.is_finished(said) or not self.is_factual)
        if has_told or self.has_admitted or (said and not self.is_factual):
            if not claims.is_finished(said):
                yield Instead(claims.TRAILING_OFF)
            return
        # A refused answer is often the right fact with something made up beside it.
        closest = sorted([*self._closest[:1], *(await self._ranked(piece))[:1]] if self._closest else [], key=_rank)
        if self.is_factual and self._is_answered and (answer := await self._answer_among(closest)):
            yield Instead(answer)
        elif not (said or is_rewrite) and await self._is_request():
            self.wants_rewrite = True
        elif self.is_factual and (said or is_rewrite or not self._has_looked_up):
            yield Instead(self._admission(closest))
        elif is_rewrite:  # the words were unfounded, but the character was willing
            agrees = self.reader and self._acts_after and not claims.denies(piece) and await self._wants_action()
            yield Instead(claims.AGREEMENT if agrees else self._engine.persona.deflection)
        else:
            self.wants_rewrite = True

    async def _is_request(self) -> bool:
        """A need that an offered action meets often reads like a question, and must not be met with ignorance."""
        if self.reader and self.is_factual and await self._wants_action():
            self.kind, self.is_factual, self._is_doubtful, self._sources = "request", False, False, []
        return self.kind == "request"

    def _read(self, draft: Draft) -> None:
        if self._sources and draft.evidence == self._draft.evidence:
            return
        self._draft, self._sources = draft, sources_of(self._engine, draft)
        self._has_looked_up = any(each.kind == "lookup" for each in draft.evidence)
        # A visitor's question or claim is no source for its own answer.
        own = [
            sentence
            for sentence in wording.sentences(self._line)
            if not self.is_factual or (self.kind == "question" and told_of_themselves(sentence))
        ]
        given = "\n".join([*(source.text for source in self._sources), *own])
        self._words, self._numbers = claims.topic_words(given) | wording.content_words(given), claims.numbers(given)
        self._unsourced = claims.topic_words(self._line) - self._words

    async def _weigh(self, reader: Reader) -> float:
        line = self._line[-_MAX_LINE_CHARACTERS:]
        earlier = " ".join(prompts.bare(message.content) for message in self._draft.history[-2:])
        earlier = earlier[-_MAX_LINE_CHARACTERS:] if readers.points_back(line) and len(line.split()) <= 8 else ""
        self._closest = await self._ranked(line, earlier)
        text, best = _passage([source for source, _ in self._closest]), self._closest[0][0]
        if self.kind == "question" and best.origin.startswith("lore:") and claims.asks_openly(line):
            alone = f"{best.with_headings} {earlier}".strip()
            if (odds := await reader.answers(alone, claims.as_question(line), is_live=self._is_live())) >= _ENOUGH:
                self.answer = best
                return odds
        if self.kind == "claim":
            return await reader.bears_out(text, line, is_live=self._is_live())
        return await reader.answers(f"{text} {earlier}".strip(), claims.as_question(line), is_live=self._is_live())

    async def _ranked(self, text: str, earlier: str = "") -> Ranked:
        words, texts = claims.topic_words(text), [source.text for source in self._sources]
        scores = await self._likeness(text, texts)
        if earlier:
            scores = [(a + b) / 2 for a, b in zip(scores, await self._likeness(earlier, texts), strict=True)]
        shared = (_SHARED_WORD * len(words & _words_of(each)) ** 0.5 for each in texts)
        ranked = zip(self._sources, map(sum, zip(scores, shared, strict=True)), strict=True)
        return sorted(ranked, key=_rank)

    async def _allows(self, piece: str, before: str, *, admits: bool) -> bool:
        if admits and self.reader and not self._has_looked_up:  # a small model goes on to guess, or overlooks a fact
            return False
        names, numbers, asked = claims.names(piece, before), claims.numbers(piece), claims.numbers(self._line)
        if totals := {count * number for count in asked for number in self._numbers} & numbers:
            numbers -= totals | asked
        if admits or claims.denies(piece):
            names, numbers = names - wording.content_words(self._line), numbers - asked
        if names - self._words or (numbers - self._numbers and self.kind != "aside"):
            return False
        promises = claims.commits(piece) and (self.is_factual or not self._draft.actions)
        words = claims.topic_words(claims.after_verdict(piece))
        if admits or not words:
            return admits or not promises
        if (promises or (self._is_doubtful and not self._has_looked_up)) and not await self._is_borne_out(piece, words):
            return False
        if self.is_factual and not self.origins:
            source = max(self._sources, key=lambda source: len(words & _words_of(source.text)))
            self.origins = [source.origin] * bool(words & _words_of(source.text))
        return True

    async def _is_borne_out(self, piece: str, words: set[str]) -> bool:
        if self.reader and (self.is_factual or claims.commits(piece)):
            closest = [source for source, _ in await self._ranked(piece)]
            if words <= _words_of(closest[0].text) and claims.denies(piece) == claims.denies(closest[0].text):
                return True
            statement = claims.after_verdict(piece)
            return await self.reader.bears_out(_passage(closest), statement, is_live=self._is_live()) > _BORNE_OUT
        if claims.denies(piece) or piece.endswith("?"):
            return True
        must_hold = words & self._unsourced or claims.commits(piece) or (self._is_strict and self.is_factual)
        return not must_hold or len(words & self._words) > len(words - self._words)

    async def _answer_among(self, closest: Ranked) -> str:
        question = claims.as_question(self._line[-_MAX_LINE_CHARACTERS:])
        for source in (source for source, _ in closest if self._can_quote(source)):
            if self.reader and await self.reader.answers(source.whole, question, is_live=self._is_live()) >= _SURE:
                self.origins = [source.origin]
                return source.spoken
        return ""

    def _admission(self, closest: Ranked) -> str:
        """In other words than the last few times, and after the nearest fact, which often corrects the visitor."""
        for part in self._draft.step.parts:
            if isinstance(part, Improvise) and part.otherwise:  # a role knows better, as a shop does its prices
                return part.otherwise
        history = "\n".join(message.content for message in self._draft.history)
        related = (source for source, likeness in closest[:2] if likeness >= _RELATED and self._can_quote(source))
        fact = next((source for source in related if source.spoken not in history), None)
        self.has_admitted, self.origins = True, [fact.origin] if fact else []
        is_claim, own = self.kind == "claim", self._engine.persona.unknown_lines
        lines = own or (claims.UNHEARD if is_claim else claims.NO_MORE if fact else claims.UNKNOWN)
        first = zlib.crc32(self._line.encode(errors="replace")) % len(lines)
        line = min((*lines[first:], *lines[:first]), key=history.rfind)
        return (f"{line} {fact.spoken}" if is_claim else f"{fact.spoken} {line}") if fact else line

    def _can_quote(self, source: Source) -> bool:
        """Only lore is written so that it can be said as it stands, and only where it is about somebody else."""
        text = source.spoken
        is_own = self._engine.persona.name in text or (claims.addresses_reader(text) and not self._is_strict)
        is_allowed = all(guard(text, "") is None for guard in self._draft.step.guards)
        return source.origin.startswith("lore") and text.endswith(".") and is_allowed and not is_own


def _rank(scored: tuple[Source, float]) -> float:
    return -scored[1]


@functools.lru_cache(4096)
def _words_of(text: str) -> frozenset[str]:
    return frozenset(claims.topic_words(text))


def _passage(closest: Sequence[Source]) -> str:
    """As much as the reader has time for."""
    text = ""
    for source in closest:
        if len(text) < _READ_CHARACTERS and source.text not in text:
            text = f"{text} {source.text if source.lead in text else source.whole}"
    return text.strip()
