"""The state of a character's conversation with one visitor."""

import itertools
import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from voice_npc.language import claims, wording
from voice_npc.personas.steps import State
from voice_npc.providers.protocols import Message
from voice_npc.scene import without_markup
from voice_npc.story.values import Values

MAX_HISTORY_MESSAGES = 20
MAX_MESSAGE_CHARACTERS = 8000
_CHARACTERS_PER_MESSAGE = 300  # on average; a history of longer messages is trimmed sooner
_RETOLD = 0.7  # the share of a sentence's words


@dataclass
class VisitorState:
    history: list[Message] = field(default_factory=list)
    thread: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Names this history in a model's cache."""
    recalled: str = ""
    """What is remembered from before this history."""
    story: Values = field(default_factory=dict)
    """The world's and the visitor's, as last read."""
    unlocked: tuple[str, ...] = ()
    """Lore for every prompt, whose conditions hold for this visitor."""
    locked: tuple[str, ...] = ()
    """What the history has been cleared of."""
    situation: str = ""
    """As last told."""
    last_action: str = ""
    """For a model that acts by tool calls, which the history does not keep."""
    last_lookup: tuple[str, str] | None = None
    """Their last line, and the call that it led to, if any."""
    states: dict[str, State] = field(default_factory=dict)
    turns: int = 0
    last_turn_at: float = -math.inf
    greeted: bool = False

    def add(self, message: Message, max_messages: int) -> None:
        self.history = joined(self.history, message)
        if not self._fits(max_messages):
            # A block at a time: every trim changes the prompt's prefix, which a model's cache pays for.
            while len(self.history) > 2 and (not self._fits(0.6 * max_messages) or self.history[0].role != "user"):
                del self.history[0]
            self.situation = ""  # the turn that told it may be gone

    def restore(self, history: Sequence[Message], states: dict[str, State], recalled: str, max_messages: int) -> None:
        """What is stored takes the place of what is held here."""
        self.history, self.thread, self.situation = [], uuid.uuid4().hex, ""
        self.states, self.recalled, self.locked = states, recalled, ()
        for message in itertools.dropwhile(lambda message: message.role != "user", history):
            self.add(Message(message.role, without_markup(message.content)), max_messages)

    def lock(self, texts: Sequence[str]) -> None:
        """Drops each exchange that tells any of them, since a model would go on repeating what no longer holds."""
        fresh, self.locked = set(texts).difference(self.locked), tuple(texts)
        if not (fresh and self.history):
            return
        told = [words for text in fresh for each in wording.sentences(text) if (words := claims.topic_words(each))]
        kept = list[Message]()
        for message in self.history:
            # The visitor's own guess tells nothing, but a note in their turn may.
            lines = [line for line in message.content.splitlines() if message.role != "user" or line.startswith("[")]
            parts = [claims.topic_words(each) for line in lines for each in wording.sentences(line)]
            if not any(len(words & part) >= max(2, _RETOLD * len(words)) for words in told for part in parts):
                kept = joined(kept, message)
            elif message.role == "user":
                own = "\n".join(line for line in message.content.splitlines() if line not in lines)
                kept = joined(kept, Message("user", own or "..."))
            elif kept:
                kept.pop()
        if kept != self.history:
            self.history, self.thread, self.situation = kept, uuid.uuid4().hex, ""

    def _fits(self, messages: float) -> bool:
        characters = sum(len(message.content) for message in self.history)
        return len(self.history) <= messages and characters <= messages * _CHARACTERS_PER_MESSAGE


def joined(history: list[Message], message: Message) -> list[Message]:
    """Two messages in a row from one side become one, since many chat templates insist on taking turns."""
    if history and history[-1].role == message.role:
        content = f"{history[-1].content} {message.content}".rstrip()[-MAX_MESSAGE_CHARACTERS:]
        return [*history[:-1], Message(message.role, content)]
    return [*history, message]
