"""One NPC that sees: its frames, its standing order, and whose turn it is to decide its next move."""

import math
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from voice_npc.sight.chart import Chart, Move, Pose
from voice_npc.sight.commands import MAX_WALK_S, OVERRIDE_S, Command
from voice_npc.sight.conduct import Directive, StateMachine, checked
from voice_npc.sight.frames import SKIP_BELOW, Frame, Frames
from voice_npc.sight.looking import Look

KEPT_EVENTS = 3
MAX_REPEATS = 3
_ARMS_LENGTH_M = 0.8  # any nearer, and the figure fills the player's view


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
        self.looked_at: tuple[Frame, Directive, float] | None = None
        self.repeats = 0
        self._directive, self._directed_until = Directive(), -math.inf
        self._command, self._commanded_until = Command("stop"), -math.inf
        self._is_on_its_way = False

    def start_over(self, pose: Pose) -> None:
        self.pose, self.look, self.looked_at, self.machine = pose, None, None, StateMachine()
        self._directed_until = self._commanded_until = -math.inf
        self.events.clear()

    def direct(self, directive: Directive, now: float) -> None:
        self._directive, self._directed_until = directive, now + directive.seconds

    def directive(self, now: float) -> Directive:
        return self._directive if now < self._directed_until else Directive(sentence=self.order)

    def obey(self, command: Command, until: float) -> None:
        self._command, self._commanded_until, self.looked_at = command, until, None
        self._is_on_its_way = command.verb in ("come", "go", "collect") and command.point is not None
        self.events.append(f"was told by the player: {command.words}")

    def command(self, now: float) -> Command | None:
        """One that leads somewhere goes on until it has got there."""
        extra_s = MAX_WALK_S - OVERRIDE_S if self._is_on_its_way else 0
        return self._command if now < self._commanded_until + extra_s else None

    def commanded_move(self, chart: Chart) -> Move:
        match self._command:
            case Command("come" | "go" | "collect" as verb, (x, y)):
                move = chart.towards(self.pose, (x, y))
                is_too_near = verb == "come" and math.dist(chart.after(self.pose, move).point, (x, y)) < _ARMS_LENGTH_M
                if move != "stop" and not is_too_near:
                    return move
                was_on_its_way, self._is_on_its_way = self._is_on_its_way, False
                return "pick_up" if verb == "collect" and was_on_its_way else "stop"
            case Command("collect"):
                return "pick_up"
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
