"""What goes into the store and comes out of it."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from voice_npc.events import Outcome
from voice_npc.memory.visitors.facts import Note
from voice_npc.providers.local.embeddings import Vectors
from voice_npc.providers.protocols import Message

QUEST = "quest"


def new_revision() -> str:
    return uuid.uuid4().hex


def progress(state: dict[str, Any]) -> float:
    """A question that awaits its answer is no progress."""
    kept = (value for key, value in state.items() if key not in ("open_turns", "confirming"))
    return sum(value for value in kept if isinstance(value, int | float))


def further_along(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """For each role, the state with more progress: that is the one which knows that a reward has been given."""
    return {role: max(first.get(role, {}), second.get(role, {}), key=progress) for role in (*first, *second)}


class Pair(NamedTuple):
    """All memory is kept under both, and is only ever read by both."""

    character: str
    visitor: str


@dataclass(frozen=True)
class TurnRecord:
    pair: Pair
    name: str | None
    messages: Sequence[Message]
    notes: Sequence[Note]
    states: dict[str, Any]
    """Those that this turn changed."""
    earlier_states: dict[str, Any]
    """As the turn found them. Where the stored ones differ, another process has been quicker."""
    outcomes: Sequence[Outcome] = ()
    at: float = field(default_factory=time.time)
    revision: str = field(default_factory=new_revision)


class Written(NamedTuple):
    onto: str | None
    """The revision that the turn was added to."""
    accepted: bool
    """Whether its states and outcomes hold."""


@dataclass(frozen=True)
class Remembered:
    revision: str | None = None
    messages: Sequence[Message] = ()
    notes: Sequence[tuple[Note, Vectors | None]] = ()
    states: dict[str, Any] = field(default_factory=dict)
    has_unreported: bool = False


@dataclass(frozen=True)
class Backlog:
    """Messages that have left the verbatim window. They stay in the store until their summary takes their place."""

    pair: Pair
    ids: Sequence[int]
    messages: Sequence[Message]
    at: float
