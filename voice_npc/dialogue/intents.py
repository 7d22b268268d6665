"""Turns a visitor's line into a typed intent. Rules go by that, and never read the line themselves."""

import contextlib
import functools
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from voice_npc.dialogue import consent, lessons, manners, questions
from voice_npc.dialogue.classifier import Classifier
from voice_npc.dialogue.coaching import CoachingReader
from voice_npc.dialogue.concerns import concern_in
from voice_npc.dialogue.forbidden import is_forbidden
from voice_npc.dialogue.grounding import is_read_for
from voice_npc.dialogue.judge import Judge, judges_well
from voice_npc.dialogue.likeness import Examples
from voice_npc.dialogue.reading_models import ReadingModels, recipe_for
from voice_npc.dialogue.reply_text import Audience
from voice_npc.dialogue.sincerity import meant_in
from voice_npc.dialogue.topics import Option, TopicFinder
from voice_npc.errors import ProviderError
from voice_npc.language import languages, readers, wording
from voice_npc.language.calling import without_call
from voice_npc.language.intents import Confidence, Intent, PhaseIntent, TopicIntent
from voice_npc.language.statements import statements_in
from voice_npc.personas import prompts
from voice_npc.personas.engine import PHASES, PersonaEngine
from voice_npc.personas.persona import Persona
from voice_npc.personas.phases.form import read_answers
from voice_npc.personas.phases.schema import Phase
from voice_npc.personas.roles.quest import Progress
from voice_npc.personas.roles.shop import Bargain
from voice_npc.personas.steps import State
from voice_npc.personas.topics import TOPICS, awaited
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.local.reader import LARGE_READER, Reader
from voice_npc.providers.protocols import Capabilities
from voice_npc.scene import Scene, Visitor
from voice_npc.story.conditions import holds
from voice_npc.story.values import TRUST

_OPEN, _SILENT = 0.02, -0.15  # what a topic's likeness gains if its condition holds, or if it then has nothing to say

_Find = Callable[[Sequence[Option]], Awaitable[tuple[int, Confidence]]]


