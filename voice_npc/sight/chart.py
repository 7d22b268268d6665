"""An 8x8 floor plan, and where a move leads on it. An agent knows its place only by adding up its own moves."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

Move = Literal["forward", "back", "left", "right", "pick_up", "jump", "dance", "stop"]
MOVES: tuple[Move, ...] = get_args(Move)
Point = tuple[float, float]
Cell = tuple[int, int]

CELLS = 8
STEP_M, TURN_DEGREES = 1.5, 45
_CLEARANCE_M = 0.35


@dataclass(frozen=True)
class Pose:
    """Metres east and north of the middle, and degrees clockwise from north."""

    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0

    @property
    def point(self) -> Point:
        return self.x, self.y

    def ahead(self, metres: float, turn: float = 0) -> Point:
        angle = math.radians(self.heading + turn)
        return self.x + metres * math.sin(angle), self.y + metres * math.cos(angle)

    def bearing_to(self, point: Point) -> float:
        """Positive is to the right."""
        return (math.degrees(math.atan2(point[0] - self.x, point[1] - self.y)) - self.heading + 180) % 360 - 180


@dataclass(frozen=True)
class Chart:
    cell_m: float = 3.0
    walls: frozenset[Cell] = frozenset()
    places: Mapping[str, Point] = field(default_factory=dict)

    def cell(self, point: Point) -> Cell:
        return math.floor(point[0] / self.cell_m + CELLS / 2), math.floor(point[1] / self.cell_m + CELLS / 2)

    def middle(self, cell: Cell) -> Point:
        x, y = ((each - CELLS / 2 + 0.5) * self.cell_m for each in cell)
        return x, y

    def is_open(self, cell: Cell) -> bool:
        return 0 <= min(cell) <= max(cell) < CELLS and cell not in self.walls

    def has_room(self, point: Point) -> bool:
        edges = -_CLEARANCE_M, _CLEARANCE_M
        return all(self.is_open(self.cell((point[0] + east, point[1] + north))) for east in edges for north in edges)

    def after(self, pose: Pose, move: Move) -> Pose:
        """A step that meets a wall slides along it."""
        if move in ("left", "right"):
            return replace(pose, heading=(pose.heading + (TURN_DEGREES if move == "right" else -TURN_DEGREES)) % 360)
        x, y = pose.ahead({"forward": STEP_M, "back": -STEP_M}.get(move, 0))
        return Pose(*next(filter(self.has_room, ((x, y), (x, pose.y), (pose.x, y))), pose.point), pose.heading)

    def path(self, start: Cell, goal: Cell) -> list[Cell]:
        """The fewest cells, without the first. Empty if there is no way."""
        ways, frontier = {start: list[Cell]()}, deque([start])
        while frontier and goal not in ways:
            column, row = here = frontier.popleft()
            for near in ((column + 1, row), (column - 1, row), (column, row + 1), (column, row - 1)):
                if self.is_open(near) and near not in ways:
                    ways[near] = [*ways[here], near]
                    frontier.append(near)
        return ways.get(goal, [])

    def towards(self, pose: Pose, goal: Point) -> Move:
        """Of the eight headings that turns can give, it takes the one whose step leaves the shortest way."""
        if math.dist(pose.point, goal) <= STEP_M:
            return "stop"

        def left_m(turns: int) -> float:
            point = self.after(replace(pose, heading=pose.heading + turns * TURN_DEGREES), "forward").point
            return self._way_m(point, goal) if point != pose.point else math.inf

        turns = min((0, 1, -1, 2, -2, 3, -3, 4), key=lambda turns: round(left_m(turns), 6))
        return "forward" if turns == 0 else "right" if turns > 0 else "left"

    def away_from(self, pose: Pose, threat: Point) -> Move:
        steps: tuple[Move, ...] = ("forward", "back")
        best = max(steps, key=lambda step: math.dist(self.after(pose, step).point, threat))
        gain_m = math.dist(self.after(pose, best).point, threat) - math.dist(pose.point, threat)
        return best if gain_m > STEP_M / 3 else "left"

    def _way_m(self, start: Point, goal: Point) -> float:
        """Straight if nothing is in the way, and otherwise by the corners of the walls."""
        reach_m, reached = self.cell_m / 2 + 2 * _CLEARANCE_M, {start: 0.0}
        signs = (-reach_m, reach_m)
        corners = {(x + east, y + north) for x, y in map(self.middle, self.walls) for east in signs for north in signs}
        left = {goal, *filter(self.has_room, corners)}
        while reached and (here := min(reached, key=lambda point: reached[point] + math.dist(point, goal))) != goal:
            so_far_m = reached.pop(here)
            left.discard(here)
            for point in left:
                way_m = so_far_m + math.dist(here, point)
                if way_m < reached.get(point, math.inf) and self._is_clear(here, point):
                    reached[point] = way_m
        return reached.get(goal, math.inf)

    def _is_clear(self, start: Point, end: Point) -> bool:
        count = math.ceil(2 * math.dist(start, end)) + 1
        east, north = (end[0] - start[0]) / count, (end[1] - start[1]) / count
        return self.walls.isdisjoint(self.cell((start[0] + east * at, start[1] + north * at)) for at in range(count))


def cell_name(cell: Cell) -> str:
    return f"{chr(ord('A') + cell[0])}{cell[1] + 1}"
