"""One reply in the making, for voice, text or a game. Nothing in it has any effect until the runner commits it."""

import contextlib
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from typing import Any

from voice_npc.dialogue import acts, requests
from voice_npc.dialogue.grounding import needs_reader
from voice_npc.dialogue.grounding_check import Check
from voice_npc.dialogue.grounding_fallback import said_so_far
from voice_npc.dialogue.grounding_inquiry import Deeds
from voice_npc.dialogue.grounding_search import Finding
from voice_npc.dialogue.lookups import Lookups
from voice_npc.dialogue.planner import Helpers, Planner
from voice_npc.dialogue.reply_text import ReplyTextStream
from voice_npc.dialogue.retrieval import PROMPT_PASSAGES
from voice_npc.dialogue.tools import Toolbox
from voice_npc.errors import ToolsRefused, blame
from voice_npc.language import claims, replies, wording
from voice_npc.personas import prompts
from voice_npc.personas.actions import BuilderFunction, Decision
from voice_npc.personas.engine import Draft, PersonaEngine
from voice_npc.personas.evidence import Evidence
from voice_npc.personas.steps import Aside, Improvise
from voice_npc.personas.topics import TOPICS
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.protocols import Prompt
from voice_npc.scene import TARGET, Action, valid_text
from voice_npc.story.values import TRUST

_FAITHFUL_TEMPERATURE = 0.2  # at the usual one, a small model talks around a result
_PLAIN_REFUSAL = 0.85  # odds
_REWRITE = prompts.note("Answer without any name, number or promise that you were not given.")
_OPINION = prompts.note("Say how you feel about it.")
_LEAVING = prompts.note("The visitor is leaving. Say goodbye.")
_DECLINED = prompts.note("The visitor does not want that. Accept it.")


