"""Holds one reply to its sources. Each phrase is checked before it sounds, and a line takes a refused one's place."""

import contextlib
from collections.abc import AsyncGenerator

from voice_npc.dialogue import grounding_fallback as fallback
from voice_npc.dialogue import grounding_vetting as vetting
from voice_npc.dialogue.grounding_answering import Answering
from voice_npc.dialogue.grounding_sources import Source, words_of
from voice_npc.language import claims, languages, replies, wording
from voice_npc.personas.guards import out_of_character_line, recalled

_OPENING_CHARACTERS = 40
_RETOLD = 0.6  # the likeness from which a refused sentence is a garbled one of the lore's


class Instead(str):
    """A line that ends the reply, in place of the rest of the model's words."""


class Check(Answering):
    async def until_lost(self, stream: AsyncGenerator[str, None]) -> AsyncGenerator[str, None]:
        """Ends the model's words once they are sure to be refused, so that nobody waits for the rest."""
        written = ""
        async with contextlib.aclosing(stream):
            async for text in stream:
                yield text
                if len(written) < _OPENING_CHARACTERS and vetting.is_lost(self, written := written + text):
                    return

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
                if not held and vetting.runs_on(self, piece, said):
                    return
                if claims.is_finished(said) and (line := await vetting.price_if_denied(self, piece)):
                    yield Instead(line)
                    return
                self.read(self._latest())
                admits = self.is_factual and not claims.topic_words(said) and claims.admits_ignorance(piece)
                if not await vetting.allows(self, piece, " ".join([said, *held]).strip(), admits=admits):
                    if self.reading and self._judges_hints and (admits or not self._draws_on_finding(piece)):
                        self.reading.drop_hint(has_admitted=admits)
                    break
                self.has_admitted |= admits
                held.append(piece)
                # A bare "Yes, it does" stands or falls with what follows it.
                is_touchy, news = (
                    self.touches_lore(self.line),
                    claims.topic_words(claims.after_verdict(" ".join(held))),
                )
                news -= claims.topic_words(self.line) if is_touchy else set()  # an echo confirms as a yes does
                waits = is_touchy or (self.is_factual and (self.is_doubtful or claims.gives_verdict(held[0])))
                if said or admits or not waits or news:
                    said = " ".join([said, *held]).strip()
                    while held:
                        yield held.pop(0)
                    if vetting.has_said_enough(self, said):
                        return
            else:
                self.wants_rewrite = False
                if not (
                    held and (self.is_doubtful or not self.is_factual) and vetting.is_empty_guess(self, " ".join(held))
                ):
                    for piece in held:
                        yield piece
                    return
        if line := await self._in_place_of(piece, said, is_rewrite):
            yield Instead(line)

    async def _after_guard(self, line: str, said: str) -> str:
        """A slip about its secret or its nature is no reason to turn a request down."""
        persona = self.engine.persona
        is_evasive = line == out_of_character_line(persona)
        has_answered = said and claims.is_finished(said) and (is_evasive or line == persona.deflection)
        if (has_answered or (is_evasive and not said)) and await self.will_act():
            return "" if said else languages.line("agreement")
        return line

    async def _in_place_of(self, refused: str, said: str, is_rewrite: bool) -> str:
        """How the reply ends. It is empty if enough has been said, or if the model is to try again."""
        reading, is_finished = self.reading, claims.is_finished(said)
        is_opinion = self.kind == "chat" and not said  # a fact would be no reply to it
        if reading and is_finished and not (self.is_factual or is_opinion) and self.names_lore(refused):
            source, likeness = (await reading.ranked(self.sources, refused))[0]
            is_new = not claims.capitalised(source.spoken) & claims.capitalised(said)
            if likeness >= _RETOLD and is_new and self.can_quote(source):
                return self._quoted(source)
        if self.has_admitted or (claims.topic_words(said) and is_finished) or (said and not self.is_factual):
            return "" if is_finished else languages.line("trailing_off")
        opening = "" if is_finished else f"{languages.line('trailing_off')} "
        if (answer := self.answer) and self.can_quote(answer):
            return f"{opening}{self._quoted(answer)}"
        if answer and (line := fallback.as_own(answer, self.engine.persona, self.draft) or self._recalled(answer)):
            self.origins = [answer.origin]
            return f"{opening}{line}"
        if self.may_be_remark and not (said or self.is_factual) and claims.admits_ignorance(refused):
            self.kind = self.asked = "claim"  # both models take it for one, and a second try would play along
            return self._admission()
        if not (said or is_rewrite) and (await self._is_request() or self._has_embellished(refused)):
            self.wants_rewrite = True
        elif self.is_factual and (said or is_rewrite or not self.has_looked_up):
            return f"{opening}{self._admission()}"
        elif line := self._own_line(must_convey=True):
            return line
        elif is_rewrite:  # the words were unfounded, but the character was willing
            is_willing = self.has_refused_idly or replies.is_helpless(refused) or not claims.denies(refused)
            agrees = is_willing and await self.will_act()
            if self.is_adapted and not agrees and self.kind == "chat" and claims.admits_ignorance(refused):
                self.kind = self.asked = "question"  # it has twice taken the line for one
                return self._admission()
            if self.act == "favour" and not agrees:
                return fallback.unsaid(languages.current().lists["unable"], self.draft)
            if agrees or (self.kind == "chat" and not wording.asks(self.line)):
                return languages.line("agreement" if agrees else "acknowledgement")
            is_of_itself = self.kind == "chat" and self.is_strict and self.engine.persona.unknown_lines
            return self._admission() if is_of_itself else self.engine.persona.deflection
        else:
            self.wants_rewrite = True
        return ""

    def _recalled(self, answer: Source) -> str:
        is_asked = answer.visitors_words and self.kind == "question" and claims.speaks_of_self(self.line)
        line = recalled(answer.visitors_words) if is_asked else ""
        return line if all(guard(line, "") is None for guard in self.draft.step.guards) else ""

    def _has_embellished(self, refused: str) -> bool:
        """Whether it had an answer that cannot be quoted, and spoilt it."""
        is_spoilt = self.is_adapted and self._draws_on_finding(refused)
        return is_spoilt and not (self.has_quote or self._own_line(must_convey=False))

    def _draws_on_finding(self, piece: str) -> bool:
        found = self.reading.found if self.reading and self.is_factual else None
        return bool(found and claims.topic_words(piece) & (words_of(found.source.text) - words_of(self.line)))
