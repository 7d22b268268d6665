"""Holds one reply to its sources. A question is weighed before the model writes, and each phrase before it sounds."""

import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import NamedTuple

from voice_npc.dialogue import grounding_fallback as fallback
from voice_npc.dialogue.grounding_reading import Finding, Reading
from voice_npc.dialogue.grounding_sources import Source, sources_of, subjects_of, told_of_themselves, words_of
from voice_npc.language import claims, languages, readers, replies, wording
from voice_npc.language.line_kinds import Kind
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft, PersonaEngine
from voice_npc.personas.guards import out_of_character_line
from voice_npc.personas.steps import Improvise

_BORNE_OUT = {True: 0.9, False: 0.5}  # the reader's odds for a sentence, by whether lore can be quoted in its place
_RETOLD = 0.6  # the likeness from which a refused sentence is a garbled one of the lore's
_FRAGMENT_WORDS, _SENTENCE_WORDS, _MAX_SENTENCES = 2, 5, 2


class Instead(str):
    """A line that ends the reply, in place of the rest of the model's words."""


class Deeds(NamedTuple):
    """What the words must agree with."""

    are_wanted: Callable[[], Awaitable[bool]]
    promised_unasked: Callable[[str], Awaitable[bool]]
    refused_idly: Callable[[str], Awaitable[bool]]
    come_after: bool
    """What is wanted is known before the words are written, and done once they are said."""