class Turn:
    def __init__(
        self,
        engine: PersonaEngine,
        draft: Draft,
        llm: FailoverChat,
        text: ReplyTextStream,
        lookups: Lookups,
        helpers: Helpers,
        check: Check | None = None,
        closest: Sequence[Evidence] = (),
    ) -> None:
        self.engine, self.draft, self.text, self.check = engine, draft, text, check
        self.toolbox = Toolbox(draft, lookups) if llm.capabilities.tools else None
        """None if the planner chooses for this model."""
        self.words = ""
        """All that has been written."""
        self.about: str | None = None
        """Another visitor, of whom the reply may tell a rumour."""
        self.occasion: acts.Occasion | None = check.act if check and check.has_read_act else None
        """What the visitor's line does, if that has been read."""
        self._llm, self._lookups, self._helpers, self._closest = llm, lookups, helpers, closest
        self._relevant = [each for each in draft.evidence if each.kind == "lore"]
        self._has_looked_up, self._asked, self._order = False, dict[str, Action | None](), ""

    async def phrases(self) -> AsyncGenerator[str, None]:
        """It can be run again after a fault."""
        self.words = ""
        with blame("llm"):
            if any(isinstance(part, Improvise) for part in self.draft.step.parts):
                await self._read_wish()
            for part in self.draft.step.parts:
                async with contextlib.aclosing(self._phrases_of(part)) as phrases:
                    async for phrase in phrases:
                        self.words = f"{self.words} {phrase}".lstrip()
                        yield phrase

    def _phrases_of(self, part: str | Improvise | Aside) -> AsyncGenerator[str, None]:
        if isinstance(part, str):
            return self.text.line(part)
        if isinstance(part, Aside):
            return self.text.checked(self._llm.stream(self.text.fitted(part.prompt)), self.draft, part)
        own = self._grounded(part, self.check) if self.check else self.text.checked(self._written(), self.draft, part)
        return self._conveyed(own, part) if part.must_convey and needs_reader(self._llm.capabilities) else own

    async def _conveyed(self, phrases: AsyncGenerator[str, None], part: Improvise) -> AsyncGenerator[str, None]:
        """The story goes on as if the visitor had been told, so a small model's words are held until they do tell."""
        async with contextlib.aclosing(phrases):
            written = [phrase async for phrase in phrases]
        if not claims.retells(" ".join(written), part.otherwise):
            written = [phrase async for phrase in self.text.line(part.otherwise)]
        for phrase in written:
            yield phrase

    async def _grounded(self, part: Improvise, check: Check) -> AsyncGenerator[str, None]:
        if not self.toolbox:
            await self._look_up()
        may_look_up = bool(self.toolbox and self._lookups.functions)
        is_slow = self._llm.capabilities.reads_slowly
        self._use_lore(self._lore_for(check))
        deeds = Deeds(self._wants_action, self._promises_unasked, self._refuses_idly, come_after=self._weighs_wishes)
        check.closest = self._closest
        line = await check.begin(self.final_draft, deeds, may_look_up=may_look_up, is_slow=is_slow)
        if line := line or await self._acceptance(check):
            self._use_lore(())
            self.text.was_replaced = True
            async for phrase in self.text.line(line):
                yield phrase
            return
        await self._read_wish()  # a question may have turned out to be a request
        if check.reading and self._closest and check.is_factual:
            self._use_lore(self._lore_with(check.reading.found, is_slow=is_slow))
        elif check.reading and self._closest:
            self._use_lore(self._lore_for(check))
        for _ in range(2):
            async with contextlib.aclosing(self.text.checked(self._written(), self.draft, part, check)) as phrases:
                async for phrase in phrases:
                    yield phrase
            if not check.wants_rewrite:
                return
            self.text.fields.clear()

    def _lore_for(self, check: Check) -> Sequence[Evidence]:
        """A small model answers from whatever passage it is shown, so a remark gets only one that it names."""
        line, relevant = prompts.bare(self.draft.text), self._relevant
        if check.is_factual and check.reading:
            return self._closest or relevant
        if check.is_factual and not any(each.kind == "lookup" for each in self.draft.evidence):
            return relevant or self._closest[: 1 if self._llm.capabilities.reads_slowly else PROMPT_PASSAGES]
        if not check.reading or wording.asks(line) or check.kind == "aside":
            return relevant
        return [each for each in relevant if claims.topic_words(line) & claims.capitalised(each.text)]

    def _lore_with(self, found: Finding | None, *, is_slow: bool) -> Sequence[Evidence]:
        """The rest of a passage would cost a slow model more time to read than the whole reply takes to write."""
        if not found:
            return [each for each in self._relevant if not is_slow]
        passages = [
            each for each in self._closest if each.source == found.source.origin and found.source.text in each.text
        ]
        return [replace(each, text=found.source.with_headings) if is_slow else each for each in passages]

    def _use_lore(self, lore: Sequence[Evidence]) -> None:
        evidence = [*lore, *(each for each in self.draft.evidence if each.kind != "lore")]
        if set(evidence) != set(self.draft.evidence):
            self.draft = self.engine.with_evidence(replace(self.draft, evidence=()), evidence)

    async def _acceptance(self, check: Check) -> str:
        """Of a refusal. A small model apologises for it, offers something else, or repeats its offer."""
        intent = self.draft.intent
        has_other_work = intent.asks or check.is_factual or self.draft.owner or len(self.draft.step.parts) > 1
        if has_other_work or not (check.reading and self._llm.capabilities.reads_slowly):
            return ""
        if check.is_adapted and not claims.denies(self.draft.text):  # the refusal may be misread, and it answers either
            return ""
        refuses = intent.refuses_terms
        if not refuses and self._order == _DECLINED and claims.denies(self.draft.text):  # a mere dislike is no refusal
            refuses = (await self._purpose()).refusal >= _PLAIN_REFUSAL
        return self.engine.persona.declined_line if refuses else ""

    @property
    def _weighs_wishes(self) -> bool:
        model = self._llm.capabilities
        is_asked = bool(self.draft.actions) and not requests.gives_cause(self.draft.text, self.draft.scene)
        return is_asked and model.small and model.odds and not self.toolbox

    async def _wished(self) -> Decision:
        return await self._planner(is_live=self.text.audience.is_waiting).wished()

    async def _wants_action(self) -> bool:
        return (await self._wished()).action is not None

    async def _read_wish(self) -> None:
        self._order = await self._order_for_words()
        self.text.may_just_agree = bool(self._order)

    async def _order_for_words(self) -> str:
        """Left to itself, a small model says that it cannot do what it then does, and offers what was turned down."""
        if not self._weighs_wishes or (self.check and self.check.is_factual):  # an answer must not wait for this
            return ""
        if (wish := await self._wished()).action:
            return prompts.asked_to(wish.action, wish.target)
        return _DECLINED if (await self._purpose()).declines else ""

    async def _purpose(self) -> requests.Purpose:
        return await self._helpers.purpose_of(self.draft.text, is_live=self.text.audience.is_waiting())

    async def _promises_unasked(self, speech: str) -> bool:
        actions, classifier = self.draft.actions, self._helpers.classifier
        is_promise = self._weighs_wishes and await requests.promises_one_of(actions, speech, classifier)
        return is_promise and not await self._wants_action()

    async def _refuses_idly(self, speech: str) -> bool:
        """A small model was taught as an assistant, and turns down what an assistant could not do."""
        reader, draft, engine, is_live = self._helpers.reader, self.draft, self.engine, self.text.audience.is_waiting()
        if not (reader and (claims.denies(speech) or replies.pleads_ignorance(speech) or replies.refuses(speech))):
            return False
        if not ((wish := await self._wished()).action and await reader.refuses(draft.text, speech, is_live=is_live)):
            return False
        given = (
            *prompts.traits(engine.persona)[1:],  # its name forbids nothing
            engine.persona.mood,
            engine.standing_lore,
            *engine.visitor_state(draft.scene.speaker).unlocked,
            *engine.unlocked_for(draft.scene.speaker),
            engine.visitor_state(draft.scene.speaker).recalled,
            *(each.text for each in draft.evidence),
            draft.situation,
        )
        deed = wish.action.description.replace(TARGET, wish.target or "something")
        return await reader.is_free_to("\n".join(filter(None, given)), deed, is_live=is_live)

    def _prompt(self) -> Prompt:
        prompt, check = self.draft.prompt, self.check
        is_rewrite = bool(check and check.wants_rewrite)
        *earlier, last = prompt.messages
        advice = _OPINION if check and check.lacks_opinion else _REWRITE
        order = self._order or _LEAVING * bool(check and check.act == "leave" and check.kind == "chat")
        content = "\n".join(filter(None, (last.content, order, advice * is_rewrite)))
        prompt = replace(prompt, messages=(*earlier, replace(last, content=content)), openings=self._openings)
        is_exact = check and check.reading and (check.is_factual or self.draft.owner == TOPICS)
        if (is_exact or self._order) and not is_rewrite:
            prompt = replace(prompt, temperature=_FAITHFUL_TEMPERATURE)
        return self.text.fitted(prompt)

    @property
    def _openings(self) -> tuple[str, ...]:
        """Only for a line that wants neither a fact nor anything that the character can do."""
        draft, check, engine = self.draft, self.check, self.engine
        has_result = any(each.kind == "lookup" for each in draft.evidence)
        if not self.occasion or self._order or has_result or (check and not check.is_social):
            return ()
        if self.occasion in acts.RESPONSES and said_so_far(draft).endswith("?"):  # "okay" may be the answer
            return ()
        may_yet_act = bool(draft.actions) and not self._weighs_wishes
        is_curt = draft.scene.hostile or engine.trust.is_cold(int(engine.story_of(draft.scene.speaker)[TRUST]))
        is_apt = not may_yet_act if self.occasion == "favour" else not is_curt
        return acts.openings(engine.persona, self.occasion, said_so_far(draft)) if is_apt else ()

    async def _written(self) -> AsyncGenerator[str, None]:
        if self.toolbox:
            self.toolbox = Toolbox(self.draft, self._lookups)  # whatever an earlier try chose was never said
            pieces = self.toolbox.stream(self._prompt(), self._llm)
            try:
                async with contextlib.aclosing(pieces):
                    async for piece in pieces:
                        yield piece
                self.text.may_just_agree = self.toolbox.decision.action is not None
                return
            except ToolsRefused:
                self.toolbox = None
        await self._look_up()
        async with contextlib.aclosing(self._llm.stream(self._prompt())) as pieces:
            async for piece in pieces:
                yield piece

    async def _look_up(self) -> None:
        functions = list(self._lookups.functions.values())
        if functions and not self._has_looked_up:
            earlier = self.engine.visitor_state(self.draft.scene.speaker).last_lookup
            call = await self._planner(is_live=self.text.audience.is_waiting).look_up(functions, earlier)
            if isinstance(call.action, BuilderFunction):
                found = await self._lookups.run(call.action, call.arguments, self.draft.scene.speaker)
                draft = self.engine.with_evidence(self.draft, [found])
                self.draft = replace(draft, prompt=replace(draft.prompt, temperature=_FAITHFUL_TEMPERATURE))
            self._has_looked_up = True

    @property
    def sources(self) -> tuple[str, ...]:
        is_topic, check = self.draft.owner == TOPICS, self.check
        used = () if is_topic or (check and check.has_admitted) else (each.source for each in self.draft.evidence)
        return tuple(dict.fromkeys([*used, *["topic"] * is_topic, *(check.origins if check else ())]))

    @property
    def unanswered(self) -> str:
        """The visitor's question, if no source had an answer."""
        is_open = self.check and self.check.has_admitted and self.check.kind == "question"
        return prompts.bare(self.draft.text) if is_open else ""

    @property
    def trace(self) -> dict[str, Any]:
        """What made the reply, for a builder to review."""
        is_written = any(not isinstance(part, str) for part in self.draft.step.parts)
        if self.draft.owner:
            rule = f"the rules of {self.draft.owner}{', with the model' * is_written}"
        elif is_written:
            rule = "a guard, in place of the model" if self.text.was_replaced else "the model"
        else:
            rule = "a fixed line"
        gap = {"unanswered": valid_text(self.unanswered).replace("\0", " ")} if self.unanswered else {}
        return {"rule": rule, "sources": list(self.sources), **gap}

    def final_draft(self) -> Draft:
        """With what the model has looked up for itself."""
        found = self.toolbox.evidence if self.toolbox else []
        return self.engine.with_evidence(self.draft, found) if found else self.draft

    @property
    def _only_told(self) -> bool:
        """Asked where the inn is, a shopkeeper says so, and does not walk there unless guiding is its work."""
        found = self.check.reading.found if self.check and self.check.reading and self.check.is_factual else None
        is_minor = self.engine.persona.actions is None and all(each.incidental for each in self.draft.actions)
        return bool(found) and is_minor

    async def decide(self, *, background: bool) -> Decision:
        planner, called = self._planner(background=background), self.toolbox.decision if self.toolbox else Decision()
        is_ignorant = self.check and self.check.has_admitted and self.text.was_replaced
        if not self.draft.text or self.words.endswith(self.engine.persona.deflection) or is_ignorant or self._only_told:
            return await planner.decide(Decision())
        if not self.toolbox or not any(isinstance(part, Improvise) for part in self.draft.step.parts):
            return await planner.decide(None)
        if self.text.was_replaced:  # what a guard kept from being said is not done either
            return await planner.decide(Decision())
        return await planner.decide(called if called.action or "action" not in self.text.fields else None)

    def _planner(self, **options: Any) -> Planner:
        persona, given = self.engine.persona, self.text.fields
        return Planner(persona, self.draft, self.words, given, self._llm, options, self._helpers, self._asked)
