"""Turns a visitor's line into a typed intent. Rules go by that, and never read the line themselves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cachetools import LRUCache

from voice_npc.dialogue import consent, questions
from voice_npc.dialogue.concerns import concern_in
from voice_npc.dialogue.judge import Judge
from voice_npc.dialogue.reply_text import Audience
from voice_npc.language import readers, wording
from voice_npc.language.intents import Confidence, Intent, PhaseIntent, Statement
from voice_npc.language.statements import statements_in
from voice_npc.personas import prompts
from voice_npc.personas.engine import PHASES, PersonaEngine
from voice_npc.personas.phases.form import read_answers
from voice_npc.personas.phases.schema import Phase
from voice_npc.personas.roles.quest import Progress
from voice_npc.personas.roles.shop import Bargain
from voice_npc.personas.steps import State
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.local.embeddings import Embedder, Vectors
from voice_npc.scene import Visitor

_MAX_STATEMENTS_JUDGED = 2  # in one turn


class IntentReader:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self._vectors = embedder, LRUCache[tuple[str, ...], Vectors](4)

    async def prepare(self, engine: PersonaEngine, text: str, visitor: Visitor, llm: FailoverChat) -> None:
        """Has the model read what it will need, given the visitor's words so far."""
        persona, judge = engine.persona, Judge(llm)
        if text:
            await self._read(engine, text, visitor, judge.prepare)
            return
        if persona.handoff or persona.forbidden_topics:
            await self._embedder.open()
        for question, wanted in (
            (questions.ORDER, persona.shop),
            (questions.ANSWER, persona.shop or persona.quest),
            (questions.DONE, persona.quest),
            (questions.NATURE, persona.handoff),
            (questions.TOPIC, persona.forbidden_topics),
        ):
            if wanted:
                await judge.make_ready(question)

    async def understand(
        self, engine: PersonaEngine, text: str, visitor: Visitor, llm: FailoverChat, audience: Audience
    ) -> Intent:
        return await self._read(engine, text, visitor, Judge(llm, audience.is_waiting).ask)

    async def _read(self, engine: PersonaEngine, text: str, visitor: Visitor, ask: consent.Ask) -> Intent:
        persona, states, line = engine.persona, engine.visitor_state(visitor).states, prompts.bare(text)
        intent = read_by_rule(engine, text, visitor)
        if intent.leaves or not line.strip():
            return intent
        if engine.has_store and persona.keeps_memories and visitor.is_known:
            intent = replace(intent, statements=await _meant(list(statements_in(line, "")), ask))
        if concern := await concern_in(line, persona, self._likeness, ask):
            return replace(intent, concern=concern)
        if shop := persona.shop:
            deal = Bargain.model_validate(states.get("shop", {}))
            last_reply = "".join(message.content for message in engine.visitor_state(visitor).history[-1:])
            intent = replace(intent, shop=await consent.read_shop(line, shop, deal, last_reply, ask))
        if quest := persona.quest:
            now = Progress.model_validate(states.get("quest", {}))
            intent = replace(intent, quest=await consent.read_quest(line, quest, now, ask))
        return intent

    async def _likeness(self, texts: Sequence[str], names: Sequence[str]) -> list[float]:
        """As the embedder's, but the names are the same on every turn, so their vectors are kept."""
        if (key := tuple(names)) not in self._vectors:
            self._vectors[key] = await self._embedder.embed(names)
        return list(map(float, np.einsum("nd,td->nt", self._vectors[key], await self._embedder.embed(texts)).max(1)))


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


async def _meant(statements: Sequence[Statement], ask: consent.Ask) -> tuple[Statement, ...]:
    """An insult, or a fact inside other words, may be denied, quoted or made up. In doubt, it is not kept."""
    kept, judged = [], 0
    for each in statements:
        verdict, is_insult = None, each.kind == "insult"
        if (is_insult or not each.is_plain) and (judged := judged + 1) <= _MAX_STATEMENTS_JUDGED:
            verdict = await ask(questions.INSULT if is_insult else questions.FACT, questions.quoted(each.context))
        if verdict.confidence is Confidence.SURE if verdict else each.is_plain:
            kept.append(each)
        elif not is_insult and (not verdict or verdict.confidence):  # it is what was said, and takes no fact's place
            kept.append(Statement("said", each.context, each.context))
    return tuple(kept)


def _in_phases(text: str, phases: tuple[Phase, ...], state: State, name: str) -> PhaseIntent:
    if (index := state.get("phase")) is None or (phase := phases[index]).kind == "end":
        return PhaseIntent(answers=read_answers(phases[0], text, ""))
    answers = read_answers(phase, text, state.get("asked", ""))
    for earlier in phases[:index] if phase.kind == "review" else ():
        answers |= read_answers(earlier, text, "")
    keys = [question.key for question in phase.questions if question.ask]
    return replace(readers.read_phase(text, keys, phase.exit_phrases, name), answers=answers)
