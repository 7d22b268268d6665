"""What is known of one line of a visitor's while its reply is checked: its kind, its sources, and what was found."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from voice_npc.dialogue import acts
from voice_npc.dialogue import grounding_fallback as fallback
from voice_npc.dialogue.grounding_reading import Reading
from voice_npc.dialogue.grounding_sources import Source, sources_of, subjects_of, told_of_themselves, words_of
from voice_npc.language import claims, wording
from voice_npc.language.line_kinds import Kind
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft, PersonaEngine


class Deeds(NamedTuple):
    """What the words must agree with."""

    are_wanted: Callable[[], Awaitable[bool]]
    promised_unasked: Callable[[str], Awaitable[bool]]
    refused_idly: Callable[[str], Awaitable[bool]]
    come_after: bool
    """What is wanted is known before the words are written, and done once they are said."""


class Inquiry:
    """`reading` is there for a model that cannot tell what it was not told."""

    deeds: Deeds
    is_adapted = False
    """The model mostly says so when it does not know."""
    may_be_chat = False
    """The line may want no fact after all, so the model may answer it as small talk if no source does."""
    asks_repeat = False
    """The visitor did not catch the last reply."""
    wants_no_fact = False
    """The line is plainly no question and no claim."""
    may_be_remark = False
    """The line reads like a claim, as sympathy and teasing often do, but is small talk if no source bears on it."""
    may_decline = False
    """The line asks a strict character for something that it has no action for, which the model may say."""
    act: acts.Occasion = "other"
    has_read_act = False

    def __init__(self, engine: PersonaEngine, draft: Draft, kind: Kind, reading: Reading | None) -> None:
        self.asked: Kind = kind
        self.kind: Kind = "question" if kind == "personal" else kind
        self.reading, self.is_factual = reading, self.kind in ("question", "claim")
        self.lacks_opinion = False
        self.origins: list[str] = []
        """Of what an answer rests on, where that was not looked up for it."""
        self.engine, self.draft = engine, draft
        self.line, self.is_strict = prompts.bare(draft.text), engine.persona.grounding == "strict"
        self.is_doubtful = self.is_answered = self.has_refused_idly = False
        self.sources: list[Source] = []

    def read(self, draft: Draft) -> None:
        if self.sources and draft.evidence == self.draft.evidence:
            return
        self.draft, self.sources = draft, sources_of(self.engine, draft)
        self.has_looked_up = any(each.kind == "lookup" for each in draft.evidence)
        # A visitor's question or claim is no source for its own answer.
        own = [
            sentence
            for sentence in wording.sentences(self.line)
            if not self.is_factual or (self.kind == "question" and told_of_themselves(sentence))
        ]
        given = "\n".join([*(source.text for source in self.sources), *own, self.engine.persona.openings.text])
        self.words, self.numbers = claims.topic_words(given) | wording.content_words(given), claims.numbers(given)
        self.subjects = subjects_of(self.sources)
        self.unsourced = claims.topic_words(self.line) - self.words

    @property
    def answer(self) -> Source | None:
        found = self.reading.found if self.reading and self.is_factual else None
        return found.source if found and found.role == "answer" and self.is_sound else None

    @property
    def is_own_news(self) -> bool:
        """It was taken for a question since it may tell of a need, as "my parcel came torn" does."""
        return self.asked == "question" and fallback.only_tells(self.line) and claims.speaks_of_self(self.line)

    @property
    def is_social(self) -> bool:
        """Whether the reply has no fact to give: the line is small talk, or asks a favour that no source settles."""
        is_declined = self.may_decline and self.act == "favour" and not self.answer
        return is_declined or not (self.is_factual or (self.kind == "aside" and self.act != "idea"))

    @property
    def is_sound(self) -> bool:
        """Whether the line's own names and numbers are in the sources. The reader overlooks a wrong one."""
        return claims.numbers(self.line) <= self.numbers and claims.names(self.line) <= self.words

    @property
    def has_quote(self) -> bool:
        """Whether lore can stand in for a refused answer."""
        found = self.reading.found if self.reading and self.is_factual else None
        return found is not None and self.can_quote(found.source)

    def can_quote(self, source: Source) -> bool:
        return fallback.can_quote(source, self.engine.persona, self.draft)

    async def will_act(self) -> bool:
        return bool(self.reading) and not self.is_factual and self.deeds.come_after and await self.deeds.are_wanted()

    def touches_lore(self, text: str) -> bool:
        """With `strict`, even what passes for small talk must not draw a small model's word on the lore."""
        lore = (words_of(each.text) for each in self.sources if each.origin.startswith("lore"))
        return bool(self.is_strict and self.reading and any(claims.topic_words(text) & each for each in lore))

    def names_lore(self, piece: str) -> bool:
        """A first word has a capital anyway, so "Sounds bad" does not name the Grey Sound."""
        first, *rest = piece.split() or [""]
        is_name = any(first.rstrip(",.!?").removesuffix("'s") in each.text for each in self.sources)
        return bool(claims.capitalised(piece if is_name else " ".join(rest)) & self.subjects)
