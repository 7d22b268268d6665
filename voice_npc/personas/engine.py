"""Decides what a character says to whom. A draft changes nothing; only a commit does."""

import dataclasses
import uuid
from dataclasses import dataclass, field

from voice_npc.personas import prompts
from voice_npc.personas.persona import Persona
from voice_npc.providers.protocols import LanguageModel, Message, Prompt
from voice_npc.scene import Scene, Visitor

MAX_HISTORY_MESSAGES = 20
MAX_MESSAGE_CHARACTERS = 8000
_CHARACTERS_PER_MESSAGE = 300  # on average; a history of longer messages is trimmed sooner
MAX_VISITORS = 1000
_REPLY_TOKENS = 150


@dataclass
class _Acquaintance:
    history: list[Message] = field(default_factory=list)
    situation: str = ""


@dataclass(frozen=True)
class Draft:
    prompt: Prompt
    scene: Scene
    visitor_turn: str


class PersonaEngine:
    def __init__(self, persona: Persona) -> None:
        self.persona = persona
        self.max_history = MAX_HISTORY_MESSAGES
        self._id = uuid.uuid4().hex
        self._visitors: dict[str | None, _Acquaintance] = {}  # least recently heard first

    def thread(self, visitor: Visitor) -> str:
        return f"{self._id}/{visitor.id}"

    def history(self, visitor: Visitor) -> tuple[Message, ...]:
        return tuple(self._peek(visitor).history)

    def draft(self, text: str, scene: Scene) -> Draft:
        known = self._peek(scene.speaker)
        turn = prompts.visitor_turn(text, "" if scene.situation == known.situation else scene.situation)
        return Draft(self._prompt(scene.speaker, _with(known.history, Message("user", turn))), scene, turn)

    async def choose_action(self, draft: Draft, speech: str, llm: LanguageModel) -> str | None:
        """Asked after the speech, which it therefore never delays. Only an action on offer can come back."""
        offered = {action.name.casefold(): action.name for action in draft.scene.actions}
        if not offered:
            return None
        question = Message("assistant", speech), Message("user", prompts.action_question(draft.scene.actions))
        prompt = dataclasses.replace(
            draft.prompt,
            messages=draft.prompt.messages + question,
            choices=(*offered.values(), prompts.NO_ACTION),
            max_tokens=24,
            temperature=0,
        )
        answer = "".join([piece async for piece in llm.stream(prompt)])
        return offered.get(answer.strip(" \n.\"'`*").casefold())

    def commit(self, draft: Draft, delivered: str) -> None:
        """Records the exchange with as much of the reply as the visitor really got, which may be nothing."""
        known = self._remember(draft.scene.speaker, Message("user", draft.visitor_turn))
        known.situation = draft.scene.situation
        self.commit_line(draft.scene.speaker, delivered)

    def commit_line(self, visitor: Visitor, delivered: str) -> None:
        if delivered:
            self._remember(visitor, Message("assistant", delivered))

    def _peek(self, visitor: Visitor) -> _Acquaintance:
        return self._visitors.get(visitor.id) or _Acquaintance()

    def _prompt(self, visitor: Visitor, history: list[Message]) -> Prompt:
        messages = list(prompts.opening(self.persona, visitor))
        for message in history:
            messages = _with(messages, message)
        return Prompt(tuple(messages), thread=self.thread(visitor), max_tokens=_REPLY_TOKENS, brief=True)

    def _remember(self, visitor: Visitor, message: Message) -> _Acquaintance:
        known = self._visitors[visitor.id] = self._visitors.pop(visitor.id, _Acquaintance())
        if len(self._visitors) > MAX_VISITORS:
            del self._visitors[next(iter(self._visitors))]
        known.history = _with(known.history, message)
        if not self._fits(known.history, 1):
            # A block at a time: every trim changes the prompt's prefix, which a model's cache pays for.
            while len(known.history) > 2 and (not self._fits(known.history, 0.6) or known.history[0].role != "user"):
                del known.history[0]
            known.situation = ""  # the turn that told it may be gone
        return known

    def _fits(self, history: list[Message], share: float) -> bool:
        characters = sum(len(message.content) for message in history)
        return (
            len(history) <= share * self.max_history
            and characters <= share * self.max_history * _CHARACTERS_PER_MESSAGE
        )


def _with(history: list[Message], message: Message) -> list[Message]:
    """Two messages in a row from one side become one, since many chat templates insist on taking turns."""
    if history and history[-1].role == message.role:
        joined = f"{history[-1].content} {message.content}".rstrip()[-MAX_MESSAGE_CHARACTERS:]
        return [*history[:-1], Message(message.role, joined)]
    return [*history, message]
