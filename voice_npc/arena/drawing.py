"""The headless renderer: what a figure sees, without a browser."""

import math

from PIL import Image, ImageDraw

from voice_npc.arena.game import COLOURS, Game
from voice_npc.arena.shapes import COIN, EYE_M, FIELD_OF_VIEW, PITCH, SCENERY, Shape
from voice_npc.sight.chart import Pose
from voice_npc.sight.frames import Frame

SIDE = 384
_NEAR_M = 0.15
_FOCUS = SIDE / 2 / math.tan(math.radians(FIELD_OF_VIEW / 2))
_HORIZON = SIDE / 2 + _FOCUS * math.tan(math.radians(PITCH))
_Vector = tuple[float, float, float]


def draw(game: Game, viewer: str) -> Frame:
    eye, frame = game.poses[viewer], Image.new("RGB", (SIDE, SIDE), SCENERY["sky"][0])
    pen = ImageDraw.Draw(frame)
    pen.rectangle((0, _HORIZON, SIDE, SIDE), SCENERY["ground"])
    things: list[Shape] = [
        *SCENERY["things"],
        *({"x": x, "y": y, "parts": [{**COIN, "at": (x, y, COIN["z"])}]} for x, y in game.coins),
        *(_figure(pose, COLOURS[name], eye) for name, pose in game.poses.items() if name != viewer),
    ]
    things.sort(key=lambda thing: -math.dist((thing["x"], thing["y"]), eye.point))
    for part in (*SCENERY["floor"], *(part for thing in things for part in thing["parts"])):
        _paint(pen, part, eye)
    return frame


def _figure(pose: Pose, colour: str, eye: Pose) -> Shape:
    """The outline of the page's figure, turned to the viewer."""
    front = Pose(pose.x, pose.y, pose.heading + pose.bearing_to(eye.point))
    edge = ((0.34, 0), (0.225, 1.41), (0.07, 1.58))
    coat = [(*front.ahead(side * width, 90), z) for side in (1, -1) for width, z in edge[::side]]
    balls = [
        (0, 1.785, 0.2, "#3b2a26"),
        (0, 1.735, 0.18, "#f2c9a5"),
        (0.3, 1.15, 0.065, "#f2c9a5"),
        (-0.3, 1.15, 0.065, "#f2c9a5"),
    ]
    balls += [(0.07, 1.77, 0.021, "#231a22"), (-0.07, 1.77, 0.021, "#231a22")]
    parts = [
        {"at": (*front.ahead(aside, 90), z), "radius": radius, "colour": paint} for aside, z, radius, paint in balls
    ]
    return {"x": pose.x, "y": pose.y, "parts": [{"points": coat, "colour": colour}, *parts]}


def _paint(pen: ImageDraw.ImageDraw, part: Shape, eye: Pose) -> None:
    if "at" in part:
        if (at := _relative(part["at"], eye))[2] > 3 * _NEAR_M:
            pen.circle(_on_screen(at), part["radius"] * _FOCUS / at[2], part["colour"])
        return
    (x, y, _), (east, north, _) = part["points"][0], part.get("normal", (0, 0, 0))
    if east * (eye.x - x) + north * (eye.y - y) < 0:
        return
    points, kept = [_relative(point, eye) for point in part["points"]], list[_Vector]()
    for point, following in zip(points, [*points[1:], points[0]], strict=True):
        kept += [point] if point[2] >= _NEAR_M else []
        if (point[2] >= _NEAR_M) != (following[2] >= _NEAR_M):
            share = (_NEAR_M - point[2]) / (following[2] - point[2])
            kept.append(
                (point[0] + (following[0] - point[0]) * share, point[1] + (following[1] - point[1]) * share, _NEAR_M)
            )
    if len(kept) > 2:
        pen.polygon(list(map(_on_screen, kept)), part["colour"])


def _relative(point: _Vector, eye: Pose) -> _Vector:
    """Right, up and ahead."""
    east, north, angle = point[0] - eye.x, point[1] - eye.y, math.radians(eye.heading)
    return (
        east * math.cos(angle) - north * math.sin(angle),
        point[2] - EYE_M,
        east * math.sin(angle) + north * math.cos(angle),
    )


def _on_screen(point: _Vector) -> tuple[float, float]:
    return SIDE / 2 + point[0] * _FOCUS / point[2], _HORIZON - point[1] * _FOCUS / point[2]
