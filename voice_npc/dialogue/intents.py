"""Turns a visitor's line into a typed intent. Rules go by that, and never read the line themselves."""

from dataclasses import replace

from voice_npc.dialogue.reply_text import Audience
from voice_npc.language import readers, trade, wording
from voice_npc.language.intents import Intent, PhaseIntent
from voice_npc.language.statements import statements_in
from voice_npc.personas import prompts
from voice_npc.personas.engine import PHASES, PersonaEngine
from voice_npc.personas.phases.form import read_answers
from voice_npc.personas.phases.schema import Phase
from voice_npc.personas.steps import State
from voice_npc.providers.failover import FailoverChat
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.scene import Visitor


class IntentReader:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    async def prepare(self, engine: PersonaEngine, text: str, visitor: Visitor, llm: FailoverChat) -> None:
        """Has the model read what it will need, given the visitor's words so far."""

    async def understand(
        self, engine: PersonaEngine, text: str, visitor: Visitor, llm: FailoverChat, audience: Audience
    ) -> Intent:
        return read_by_rule(engine, text, visitor)


def read_by_rule(engine: PersonaEngine, text: str, visitor: Visitor) -> Intent:
    """The persona gives the vocabulary, and the visitor's state the question that they may be answering."""
    persona, states, line = engine.persona, engine.visitor_state(visitor).states, prompts.bare(text)
    leaves = wording.is_exit(text, persona.exit_phrases, persona.name)
    intent = Intent(wording.asks(line), wording.agrees(line), wording.declines(line), leaves, readers.pries(text))
    intent = replace(intent, statements=tuple(statements_in(line, "")))
    if persona.phases:
        return replace(intent, phase=_in_phases(text, persona.phases, states.get(PHASES, {}), persona.name))
    if shop := persona.shop:
        intent = replace(intent, shop=trade.read_shop(line, shop.goods, shop.currency))
    if quest := persona.quest:
        deeds = [phrase for task in quest.tasks for phrase in task.done_when_said]
        intent = replace(intent, quest=readers.read_quest(line, quest.reward, deeds))
    if lesson := persona.lesson:
        intent = replace(intent, lesson=readers.read_lesson(line, lesson.last_check(states.get("lesson", {})).answers))
    return intent


def _in_phases(text: str, phases: tuple[Phase, ...], state: State, name: str) -> PhaseIntent:
    if (index := state.get("phase")) is None or (phase := phases[index]).kind == "end":
        return PhaseIntent(answers=read_answers(phases[0], text, ""))
    answers = read_answers(phase, text, state.get("asked", ""))
    for earlier in phases[:index] if phase.kind == "review" else ():
        answers |= read_answers(earlier, text, "")
    keys = [question.key for question in phase.questions if question.ask]
    return replace(readers.read_phase(text, keys, phase.exit_phrases, name), answers=answers)
