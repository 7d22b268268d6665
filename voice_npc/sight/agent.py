"""One NPC that sees: its frames, its standing order, and whose turn it is to decide its next move."""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from voice_npc.sight.chart import Chart, Move, Pose
from voice_npc.sight.commands import Command
from voice_npc.sight.conduct import Directive, StateMachine, checked
from voice_npc.sight.frames import SKIP_BELOW, Frame, Frames
from voice_npc.sight.looking import Look

KEPT_EVENTS = 3
MAX_REPEATS = 3


@dataclass(eq=False)
class Agent:
    """`act` gets each move, and may be a coroutine function. `fears` and `wants` name things that may be seen."""

    name: str
    frames: Frames
    act: Callable[[Move], object]
    order: str = "Explore."
    """It holds until a director gives another, and again when that runs out."""
    fears: Collection[str] = ()
    wants: Collection[str] = ()
    skip_below: float = SKIP_BELOW
    max_repeats: int = MAX_REPEATS
    pose: Pose = field(default_factory=Pose)
    """By dead reckoning, from where it is told that it starts."""

    def __post_init__(self) -> None:
        self.machine = StateMachine()
        self.events: deque[str] = deque(maxlen=KEPT_EVENTS)
        self.look: Look | None = None
        self.looked_at: tuple[Frame, Directive] | None = None
        self.repeats = 0
        self._directive, self._directed_until = Directive(), -math.inf
        self._command, self._commanded_until = Command("stop"), -math.inf

    def direct(self, directive: Directive, now: float) -> None:
        self._directive, self._directed_until = directive, now + directive.seconds

    def directive(self, now: float) -> Directive:
        return self._directive if now < self._directed_until else Directive(sentence=self.order)

    def obey(self, command: Command, until: float) -> None:
        self._command, self._commanded_until, self.looked_at = command, until, None
        self.events.append(f"was told by the player: {command.words}")

    def command(self, now: float) -> Command | None:
        return self._command if now < self._commanded_until else None

    def commanded_move(self, chart: Chart) -> Move:
        match self._command:
            case Command("come" | "go", (x, y)):
                return chart.towards(self.pose, (x, y))
            case Command("flee", (x, y)):
                return chart.away_from(self.pose, (x, y))
            case Command("come"):  # nobody has said where the speaker is
                return "forward"
            case Command("flee"):
                return "back"
            case Command("dance" | "jump" as move):
                return move
        return "stop"

    def ruled_move(self, look: Look, now: float) -> Move:
        """The model's move, unless it contradicts the state."""
        threats = [each for each in look.sightings if each.thing in self.fears]
        tempted = any(each.thing in self.wants for each in look.sightings)
        state = self.machine.advance(self.directive(now), threatened=bool(threats), tempted=tempted)
        return checked(look.move, state, threats)
