import aiohttp

from voice_npc.transports.rp1.geography import START
from voice_npc.transports.rp1.posture import standing_state
from voice_npc.world.accounts import User
from voice_npc.world.server import LocalWorld
from voice_npc.world.space import Presence


async def test_a_name_row_has_every_field_that_rp1s_sdk_reads():
    async with LocalWorld() as world, aiohttp.ClientSession(f"http://127.0.0.1:{world.port}") as http:
        world.space.present[7] = Presence(7, standing_state(START), "Brin")
        token = world._accounts.for_services.issue(User(1, is_guest=True))
        session = (await (await http.post("/login", json={"acToken64U_RP1": token})).json())["sSessionToken"]
        answer = await http.post("/rproot/fetch", json={"sRPersonaIx_List": "7"}, headers={"Session-Token": session})
        name = {"Name_wsForename": "Brin", "Name_wsSurname": "", "Name_dwSequence": 0}
        assert (await answer.json())["aResultSet"] == [[{"twRPersonaIx": 7, **name, "cAppearance": "BAC"}]]
