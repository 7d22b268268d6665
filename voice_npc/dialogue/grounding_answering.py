"""Weighs a line before the model writes, and answers it from the sources alone where they settle it."""

from collections.abc import Callable, Sequence

from voice_npc.dialogue import acts
from voice_npc.dialogue import grounding_fallback as fallback
from voice_npc.dialogue.grounding_inquiry import Deeds, Inquiry
from voice_npc.dialogue.grounding_search import Finding
from voice_npc.dialogue.grounding_sources import Source, asks_only_of, sentences_in, words_of
from voice_npc.language import claims, languages, readers, wording
from voice_npc.personas import prompts
from voice_npc.personas.engine import Draft
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.steps import Improvise

_SAME_SUBJECT = 0.4  # likeness
_MAX_CURT_WORDS = 4


class Answering(Inquiry):
    has_admitted = wants_rewrite = by_sentence = False
    closest: Sequence[Evidence] = ()
    """The lore that is most like the line, which the model is not shown for small talk."""

    @property
    def is_delicate(self) -> bool:
        return self.is_factual or self.is_strict

    async def begin(self, latest: Callable[[], Draft], deeds: Deeds, *, may_look_up: bool, is_slow: bool) -> str:
        """Returns the whole reply, if the model need not write. `latest` has what it looks up as it writes."""
        self.deeds = deeds
        self._latest, self.origins = latest, []
        self.has_admitted = self.wants_rewrite = self.lacks_opinion = False
        self.read(latest())
        if self.asks_repeat and (line := await self._last_reply()):
            return line
        if self.is_strict and self.kind == "aside":
            return self.engine.persona.deflection
        self.is_doubtful = self.is_factual and bool(self.unsourced) and not self.has_looked_up
        if self.kind == "chat" and await self._has_false_premise():
            self.kind = self.asked = "claim"
            self.is_factual = True
            return self._admission()
        if self.kind == "request" and not await self.will_act() and (line := await self._stock()):
            return line
        if (
            self.kind in ("chat", "request")
            and not (may_look_up or self.draft.step.conveys)
            and (line := await self._remedy())
        ):
            return line
        if self.reading and self.is_factual and self._has_subject and not self.has_looked_up:
            self.reading.skips_faint, self.reading.is_of_itself = self._is_long_shot, self._supposes_of_it
            found = await self.reading.weigh(self.sources, self.draft.history, is_claim=self.kind == "claim")
            if self.is_adapted:
                found = self.reading.doubt(may_be_chat=self.may_be_chat)
            if found and self.may_decline and not self._helps_with_order(found):
                found = self.reading.found = None
            if found and found.support != "none" and self.answer and (line := self._agreement(found)):
                return line
            if self._is_small_talk(found):
                self.kind, self.asked, self.is_factual, self.reading.found = "chat", "chat", False, None
            elif not may_look_up and (line := await self._settled(found, is_slow=is_slow)):
                return line
            # That a yes or a no can be given does not say which.
            self.is_answered = bool(self.answer) and claims.asks_openly(self.line)
            self.is_doubtful = self.is_factual and not (self.is_answered or (self.may_be_chat and not found))
        self.is_doubtful |= self.is_strict and self.kind != "chat" and not self.draft.actions
        self.by_sentence = self.is_doubtful or self.is_strict or self.has_quote or await self.will_act()
        return ""

    async def _last_reply(self) -> str:
        """Unless a rule has words of its own for this turn, or the line names a subject or an action."""
        lore = (words_of(each.text) for each in self.sources if each.is_line)
        has_subject = self.is_factual and any(words_of(self.line) & each for each in lore)
        if has_subject or len(self.draft.step.parts) > 1 or self.draft.step.conveys or await self.will_act():
            return ""
        return "".join(prompts.bare(each.content) for each in self.draft.history[-1:] if each.role == "assistant")

    def _agreement(self, found: Finding) -> str:
        """A small model doubts true rumours too. If it is not plain, the sentence is said with no yes or no."""
        source, is_true = found.source, found.support == "full"
        told = source.spoken if self.can_quote(source) else self._as_own(source)
        if is_true:
            told = f"{languages.line('confirmation')} {told * fallback.is_new(source, self.draft)}".rstrip()
        self.origins = [source.origin] * bool(told)
        return told

    def _helps_with_order(self, found: Finding) -> bool:
        """It does not if they have heard it and ask all the same, or if it only may have to do with a plain order."""
        is_guess = self.act == "favour" and found.role == "hint" and found.likeness < _SAME_SUBJECT
        return fallback.is_new(found.source, self.draft) and not is_guess

    def _is_small_talk(self, found: Finding | None) -> bool:
        """For a line that may have wanted a fact, now that the sources are read."""
        if self.may_be_remark and not found:
            return True
        if self.may_be_chat and self.is_own_news and self.reading and self.reading.is_probed and self.act != "favour":
            return not found or found.role == "hint" or found.source.is_own_talk
        is_social = self.may_be_chat and self.asked != "personal" and self.act not in ("other", "favour")
        is_rhetorical = self.is_adapted and self.act == "tease"
        return (is_social or is_rhetorical) and (not found or found.role == "hint")

    async def _has_false_premise(self) -> bool:
        """The visitor knows their own affairs best, and a correction is made only with a sentence to say."""
        if not (self.reading and self.line) or self.draft.step.conveys:
            return False
        if not self.reading.is_probed:
            return not self.draft.intent.statements and bool(await self.reading.correct(self.sources))
        if self.act in (*acts.OWN_NEWS, *acts.RESPONSES, "pause", "leave", "favour"):
            return False
        # The reader holds the visitor's "My name is Tom" against the character's "My name is Orla".
        is_of_visitor = claims.speaks_of_self(self.line) and not claims.addresses_reader(self.line)
        sayable = [each for each in self.sources if self.can_quote(each) or (self._as_own(each) and not is_of_visitor)]
        return bool(await self.reading.correct(sayable))

    def _as_own(self, source: Source) -> str:
        return fallback.as_own(source, self.engine.persona, self.draft, corrects=True)

    async def _remedy(self) -> str:
        """The lore that meets a need, unless an action or a look-up does."""
        if not (self.reading and self.line and self._may_tell_need) or self.has_looked_up or await self.will_act():
            return ""
        found = await self.reading.remedy([*self.sources, *sentences_in(self.closest)])
        is_new = found and fallback.is_new(found.source, self.draft)
        if found and is_new and self.can_quote(found.source) and fallback.stands_alone(found.source, self.draft):
            self.kind, self.asked, self.is_factual = "question", "question", True
            return self._quoted(found.source)
        self.reading.found = None
        return ""

    async def _settled(self, found: Finding | None, *, is_slow: bool) -> str:
        """The reply, where the reader has left a small model nothing to add but inventions."""
        if answer := self.answer:
            if answer.origin == "scene" and await self._is_request():  # what it can do answers a need
                return ""
            # A slow model would take a second to say the same, or something else that then has to be refused.
            is_plain = is_slow and self.kind == "question" and fallback.stands_alone(answer, self.draft)
            return self._quoted(answer) if is_plain and self.can_quote(answer) else ""
        is_near_miss = found and self.reading and self.reading.is_probed and found.likeness >= _SAME_SUBJECT
        is_judged = self._judges_hints and not is_near_miss  # it would give that as the answer
        is_unsettled = found and self.is_sound and (is_judged or not self.can_quote(found.source))
        may_speak = self.kind == "claim" or self.may_be_chat or self.may_decline
        needs_model = bool(is_unsettled or (not found and (may_speak or self._may_know)))
        is_astray = found and not (found.source.is_line and (is_near_miss or not self.is_adapted))
        is_open = not found or (found.role == "hint" and (is_astray or claims.addresses_reader(self.line)))
        stock = await self._stock() if is_open else ""
        # A description speaks of "the visitor" and the like, which the model puts better.
        is_corrected = found and found.role == "correction" and not (found.source.is_role and self.is_adapted)
        needs_model = needs_model and not (stock or is_corrected or (found and self._undisputed(found)))
        # Unless a model with an adapter is told what is wanted, it declines.
        if (needs_model and not self.is_adapted) or await self._is_request() or needs_model:
            return ""
        return stock or self._admission()

    def _is_long_shot(self, source: Source) -> bool:
        """Lore seldom answers small talk, and the character's own words seldom answer a line on another subject."""
        is_of_itself = self.may_be_chat and claims.addresses_reader(self.line)
        return self.is_adapted and (is_of_itself or not source.is_line)

    @property
    def _supposes_of_it(self) -> bool:
        is_closed = claims.addresses_reader(self.line) and not claims.asks_openly(self.line)
        return is_closed and self.asked in ("personal", "claim")

    @property
    def _may_tell_need(self) -> bool:
        """A greeting tells of none, though the probe finds "evening" answered by any sentence about the night."""
        if self.kind == "chat" and wording.asks(self.line) and claims.addresses_reader(self.line):
            return False
        is_idle = self.act == "greet" or (self.kind == "chat" and self.act == "other" and self.wants_no_fact)
        return self.act in acts.MAY_TELL_NEED and (not is_idle or claims.speaks_of_self(self.line))

    @property
    def _judges_hints(self) -> bool:
        """It now and then bends a hint into an answer, which a strict character must not risk."""
        return self.is_adapted and self.kind == "question" and not self.is_strict

    @property
    def _has_subject(self) -> bool:
        """ "How much is it?" has one, and "Who are you?" has none but the character."""
        points_back = readers.points_back(self.line) and not claims.addresses_reader(self.line)
        return points_back or bool(claims.topic_words(self.line))

    @property
    def _may_know(self) -> bool:
        """The reader overlooks an answer in a list, such as a shop's goods, in a memory, and in a life story."""
        asked, line = claims.topic_words(self.line), self.line
        own = [each for each in self.sources if not each.is_line]
        is_listed = not asked or any(2 * len(asked & words_of(each.text)) > len(asked) for each in own)
        is_of_lore = any(asked & words_of(each.text) for each in self.sources if each.is_line)
        is_of_prices = self.draft.intent.shop.about_money and not is_of_lore
        is_trade = self.engine.persona.shop and (is_of_prices or claims.addresses_reader(line))
        is_remembered = readers.is_of_themselves(line) and any(
            each.origin.startswith(("memory", "conversation")) for each in own
        )
        if self.asked == "personal":
            persona = self.engine.persona
            return (
                is_listed or is_remembered or bool((persona.backstory or persona.routine) and claims.asks_openly(line))
            )
        return is_listed or is_remembered or bool(is_trade)

    async def _is_request(self) -> bool:
        """A need that an offered action meets often reads like a question, and must not be met with ignorance."""
        if self.reading and self.is_factual and await self.deeds.are_wanted():
            self.kind, self.is_factual, self.is_doubtful, self.sources = "request", False, False, []
        return self.kind == "request"

    def _quoted(self, source: Source) -> str:
        self.origins = [source.origin]
        if not (self.reading and self.reading.found and self.reading.found.is_partial):
            return source.spoken
        return fallback.with_sequel(source, [each for each in self.sources if each.lead and self.can_quote(each)])

    def _own_line(self, *, must_convey: bool) -> str:
        """A role or a topic knows better, as a shop does its prices."""
        parts = (part for part in self.draft.step.parts if isinstance(part, Improvise))
        return next((part.otherwise for part in parts if part.must_convey or not must_convey), "")

    async def _stock(self) -> str:
        """A shopkeeper knows what is not for sale, where a small model would find some at the back."""
        shop, line = self.engine.persona.shop, self.line
        is_of_others = claims.asks_openly(line) and not claims.addresses_reader(line)
        is_open = self.asked == "request" or (self.asked == "question" and self.unsourced)
        is_open = is_open and not self.draft.intent.shop.items
        if not (shop and self.reading and is_open) or is_of_others or self.draft.owner:
            return ""
        return shop.stock if await self.reading.asks_for_goods() else ""

    def _admission(self) -> str:
        if line := self._own_line(must_convey=False):
            return line
        found = self.reading.found if self.reading and self.is_factual else None
        if found and (told := self._undisputed(found)):
            self.has_admitted, self.origins = True, [found.source.origin]
            return f"{told} {fallback.unsaid(languages.current().lists['no_more'], self.draft)}"
        if found and found.role == "correction" and not self.has_quote:
            own = self._as_own(found.source)
            self.has_admitted, self.origins = True, [found.source.origin] if own else []
            doubt = fallback.admission(self.engine.persona, self.draft, None, "claim")
            return own if own and self.engine.persona.unknown_lines else f"{doubt} {own}".rstrip()
        # An answer from its own life is true even where the line's names and numbers are not.
        is_apt = found and (found.role == "answer" or (found.source.is_role and self.asked == "personal"))
        if found and is_apt and not self.has_quote and (own := self._as_own(found.source)):
            self.origins = [found.source.origin]
            return own
        if not found and (own := self._own_role()):
            self.origins = ["persona"]
            return own
        found = found if self.has_quote else None
        if found and (found.source.is_restricted or (found.role != "correction" and not self._is_worth_saying(found))):
            found = None  # what few know is told when it is asked for, and not on the chance that it helps
        if self.may_decline and self.act == "favour" and not found:
            return fallback.unsaid(languages.current().lists["unable"], self.draft)
        self.has_admitted, self.origins = True, [found.source.origin] if found else []
        return fallback.admission(self.engine.persona, self.draft, found, self.asked)

    def _own_role(self) -> str:
        """For "What can you do?" and the like, to which no character may plead ignorance."""
        is_curt = len(self.line.split()) <= _MAX_CURT_WORDS and not self._has_subject
        if not (is_curt and claims.asks_openly(self.line) and claims.addresses_reader(self.line)):
            return ""
        roles = (self._as_own(each) for each in self.sources if each.is_role and fallback.is_new(each, self.draft))
        return next(roles, "")

    def _undisputed(self, found: Finding) -> str:
        """The sentence to say, if it neither corrects nor confirms a claim. That may well be true, so gets no doubt."""
        is_open = self.kind == "claim" and found.role == "hint" and self.reading and self.reading.is_probed
        if not (is_open and self.is_sound and self._is_worth_saying(found)) or found.source.is_restricted:
            return ""
        return found.source.spoken if self.has_quote else self._as_own(found.source)

    def _is_worth_saying(self, hint: Finding) -> bool:
        if self.asked == "claim":  # they may have misheard it the first time
            return hint.likeness >= _SAME_SUBJECT
        is_named = asks_only_of(self.line, hint.source) or bool(hint.source.keywords_in(self.line))
        return self.asked != "personal" and (is_named or fallback.is_new(hint.source, self.draft))
