"""The objects of the simulated game, and its log."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tests.support.nwn.interpreter import INVALID_ID


@dataclass(eq=False, repr=False)
class Thing:
    """Any game object. Tests may set its fields at any time."""

    id: int
    kind: str  # as in the OBJECT_TYPE_ constants, or MODULE or AREA
    name: str = ""
    tag: str = ""
    area: "Thing | None" = None
    at: tuple = (0.0, 0.0)
    valid: bool = True
    variables: dict = field(default_factory=dict)  # by (type, name), since each type has names of its own
    scripts: dict = field(default_factory=dict)  # by the EVENT_SCRIPT_ constant's ending, such as CREATURE_ON_DAMAGED

    race: str = "HUMAN"
    gender: str = "MALE"
    alignment: tuple = ("NEUTRAL", "NEUTRAL")
    classes: tuple = ("COMMONER",)
    health: int = 40
    max_health: int = 40
    faction: str = "commoners"  # the faction "hostile" is every player's enemy

    is_player: bool = False
    is_dm: bool = False
    possessed: bool = False
    in_combat: bool = False
    in_conversation: bool = False
    stuck: bool = False  # walking gets it nowhere
    master: "Thing | None" = None
    sitter: "Thing | None" = None
    attacking: "Thing | None" = None
    ai_level: str = "DEFAULT"
    modes: set = field(default_factory=set)
    feelings: dict = field(default_factory=dict)  # personal reputation: "enemy" or "friend", by thing
    journal: dict = field(default_factory=dict)
    actions: deque = field(default_factory=deque)

    def __repr__(self):
        return f"<{self.name or self.kind}>"

    def set(self, **variables):
        """Sets toolset variables."""
        self.variables |= {(type(value).__name__, name): value for name, value in variables.items()}

    @property
    def place(self):
        return Place(self.area, self.at)

    def distance(self, other):
        return math.dist(self.at, other.at) if self.area is other.area else math.inf

    def hates(self, other):
        by_faction = (self.faction == "hostile" and other.is_player) or (other.faction == "hostile" and self.is_player)
        return self.feelings.get(other, "enemy" if by_faction else "") == "enemy"


NOTHING = Thing(INVALID_ID, "INVALID", valid=False, health=0, max_health=0, race="INVALID", classes=(), faction="")


class Place(NamedTuple):
    area: Thing | None
    at: tuple


class Entry(NamedTuple):
    """Something that happened in the town.

    `what` and its `detail`: say, message (to `who`) and log with a text; animate, glow and mode with a constant's
    name; store (opened for `who`), attack, sit and flee with a thing; walk with a thing or a place; jump with a
    place; quest with a tag; wander, rest and clear with None.
    """

    time: float
    who: Thing
    what: str
    detail: Any