class Check:
    """`reading` is there for a model that cannot tell what it was not told."""

    def __init__(self, engine: PersonaEngine, draft: Draft, kind: Kind, reading: Reading | None) -> None:
        self._asked: Kind = kind
        self.kind: Kind = "question" if kind == "personal" else kind
        self.reading, self.is_factual = reading, self.kind in ("question", "claim")
        self.has_admitted = self.wants_rewrite = self.lacks_opinion = self.by_sentence = False
        self.origins: list[str] = []
        """Of what an answer rests on, where that was not looked up for it."""
        self._engine, self._draft = engine, draft
        self._line, self._is_strict = prompts.bare(draft.text), engine.persona.grounding == "strict"
        self._is_doubtful = self._is_answered = self._has_refused_idly = False
        self._sources: list[Source] = []

    @property
    def is_delicate(self) -> bool:
        return self.is_factual or self._is_strict

    async def begin(self, latest: Callable[[], Draft], deeds: Deeds, *, may_look_up: bool, is_slow: bool) -> str:
        """Returns the whole reply, if the model need not write. `latest` has what it looks up as it writes."""
        self._deeds = deeds
        self._latest, self.origins = latest, []
        self.has_admitted = self.wants_rewrite = self.lacks_opinion = False
        self._read(latest())
        if self._is_strict and self.kind == "aside":
            return self._engine.persona.deflection
        self._is_doubtful = self.is_factual and bool(self._unsourced) and not self._has_looked_up
        is_remark = self.kind == "chat" and not (self._draft.step.conveys or self._draft.intent.statements)
        if self.reading and is_remark and self._line and await self.reading.correct(self._sources):
            self.kind = self._asked = "claim"
            self.is_factual = True
            return self._admission()
        if self.reading and self.is_factual and self._has_subject and not self._has_looked_up:
            found = await self.reading.weigh(self._sources, self._draft.history, is_claim=self.kind == "claim")
            if not may_look_up and (line := await self._settled(found, is_slow=is_slow)):
                return line
            # That a yes or a no can be given does not say which.
            self._is_answered = bool(self._answer) and claims.asks_openly(self._line)
            self._is_doubtful = self.is_factual and not self._is_answered
        self._is_doubtful |= self._is_strict and self.kind != "chat" and not self._draft.actions
        self.by_sentence = self._is_doubtful or self._is_strict or self._has_quote or await self._will_act()
        return ""

    async def _settled(self, found: Finding | None, *, is_slow: bool) -> str:
        """The reply, where the reader has left a small model nothing to add but inventions."""
        if answer := self._answer:
            # A slow model would take a second to say the same, or something else that then has to be refused.
            is_plain = is_slow and self.kind == "question" and fallback.stands_alone(answer, self._draft)
            return self._quoted(answer) if is_plain and self._can_quote(answer) else ""
        is_unquotable = found and self._is_sound and not self._can_quote(found.source)
        needs_model = is_unquotable or (not found and (self.kind == "claim" or self._may_know))
        is_corrected = found and found.role == "correction"
        return "" if (needs_model and not is_corrected) or await self._is_request() else self._admission()

    @property
    def _has_subject(self) -> bool:
        """ "How much is it?" has one, and "Who are you?" has none but the character."""
        points_back = readers.points_back(self._line) and not claims.addresses_reader(self._line)
        return points_back or bool(claims.topic_words(self._line))

    @property
    def _may_know(self) -> bool:
        """The reader overlooks an answer in a list, such as a shop's goods, in a memory, and in a life story."""
        asked, line = claims.topic_words(self._line), self._line
        own = [each for each in self._sources if not each.is_line]
        is_listed = not asked or any(2 * len(asked & words_of(each.text)) > len(asked) for each in own)
        is_of_lore = any(asked & words_of(each.text) for each in self._sources if each.is_line)
        is_of_prices = self._draft.intent.shop.about_money and not is_of_lore
        is_trade = self._engine.persona.shop and (is_of_prices or claims.addresses_reader(line))
        is_remembered = readers.is_of_themselves(line) and any(
            each.origin.startswith(("memory", "conversation")) for each in own
        )
        if self._asked == "personal":
            persona = self._engine.persona
            return (
                is_listed or is_remembered or bool((persona.backstory or persona.routine) and claims.asks_openly(line))
            )
        return is_listed or is_remembered or bool(is_trade)

    async def vetted(self, pieces: AsyncGenerator[str, None]) -> AsyncGenerator[str, None]:
        """The reply ends at its first unfounded piece. If nothing has been told by then, a line takes its place."""
        is_rewrite, said, held, piece = self.wants_rewrite, "", list[str](), ""
        async with contextlib.aclosing(pieces):
            async for piece in pieces:
                self.wants_rewrite = False
                if isinstance(piece, Instead):
                    if line := await self._after_guard(piece, said):
                        yield Instead(line)
                    return
                self._read(self._latest())
                admits = self.is_factual and not claims.topic_words(said) and claims.admits_ignorance(piece)
                if not await self._allows(piece, " ".join([said, *held]).strip(), admits=admits):
                    break
                self.has_admitted |= admits
                held.append(piece)
                # A bare "Yes, it does" stands or falls with what follows it.
                is_touchy, news = self._touches_lore, claims.topic_words(claims.after_verdict(" ".join(held)))
                news -= claims.topic_words(self._line) if is_touchy else set()  # an echo confirms as a yes does
                waits = is_touchy or (self.is_factual and (self._is_doubtful or claims.gives_verdict(held[0])))
                if said or admits or not waits or news:
                    said = " ".join([said, *held]).strip()
                    while held:
                        yield held.pop(0)
                    if self._has_said_enough(said):
                        return
            else:
                self.wants_rewrite = False
                if not (held and (self._is_doubtful or not self.is_factual) and self._is_empty_guess(" ".join(held))):
                    for piece in held:
                        yield piece
                    return
        if line := await self._in_place_of(piece, said, is_rewrite):
            yield Instead(line)

    async def _after_guard(self, line: str, said: str) -> str:
        """A slip about its secret or its nature is no reason to turn a request down."""
        persona = self._engine.persona
        is_evasive = line == out_of_character_line(persona)
        has_answered = said and claims.is_finished(said) and (is_evasive or line == persona.deflection)
        if (has_answered or (is_evasive and not said)) and await self._will_act():
            return "" if said else languages.line("agreement")
        return line

    def _has_said_enough(self, said: str) -> bool:
        """The longer a small model goes on, the more it makes up."""
        if not (self.reading and self.kind != "aside" and claims.is_finished(said)):
            return False
        return sum(len(each.split()) >= _SENTENCE_WORDS for each in wording.sentences(said)) >= _MAX_SENTENCES

    async def _in_place_of(self, refused: str, said: str, is_rewrite: bool) -> str:
        """How the reply ends. It is empty if enough has been said, or if the model is to try again."""
        reading, is_finished = self.reading, claims.is_finished(said)
        is_opinion = self.kind == "chat" and not said  # a fact would be no reply to it
        if reading and is_finished and not (self.is_factual or is_opinion) and self._names_lore(refused):
            source, likeness = (await reading.ranked(self._sources, refused))[0]
            is_new = not claims.capitalised(source.spoken) & claims.capitalised(said)
            if likeness >= _RETOLD and is_new and self._can_quote(source):
                return self._quoted(source)
        if self.has_admitted or (claims.topic_words(said) and is_finished) or (said and not self.is_factual):
            return "" if is_finished else languages.line("trailing_off")
        opening = "" if is_finished else f"{languages.line('trailing_off')} "
        if (answer := self._answer) and self._can_quote(answer):
            return f"{opening}{self._quoted(answer)}"
        if not (said or is_rewrite) and await self._is_request():
            self.wants_rewrite = True
        elif self.is_factual and (said or is_rewrite or not self._has_looked_up):
            return f"{opening}{self._admission()}"
        elif line := self._own_line(must_convey=True):
            return line
        elif is_rewrite:  # the words were unfounded, but the character was willing
            is_willing = self._has_refused_idly or replies.is_helpless(refused) or not claims.denies(refused)
            agrees = is_willing and await self._will_act()
            if agrees or (self.kind == "chat" and not wording.asks(self._line)):
                return languages.line("agreement" if agrees else "acknowledgement")
            return self._engine.persona.deflection
        else:
            self.wants_rewrite = True
        return ""

    @property
    def _touches_lore(self) -> bool:
        """With `strict`, even what passes for small talk must not draw a small model's nod about the lore."""
        lore = (words_of(each.text) for each in self._sources if each.origin.startswith("lore"))
        return bool(self._is_strict and self.reading and any(claims.topic_words(self._line) & each for each in lore))

    @property
    def _answer(self) -> Source | None:
        found = self.reading.found if self.reading and self.is_factual else None
        return found.source if found and found.role == "answer" and self._is_sound else None

    @property
    def _is_sound(self) -> bool:
        """Whether the line's own names and numbers are in the sources. The reader overlooks a wrong one."""
        return claims.numbers(self._line) <= self._numbers and claims.names(self._line) <= self._words

    async def _is_request(self) -> bool:
        """A need that an offered action meets often reads like a question, and must not be met with ignorance."""
        if self.reading and self.is_factual and await self._deeds.are_wanted():
            self.kind, self.is_factual, self._is_doubtful, self._sources = "request", False, False, []
        return self.kind == "request"

    async def _will_act(self) -> bool:
        return bool(self.reading) and not self.is_factual and self._deeds.come_after and await self._deeds.are_wanted()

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
        self._subjects = subjects_of(self._sources)
        self._unsourced = claims.topic_words(self._line) - self._words

    async def _allows(self, piece: str, before: str, *, admits: bool) -> bool:
        if admits and self.reading and not self._has_looked_up:  # a small model goes on to guess, or overlooks a fact
            return False
        # A small model that has admitted ignorance goes on doing so, even where nothing was asked.
        is_remark = self.reading and self.kind == "chat" and not (before or wording.asks(self._line))
        if (is_remark and claims.admits_ignorance(piece)) or (replies.is_helpless(piece) and await self._will_act()):
            return False
        if is_remark and self._repeats_itself(piece):
            return False
        if not before and self._nods_along(piece):
            return False
        if not (before or self.lacks_opinion) and self._has_no_opinion(piece):
            self.lacks_opinion = True
            return False
        if await self._will_act() and await self._deeds.refused_idly(piece):
            self._has_refused_idly = True
            return False
        if await self._deeds.promised_unasked(piece):
            return False
        names, numbers, asked = claims.names(piece, before), claims.numbers(piece), claims.numbers(self._line)
        if totals := {count * number for count in asked for number in self._numbers} & numbers:
            numbers -= totals | asked
        if admits or claims.denies(piece):
            names, numbers = names - wording.content_words(self._line), numbers - asked
        if names - self._words or (numbers - self._numbers and self.kind != "aside"):
            return False
        promises = self._promises(piece) and (self.is_factual or not self._draft.actions)
        words = claims.topic_words(claims.after_verdict(piece))
        if admits or not words:
            return admits or not promises
        if not (before or self._has_looked_up) and self._is_bare_guess(words):
            return False
        is_doubtful = (self._is_doubtful or self._may_embellish(piece, before)) and not self._has_looked_up
        sentence = piece if claims.is_finished(before) else f"{wording.sentences(before)[-1]} {piece}"
        if (promises or is_doubtful) and not await self._is_borne_out(sentence):
            return False
        if is_doubtful and not claims.topic_words(before) and await self._is_beside_the_point(sentence):
            return False
        if self.is_factual and not self.origins:
            source = max(self._sources, key=lambda source: len(words & words_of(source.text)))
            self.origins = [source.origin] * bool(words & words_of(source.text))
        return True

    def _nods_along(self, piece: str) -> bool:
        """A small model says yes to a rumour, and goes on with something true that does not bear it out."""
        is_unfounded = self.kind == "claim" and self._unsourced and not (self._answer or self._has_looked_up)
        return bool(self.reading and is_unfounded) and claims.gives_verdict(piece)

    def _has_no_opinion(self, piece: str) -> bool:
        """Told to make nothing up, a small model does not know whether it is afraid of the dark."""
        is_of_itself = claims.addresses_reader(self._line) and not claims.speaks_of_self(self._line)
        is_bare = claims.is_finished(piece) and claims.admits_ignorance(piece)
        return bool(self.reading) and self.kind == "chat" and is_of_itself and is_bare

    def _repeats_itself(self, piece: str) -> bool:
        """As a small model does when it has no idea what to say."""
        last = "".join(each.content for each in self._draft.history[-1:] if each.role == "assistant")
        return len(piece.split()) >= _SENTENCE_WORDS and piece in last

    def _promises(self, piece: str) -> bool:
        return claims.commits(piece) or (self._is_strict and self.kind != "chat" and claims.undertakes(piece))

    def _may_embellish(self, piece: str, before: str) -> bool:
        """A small model pads a right answer with details of its own. They are refused where the answer survives."""
        if not (self.reading and claims.topic_words(piece) - self._words) or piece.endswith("?"):
            return False
        if not self.is_factual:  # even small talk must not tell tales of what the lore names, or borrow its numbers
            return self.kind != "aside" and not self._draft.actions and self._draws_on_lore(piece)
        has_told = claims.is_finished(before) and claims.topic_words(before) - claims.topic_words(self._line)
        return bool(has_told or self.reading.found)

    def _is_empty_guess(self, reply: str) -> bool:
        """For a whole reply such as "Yes.", which has no word to check. A strict one is believed only about itself."""
        if not (self._is_strict and self.reading) or self._has_looked_up or reply.endswith("?"):
            return bool(self._unsourced) and claims.gives_verdict(reply)
        asked, own = claims.topic_words(self._line), (each for each in self._sources if each.origin == "persona")
        return not (claims.addresses_reader(self._line) and any(asked <= words_of(each.text) for each in own))

    def _is_bare_guess(self, words: set[str]) -> bool:
        """A name or a number alone states nothing that could be borne out, and may belong to another question."""
        is_open = self.reading and self.kind == "question" and claims.asks_openly(self._line)
        if not (is_open and self._unsourced and len(words) <= _FRAGMENT_WORDS):
            return False
        asked, told = claims.topic_words(self._line), (words_of(each.with_headings) for each in self._sources)
        return not (self._is_answered and any(words <= each and asked & each for each in told))

    async def _is_beside_the_point(self, sentence: str) -> bool:
        """With no answer to give, a small model says something else that is true."""
        if not (self.reading and self.kind == "question" and self._unsourced and not self._answer):
            return False
        return claims.asks_openly(self._line) and await self.reading.is_no_answer(sentence)

    async def _is_borne_out(self, piece: str) -> bool:
        is_known = claims.topic_words(piece) <= self._words | claims.topic_words(self._line)
        if self._engine.persona.shop and claims.addresses_reader(self._line) and claims.denies(piece) and is_known:
            return True  # it sells its goods and nothing else, which the reader does not follow
        if self.reading and (
            self.is_factual or self._touches_lore or self._promises(piece) or self._draws_on_lore(piece)
        ):
            return await self.reading.bears_out(self._sources, piece) > _BORNE_OUT[self._has_quote]
        words = claims.topic_words(claims.after_verdict(piece))
        if claims.denies(piece) or piece.endswith("?"):
            return True
        must_hold = words & self._unsourced or self._promises(piece) or (self._is_strict and self.is_factual)
        return not must_hold or len(words & self._words) > len(words - self._words)

    def _draws_on_lore(self, piece: str) -> bool:
        own = claims.numbers(" ".join([self._line, *(each.text for each in self._sources if not each.is_line)]))
        return self._names_lore(piece) or bool(claims.numbers(piece) - own)

    def _names_lore(self, piece: str) -> bool:
        return bool(claims.capitalised(piece) & self._subjects)

    def _can_quote(self, source: Source) -> bool:
        return fallback.can_quote(source, self._engine.persona, self._draft)

    @property
    def _has_quote(self) -> bool:
        """Whether lore can stand in for a refused answer."""
        found = self.reading.found if self.reading and self.is_factual else None
        return found is not None and self._can_quote(found.source)

    def _quoted(self, source: Source) -> str:
        self.origins = [source.origin]
        if not (self.reading and self.reading.found and self.reading.found.is_partial):
            return source.spoken
        return fallback.with_sequel(source, [each for each in self._sources if each.lead and self._can_quote(each)])

    def _own_line(self, *, must_convey: bool) -> str:
        """A role or a topic knows better, as a shop does its prices."""
        parts = (part for part in self._draft.step.parts if isinstance(part, Improvise))
        return next((part.otherwise for part in parts if part.must_convey or not must_convey), "")

    def _admission(self) -> str:
        if line := self._own_line(must_convey=False):
            return line
        found = self.reading.found if self.reading and self._has_quote else None
        if (
            found
            and found.role != "correction"
            and (self._asked == "personal" or not fallback.is_new(found.source, self._draft))
        ):
            found = None
        self.has_admitted, self.origins = True, [found.source.origin] if found else []
        return fallback.admission(self._engine.persona, self._draft, found, self._asked)
