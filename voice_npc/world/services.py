"""The local world's HTTP side: its MSF document, its destinations, and avatars' names."""

from typing import Any

from aiohttp import web

from voice_npc.transports.rp1.discovery import LOCAL_MSF_PATH
from voice_npc.transports.rp1.geography import EARTH, EARTH_RADIUS_M, START
from voice_npc.world.accounts import BAD_USER_SESSION, TokenTable
from voice_npc.world.space import Space

PLAZA_CENTRE = START.moved(north_m=-6, east_m=-3)
LANDMARKS = {  # metres north and east of the centre, where one stands to see each
    "Fountain": (2.9, -1.2),
    "Brass Lantern": (0, 12),
    "South Gate": (-12, 3.5),
    "Heron Inn": (0, -12),
    "Observatory": (14, 0),
}
_APPEARANCE = "BAC"  # RP1's SDK throws on a row without one; this is the one in the protocol's test vectors

LOCAL_PLACES = {name: PLAZA_CENTRE.moved(*offset) for name, offset in LANDMARKS.items()}


class Services:
    def __init__(self, space: Space, tokens: TokenTable) -> None:
        self._space, self._tokens, self._sessions = space, tokens, TokenTable()
        self.routes = [
            web.get(LOCAL_MSF_PATH, self._document),
            web.get("/destinations.json", self._destinations),
            web.post("/login", self._log_in),
            web.post("/rproot/fetch", self._names),
        ]

    async def _document(self, request: web.Request) -> web.Response:
        server = f"secure={str(request.secure).lower()};server={request.host}"
        names = {
            "require": "MVRP_Fabric/Persona_Cache",
            "service": "MVRest",
            "namespace": "metaversal/rp1_persona_cache",
        }
        services = {"persona_cache": {**names, "connect": f"{server};session=RP1", "bAuth": True, "bRequired": False}}
        primary = {
            "require": "MVRP",
            "service": "MVSB",
            "namespace": "metaversal/rp1",
            "connect": f"{server};session=C2a",
        }
        return web.json_response({"primary": {**primary, "services": services}, "destinations": True})

    async def _destinations(self, request: web.Request) -> web.Response:
        entries = []
        for name, spot in LOCAL_PLACES.items():
            position = [spot.latitude, spot.longitude, EARTH_RADIUS_M]
            entries.append(
                {"name": name, "location": {"type": "terrestrial", "celestialID": EARTH, "geoPos": position}}
            )
        return web.json_response(entries)

    async def _log_in(self, request: web.Request) -> web.Response:
        if user := self._tokens.pop(await _field(request, "acToken64U_RP1"), None):
            return web.json_response({"nResult": 0, "sSessionToken": self._sessions.issue(user)})
        return web.json_response({"nResult": BAD_USER_SESSION})

    async def _names(self, request: web.Request) -> web.Response:
        if request.headers.get("Session-Token") not in self._sessions:
            return web.json_response({"nResult": BAD_USER_SESSION})
        wanted = set((await _field(request, "sRPersonaIx_List")).split(","))
        blank = {"Name_wsSurname": "", "Name_dwSequence": 0, "cAppearance": _APPEARANCE}
        rows = [
            {"twRPersonaIx": index, "Name_wsForename": each.name, **blank}
            for index, each in self._space.present.items()
            if str(index) in wanted
        ]
        return web.json_response({"nResult": 0, "aResultSet": [rows]})


async def _field(request: web.Request, name: str) -> str:
    try:
        body: Any = await request.json()
        return str(body[name])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise web.HTTPBadRequest(text=f"The body must be a JSON object with {name}.") from None
