"""Places by name: those read off RP1's client, a world's own list of destinations, and the operator's saved spots."""

import contextlib
import difflib
import math
from collections.abc import Mapping
from typing import Any

from voice_npc.errors import InputError
from voice_npc.transports.rp1.geography import EARTH, EARTH_RADIUS_M, START, Spot

MAX_DESTINATIONS = 1000
MAX_NAME_CHARACTERS = 60
_RADIANS_BELOW = 0.1
_MAX_GROUND_M = 10_000

_BY_OBJECT = {
    1000223183: ("RP1 Start", START),
    1000223157: ("Bar P1", Spot(1.000176138544, 0.997486907630)),
    1000223173: ("Lounge", Spot(1.989984342557, 1.994974558479)),
    1000223174: ("AWE Booth", Spot(1.98, 2.0)),
    1000223175: ("LA ACM SIGGRAPH VR Campus", Spot(2.000034157782, 2.009969685202)),
    1000223184: ("Workshop Alpha", Spot(1.999968523743, 2.005031073628)),
    1000223193: ("Playground beta", Spot(2.0, 2.015)),
    1000223194: ("Virtual Worlds Museum Hub", Spot(2.009966805469, 2.010016174462, ground_m=0.75)),
    1000223197: ("Summer Jamz", Spot(1.999986464498, 1.999999174473)),
    1000223198: ("Sawhorse", Spot(1.980018958562, 2.020032058807)),
    1000223200: ("NCXR Meetup", Spot(1.964038593132, 2.027023508323)),
    1000223201: ("Tap 4 Tech", Spot(3.000013025990, 1.000020943142)),
}
PLACES = dict(_BY_OBJECT.values())


def _folded(name: str) -> str:
    return " ".join(name.casefold().split()).removeprefix("the ")


def name_among(name: str, places: Mapping[str, Spot]) -> str | None:
    """An article may be left out or added, unless it is all that tells two places apart."""
    alike = [each for each in places if _folded(each) == _folded(name)]
    same = [each for each in alike if each.casefold().split() == name.casefold().split()]
    return next(reversed(same or alike), None)


def find_spot(at: "str | Spot | None", more: Mapping[str, Spot] | None = None) -> Spot:
    """A place's name, or `LAT,LON[,HEADING]`."""
    if not isinstance(at, str):
        return at or START
    places = {**PLACES, **(more or {})}
    if name := name_among(at, places):
        return places[name]
    try:
        numbers = [float(part) for part in at.split(",")]
    except ValueError:
        names = {_folded(name): name for name in places}
        close = difflib.get_close_matches(_folded(at), names, 1)
        hint = f"Did you mean {names[close[0]]!r}?" if close else f"Give LAT,LON or one of: {', '.join(places)}."
        raise InputError(f"Unknown place {at!r}. {hint}") from None
    if not (len(numbers) in (2, 3) and abs(numbers[0]) <= 90 and abs(numbers[1]) <= 180 and math.isfinite(numbers[-1])):
        raise InputError(f"{at!r} is not LAT,LON[,HEADING] with latitude within ±90 and longitude within ±180.")
    return Spot(*numbers)


def check_name(name: str) -> str:
    name = " ".join(name.split())
    if not (any(map(str.isalpha, name)) and name.isprintable() and len(name) <= MAX_NAME_CHARACTERS):
        raise InputError(f"A place's name needs a letter, and has at most {MAX_NAME_CHARACTERS} characters.")
    return name


def destinations_in(document: Any) -> dict[str, Spot]:
    """Entries that give no coordinates on Earth, and are not known by their object, are left out."""
    places = {}
    for entry in document[:MAX_DESTINATIONS] if isinstance(document, list) else ():
        with contextlib.suppress(InputError, LookupError, TypeError, ValueError, AttributeError, OverflowError):
            places[check_name(entry["name"])] = _spot_at(entry["location"])
    return places


def _spot_at(location: dict[str, Any]) -> Spot:
    if location["type"] == "object":
        return _BY_OBJECT[int(location["objectID"])][1]
    latitude, longitude, radius_m = map(float, location["geoPos"])
    if int(location["celestialID"]) != EARTH or not abs(radius_m - EARTH_RADIUS_M) < _MAX_GROUND_M:
        raise ValueError("not on Earth")
    # The unit is in doubt. Every known place is 1 to 4 degrees from (0, 0), which in radians is under 0.1.
    if max(abs(latitude), abs(longitude)) < _RADIANS_BELOW:
        latitude, longitude = math.degrees(latitude), math.degrees(longitude)
    spot = find_spot(f"{latitude},{longitude}")
    return Spot(spot.latitude, spot.longitude, ground_m=radius_m - EARTH_RADIUS_M)
