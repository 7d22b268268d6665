"""What a troupe knows together: short messages, where things were last seen, and the cells it has stood in."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from voice_npc.language.replies import Sighting
from voice_npc.sight.chart import CELLS, Cell, Chart, Pose, cell_name

KEPT_MESSAGES, READ_MESSAGES = 5, 2
_GUESSED_DISTANCE_M = 4.0
_DEGREES = {"left": -25, "ahead": 0, "right": 25}


@dataclass(frozen=True)
class LastSeen:
    cell: Cell
    by: str
    at: float


class Board:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.messages: deque[str] = deque(maxlen=KEPT_MESSAGES)
        self.last_seen: dict[str, LastSeen] = {}
        self.visited: set[Cell] = set()

    @property
    def notes(self) -> list[str]:
        return list(self.messages)[-READ_MESSAGES:]

    def note(self, seer: str, pose: Pose, sighting: Sighting, now: float) -> None:
        """A description gives no distance, so the cell is a guess."""
        point = pose.ahead(_GUESSED_DISTANCE_M, _DEGREES[sighting.side])
        column, row = (min(max(each, 0), CELLS - 1) for each in self.chart.cell(point))
        self.last_seen[sighting.thing] = LastSeen((column, row), seer, now)
        if (message := f"{seer} saw {sighting.thing} near {cell_name((column, row))}.") not in self.messages:
            self.messages.append(message)

    def grid(self, poses: Mapping[str, Pose]) -> str:
        """North is up. A capital is an NPC's initial, # a wall, . a cell that was visited and ? one that was not."""
        marks = dict.fromkeys(self.visited, ".") | dict.fromkeys(self.chart.walls, "#")
        marks |= {self.chart.cell(pose.point): name[0].upper() for name, pose in poses.items()}
        rows = (
            f"{row + 1} " + "".join(marks.get((column, row), "?") for column in range(CELLS)) for row in range(CELLS)
        )
        return "\n".join(["  ABCDEFGH", *reversed(list(rows))])
