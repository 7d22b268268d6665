"""The engine's routines that read the world or keep variables, each under its NWScript name."""

import math
import uuid

from tests.support.nwn.compiler import constant, constant_name
from tests.support.nwn.things import NOTHING, Place


def _nth(things, index):
    return things[index] if 0 <= index < len(things) else None


def _variable_routines(kind, default):
    def get(thing, name):
        return thing.variables.get((kind, name), default)

    def put(thing, name, value):
        if thing.valid:
            thing.variables[kind, name] = value

    def delete(thing, name):
        thing.variables.pop((kind, name), None)

    return get, put, delete


def _type(thing):
    return 0 if thing.kind in ("MODULE", "AREA", "INVALID") else constant(f"OBJECT_TYPE_{thing.kind}")


def _number(prefix, value):
    """Tests give a constant's ending, or a number for a module's own race or class."""
    return value if isinstance(value, int) else constant(prefix + value)


ROUTINES = {
    "GetIsObjectValid": lambda thing: thing.valid,
    "GetObjectType": _type,
    "GetName": lambda thing, original: thing.name,
    "GetTag": lambda thing: thing.tag,
    "GetArea": lambda thing: thing.area,
    "GetIsPC": lambda thing: thing.is_player,
    "GetIsDM": lambda thing: thing.is_dm,
    "GetIsDMPossessed": lambda thing: thing.possessed,
    "GetIsDead": lambda thing: thing.kind == "CREATURE" and thing.health <= 0,
    "GetIsInCombat": lambda thing: thing.in_combat,
    "GetIsResting": lambda thing: False,
    "IsInConversation": lambda thing: thing.in_conversation,
    "GetMaster": lambda thing: thing.master,
    "GetAttackTarget": lambda thing: thing.attacking,
    "GetSittingCreature": lambda thing: thing.sitter,
    "GetCurrentHitPoints": lambda thing: thing.health,
    "GetMaxHitPoints": lambda thing: thing.max_health,
    "GetRacialType": lambda thing: _number("RACIAL_TYPE_", thing.race),
    "GetGender": lambda thing: constant(f"GENDER_{thing.gender}"),
    "GetAlignmentLawChaos": lambda thing: constant(f"ALIGNMENT_{thing.alignment[0]}"),
    "GetAlignmentGoodEvil": lambda thing: constant(f"ALIGNMENT_{thing.alignment[1]}"),
    "GetClassByPosition": lambda position, thing: _number(
        "CLASS_TYPE_", _nth(thing.classes, position - 1) or "INVALID"
    ),
    "Get2DAString": lambda table, column, row: f"{table} {row}",
    "GetActionMode": lambda thing, mode: constant_name("ACTION_MODE_", mode) in thing.modes,
    "GetObjectSeen": lambda target, source: "STEALTH" not in target.modes or "DETECT" in source.modes,
    "GetIsEnemy": lambda target, source: source.hates(target),
    "GetFactionEqual": lambda one, other: one.faction == other.faction,
    "GetEventScript": lambda thing, event: thing.scripts.get(constant_name("EVENT_SCRIPT_", event), ""),
    "ObjectToString": lambda thing: f"{thing.id:x}",
    "GetObjectUUID": lambda thing: str(uuid.uuid5(uuid.NAMESPACE_OID, f"{thing.name} {thing.tag}")),
    "GetRandomUUID": lambda: str(uuid.uuid4()),
    "GetPosition": lambda thing: (*map(float, thing.at), 0.0),
    "GetLocation": lambda thing: thing.place,
    "Location": lambda area, position, facing: Place(area, position[:2]),
    "GetAreaFromLocation": lambda place: place.area,
    "GetPositionFromLocation": lambda place: (*map(float, place.at), 0.0),
    # Like the engine's, these two do not warn of an invalid object or of different areas.
    "GetDistanceBetween": lambda one, other: math.dist(one.at, other.at) if one.valid and other.valid else 0.0,
    "GetDistanceBetweenLocations": lambda one, other: math.dist(one.at, other.at),
}
for _suffix, _kind, _default in (
    ("Int", "int", 0),
    ("String", "str", ""),
    ("Object", "Thing", NOTHING),
    ("Location", "Place", Place(None, (0.0, 0.0))),
    ("Json", "json", None),
):
    _names = (f"{verb}Local{_suffix}" for verb in ("Get", "Set", "Delete"))
    ROUTINES.update(zip(_names, _variable_routines(_kind, _default), strict=True))


class Searches:
    """Routines that look through the town. Each kind of iteration has one cursor, as in the engine."""

    def __init__(self, town):
        self._town, self._cursors = town, {}

    def _all(self):
        return (thing for thing in self._town.things.values() if thing.valid)

    def _in(self, area, types):
        return [thing for thing in self._all() if thing.area is area and _type(thing) & types]

    def _around(self, centre, types=0x7FFF):
        return sorted((thing for thing in self._in(centre.area, types) if thing is not centre), key=centre.distance)

    def _first(self, cursor, things):
        self._cursors[cursor] = iter(list(things))
        return self._next(cursor)

    def _next(self, cursor):
        return next(self._cursors[cursor], None)

    def GetModule(self):
        return self._town.module

    def StringToObject(self, text):
        return self._town.things.get(int(text, 16)) if text else None

    def GetObjectByTag(self, tag, nth):
        return _nth([thing for thing in self._all() if thing.tag == tag], nth)

    def GetNearestObject(self, types, centre, nth):
        return _nth(self._around(centre, types), nth - 1)

    def GetNearestObjectByTag(self, tag, centre, nth):
        return _nth([thing for thing in self._around(centre) if thing.tag == tag], nth - 1)

    def GetNearestCreature(self, first, first_value, centre, nth, *others):
        found = self._around(centre, constant("OBJECT_TYPE_CREATURE"))
        tests = {
            ("PLAYER_CHAR", constant("PLAYER_CHAR_IS_PC")): lambda thing: thing.is_player,
            ("REPUTATION", constant("REPUTATION_TYPE_ENEMY")): centre.hates,
            ("IS_ALIVE", 1): lambda thing: thing.health > 0,
        }
        for criterion, value in ((first, first_value), others[:2], others[2:]):
            if criterion != -1:
                found = list(filter(tests[constant_name("CREATURE_TYPE_", criterion), value], found))
        return _nth(found, nth - 1)

    def GetFirstArea(self):
        return self._first("areas", (thing for thing in self._all() if thing.kind == "AREA"))

    def GetNextArea(self):
        return self._next("areas")

    def GetFirstPC(self):
        return self._first("players", (thing for thing in self._all() if thing.is_player))

    def GetNextPC(self):
        return self._next("players")

    def GetFirstObjectInArea(self, area, types):
        return self._first(area, self._in(area, types))

    def GetNextObjectInArea(self, area, types):
        return self._next(area)

    def GetFirstObjectInShape(self, shape, metres, place, line_of_sight, types, origin):
        assert shape == constant("SHAPE_SPHERE") and not line_of_sight
        return self._first("shape", (each for each in self._in(place.area, types) if each.distance(place) <= metres))

    def GetNextObjectInShape(self, *same_arguments):
        return self._next("shape")

    def GetTimeHour(self):
        return self._town.hour

    def GetIsDawn(self):
        return self._town.hour == 6

    def GetIsDusk(self):
        return self._town.hour == 18

    def GetIsNight(self):
        return not 6 <= self._town.hour <= 18