class IntentReader:
    def __init__(self, embedder: Embedder, large: Embedder | None, readers: ReadingModels) -> None:
        self._embedder, self._examples, self._readers = embedder, Examples(embedder), readers
        self.classifier, self._plain = Classifier(embedder, large), Classifier(embedder, None)
        self._coaching = CoachingReader(self.classifier, Examples(large or embedder), readers)
        self._finder = TopicFinder(self._examples, Examples(large) if large else None)

    async def prepare(self, engine: PersonaEngine, text: str, visitor: Visitor, llm: FailoverChat) -> None:
        """Has the model read what it will need, given the visitor's words so far."""
        persona, judge = engine.persona, Judge(llm)
        if engine.flow.has_counterpart:
            await self._coaching.prepare(engine.flow, text, engine.visitor_state(visitor).states.get(PHASES, {}), judge)
        if text:
            await self._read(engine, text, visitor, judge.prepare, llm, is_partial=True)
            return
        if persona.handoff or persona.forbidden_topics:
            await self._embedder.open()
        if persona.lesson or any(task.is_question for quest in persona.all_quests.values() for task in quest.tasks):
            with contextlib.suppress(ProviderError):
                await self._plain.odds(lessons.kinds(), [])
        choices = (choice for quest in persona.all_quests.values() for task in quest.tasks for choice in task.choices)
        if options := [Option(each.asks) for each in persona.topics or choices if each.asks]:
            await self._finder.prepare(options)
        for question, wanted in (
            (questions.ORDER, persona.shop),
            (questions.BID, persona.shop),
            (questions.ANSWER, persona.shop or persona.all_quests or any(topic.confirm for topic in persona.topics)),
            (questions.DONE, persona.all_quests),
            (questions.SAME, options),
            (questions.MANNER, engine.reads_trust),
            (questions.CONFIDENCE, persona.circles and engine.has_store),
            (questions.NATURE, persona.handoff),
            (questions.TOPIC, persona.forbidden_topics and not _has_second_reader(persona, llm.capabilities)),
        ):
            if wanted:
                await judge.make_ready(question)

    async def understand(
        self, engine: PersonaEngine, text: str, visitor: Visitor, llm: FailoverChat, audience: Audience
    ) -> Intent:
        is_helped = _has_second_reader(engine.persona, llm.capabilities)
        reader = await self._readers.optional(LARGE_READER) if is_helped else None
        judge = Judge(llm, audience.is_waiting, None if judges_well(llm.capabilities) else reader)
        intent = await self._read(engine, text, visitor, judge.ask, llm, reader)
        if not engine.flow.has_counterpart or intent.concern or intent.leaves:
            return intent
        state = engine.visitor_state(visitor).states.get(PHASES, {}) if text else {}
        return await self._coaching.read(engine.flow, prompts.bare(text), intent, Scene(visitor), state, judge)

    async def _read(
        self,
        engine: PersonaEngine,
        text: str,
        visitor: Visitor,
        ask: consent.Ask,
        llm: FailoverChat,
        reader: Reader | None = None,
        *,
        is_partial: bool = False,
    ) -> Intent:
        persona, states, line = engine.persona, engine.visitor_state(visitor).states, prompts.bare(text)
        intent = read_by_rule(engine, text, visitor)
        if not line.strip():
            return intent
        words = without_call(line, persona.name, persona.profession)
        # The reading model has no cache to fill early, and leaves the chat model nothing to prepare.
        is_due = not (is_partial and _has_second_reader(persona, llm.capabilities))
        is_remembered = engine.has_store and persona.keeps_memories and visitor.is_known
        if is_remembered or engine.reads_trust:
            intent = replace(intent, statements=await meant_in(line, ask, reader)) if is_due else intent
            standing, judge = engine.trust.standing(states.get(TRUST, {})), ask if engine.reads_trust else None
            with contextlib.suppress(ProviderError):  # the embedding model is missing, as memory has reported
                manner = await manners.read_manner(words, intent.statements, standing, self._examples, judge)
                intent = replace(intent, manner=manner)
        if is_remembered and persona.circles:
            intent = replace(intent, confides=await manners.confides(words, self._examples, ask))
        if intent.leaves:  # parting words can still insult, or ask for a confidence
            return intent
        last_reply = "".join(message.content for message in engine.visitor_state(visitor).history[-1:])
        if concern := await concern_in(line, persona, self._examples.likeness, ask, reader, last_reply):
            return replace(intent, concern=concern)
        if is_due and await is_forbidden(line, persona, self._examples.likeness, ask, reader):
            return replace(intent, concern="forbidden")
        if persona.lesson and states.get("lesson", {}).get("waiting"):
            with contextlib.suppress(ProviderError):  # the embedding model is missing, so every line is a try
                intent = replace(intent, lesson=await lessons.with_remarks(intent.lesson, words, self._plain))
        if shop := persona.shop:
            deal = Bargain.model_validate(states.get("shop", {}))
            intent = replace(intent, shop=await consent.read_shop(line, shop, deal, last_reply, ask, reader))
        find = functools.partial(self._finder.meant, words, ask=ask, reader=reader, is_small=llm.capabilities.small)
        quests, story = {}, engine.story_of(visitor)
        replies = [each.content for each in engine.visitor_state(visitor).history if each.role == "assistant"]
        for role, quest in persona.all_quests.items():
            now = Progress.model_validate(states.get(role, {}))
            wish = await consent.read_quest(line, quest, now, ask, replies, reader)
            choices = [each for each in quest.task(now).open_choices(story) if each.asks]
            if choices and now.accepted and not now.rewarded and not readers.is_bare_yes(words):
                number, confidence = await find([Option(each.asks) for each in choices])
                # "Yes, let it live" is no yes to killing it.
                if confidence and (choices[number].name != wish.choice or confidence > wish.consent):
                    wish = replace(wish, choice=choices[number].name, consent=confidence)
            is_riddle = now.accepted and not now.rewarded and quest.task(now).is_question and not choices
            if is_riddle and not (wish.consent or wish.claims):
                with contextlib.suppress(ProviderError):
                    wish = replace(wish, guesses_wrongly=await lessons.is_guess(words, self._plain))
            quests[quest.name] = wish
        return replace(intent, quests=quests, topic=await self._topic(engine, words, visitor, ask, find))

    async def _topic(
        self, engine: PersonaEngine, line: str, visitor: Visitor, ask: consent.Ask, find: _Find
    ) -> TopicIntent:
        if not (own := engine.persona.topics):
            return TopicIntent()
        asked, story = awaited(own, engine.visitor_state(visitor).states.get(TOPICS, {})), engine.story_of(visitor)
        answer = await consent.read_confirmation(line, asked, ask) if asked else TopicIntent()
        if answer.key and (readers.is_bare_yes(line) or readers.is_bare_no(line)):
            return answer
        options = [
            Option(
                each.asks,
                _OPEN if holds(each.when, story) else _SILENT * (not each.otherwise),
                bool(each.changes) and not each.confirm,
            )
            for each in own
        ]
        number, confidence = await find(options)
        # "Yes, arrest the cook" is no yes to arresting the butler.
        return TopicIntent(own[number].key) if confidence and own[number].key != answer.key else answer


def _has_second_reader(persona: Persona, model: Capabilities) -> bool:
    """For English, where grounding has the large reading model loaded anyway."""
    return is_read_for(persona, model) and recipe_for(model) == LARGE_READER and languages.current().is_english


def read_by_rule(engine: PersonaEngine, text: str, visitor: Visitor) -> Intent:
    """All that needs no model. Nothing in it consents to anything."""
    persona, states, line = engine.persona, engine.visitor_state(visitor).states, prompts.bare(text)
    leaves = wording.is_exit(text, persona.exit_phrases, persona.name)
    intent = Intent(wording.asks(line), wording.agrees(line), wording.declines(line), leaves, readers.pries(text))
    if persona.phases:
        return replace(intent, phase=_in_phases(text, persona.phases, states.get(PHASES, {}), persona.name))
    if lesson := persona.lesson:
        intent = replace(intent, lesson=readers.read_lesson(line, lesson.last_check(states.get("lesson", {})).answers))
    return replace(intent, statements=tuple(each for each in statements_in(line, "") if each.is_plain))


def _in_phases(text: str, phases: tuple[Phase, ...], state: State, name: str) -> PhaseIntent:
    if (index := state.get("phase")) is None or (phase := phases[index]).kind == "end":
        return PhaseIntent(answers=read_answers(phases[0], text, ""))
    answers = read_answers(phase, text, state.get("asked", ""))
    for earlier in phases[:index] if phase.kind == "review" else ():
        answers |= read_answers(earlier, text, "")
    keys = [question.key for question in phase.questions if question.ask]
    return replace(readers.read_phase(text, keys, phase.exit_phrases, name), answers=answers)
