"""The rules between a model and a move: an NPC's state, and the check that keeps its moves true to that state."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from voice_npc.language.replies import Sighting
from voice_npc.sight.chart import Move

State = Literal["EXPLORE", "DEFEND", "COLLECT", "EVADE", "IDLE"]
STATES: tuple[State, ...] = get_args(State)

MIN_FRAMES = 2
_BEATS_FEAR, _BEATS_GREED = 4, 3  # priorities
_FITTING: dict[State, tuple[Move, ...]] = {  # the first takes the place of one that does not fit
    "EXPLORE": ("forward", "left", "right", "jump", "pick_up"),
    "DEFEND": ("forward", "left", "right", "stop"),
    "COLLECT": ("forward", "left", "right", "pick_up"),
    "EVADE": ("forward", "back", "left", "right"),
    "IDLE": ("stop", "dance", "jump"),
}


@dataclass(frozen=True)
class Directive:
    state: State = "EXPLORE"
    sentence: str = ""
    seconds: float = 20.0
    priority: int = 1
    """From 1 to 5. From 3 on a coin does not distract from it, and from 4 on nor does a threat."""


class StateMachine:
    def __init__(self) -> None:
        self.state: State = "EXPLORE"
        self._frames = MIN_FRAMES

    def advance(self, directive: Directive, *, threatened: bool, tempted: bool) -> State:
        """Once a frame."""
        wanted = directive.state
        if threatened and directive.priority < _BEATS_FEAR:
            wanted = "EVADE"
        elif tempted and wanted == "EXPLORE" and directive.priority < _BEATS_GREED:
            wanted = "COLLECT"
        if wanted != self.state and self._frames >= MIN_FRAMES:
            self.state, self._frames = wanted, 0
        self._frames += 1
        return self.state


def fitting(state: State, threats: Sequence[Sighting]) -> tuple[Move, ...]:
    """An NPC that evades may not go or turn towards a threat that it sees."""
    if state == "EVADE" and threats:
        sides = {each.side for each in threats}
        turns: tuple[Move, ...] = ("left", "right")
        return "back", *(turn for turn in turns if turn not in sides)
    return _FITTING[state]


def checked(move: Move | None, state: State, threats: Sequence[Sighting]) -> Move:
    allowed = fitting(state, threats)
    return move if move in allowed else allowed[0]
