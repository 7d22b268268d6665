"""The arena as shapes. The page's renderer and the headless one both paint these."""

import math
from typing import Any

from voice_npc.arena.game import CHART, ZONE_M, ZONES
from voice_npc.sight.chart import CELLS, Point

Shape = dict[str, Any]

EYE_M, FIELD_OF_VIEW, PITCH = 1.6, 80, -8
COIN: Shape = {"z": 0.6, "radius": 0.28, "colour": "#ffd21f"}
_WALL_M = 2.4


def _square(middle: Point, side_m: float) -> list[Point]:
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return [(middle[0] + east * side_m / 2, middle[1] + north * side_m / 2) for east, north in corners]


def _flat(middle: Point, side_m: float, colour: str) -> Shape:
    return {"points": [(x, y, 0) for x, y in _square(middle, side_m)], "colour": colour}


def _walls(outline: list[Point], colours: tuple[str, str]) -> list[Shape]:
    """Each shows only from the side on which its corners go anticlockwise."""
    walls = []
    for number, (start, end) in enumerate(zip(outline, [*outline[1:], outline[0]], strict=True)):
        normal = (end[1] - start[1]) / math.dist(start, end), (start[0] - end[0]) / math.dist(start, end), 0
        points = [(*start, 0), (*end, 0), (*end, _WALL_M), (*start, _WALL_M)]
        walls.append({"points": points, "normal": normal, "colour": colours[number % 2]})
    return walls


_TILES = [(column, row) for column in range(CELLS) for row in range(CELLS) if (column + row) % 2]
SCENERY: Shape = {
    "sky": ["#8fbfe8", "#8fbfe8"],
    "ground": "#868b94",
    "floor": [
        *(_flat(CHART.middle(cell), CHART.cell_m, "#7a7f88") for cell in _TILES),
        *(_flat(CHART.places[zone], ZONE_M, colour) for zone, colour in ZONES.items()),
        *_walls(_square((0, 0), CELLS * CHART.cell_m)[::-1], ("#4d5566", "#3f4656")),
    ],
    "things": [
        {
            "x": x,
            "y": y,
            "parts": _walls(_square((x, y), CHART.cell_m), ("#a39b8b", "#8b8374")),
            "solid": [CHART.cell_m / 2] * 2,
        }
        for x, y in map(CHART.middle, sorted(CHART.walls))
    ],
}
