"""The client against servers that replay what RP1's SDK accepted, or that misbehave."""

import asyncio
import contextlib
import json

import numpy as np
import pytest
from websockets.asyncio.server import serve

from tests.support.data import SHARED
from voice_npc import Outbound
from voice_npc.audio import silence
from voice_npc.errors import InputError, TransportError
from voice_npc.transports.rp1.avatar import Avatar
from voice_npc.transports.rp1.discovery import locate
from voice_npc.transports.rp1.geography import Spot, rotate, upright
from voice_npc.transports.rp1.login import Account
from voice_npc.transports.rp1.places import find_spot
from voice_npc.transports.rp1.posture import standing_state
from voice_npc.transports.rp1.wire.codecs import DELTA, encode_audio
from voice_npc.transports.rp1.wire.packets import Endpoint, Packet, Reply, encode
from voice_npc.world.session import ServerSession
from voice_npc.world.space import Space

ACCOUNT = Account("ada@example.com", "hunter2-secret")
SERVER_TICK = 5000


class Server:
    """Answers like the local world, except where `answers` has a function for the message."""

    def __init__(self, **answers):
        self.answers, self.received = answers, []

    async def handle(self, socket):
        self.socket, guest = socket, ServerSession(Space())
        async for data in socket:
            self.received.append(packet := Endpoint(server=True).receive(data))
            special = self.answers.get(packet.message)
            for answer in special(packet) if special else guest.receive(data, SERVER_TICK):
                await socket.send(answer)

    @contextlib.asynccontextmanager
    async def avatar(self, account=ACCOUNT):
        async with serve(self.handle, "127.0.0.1", 0) as server:
            avatar = Avatar(f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}/WS", account)
            try:
                yield avatar
            finally:
                await avatar.close()

    @property
    def messages(self):
        return [packet.message for packet in self.received]


async def first(avatar, wanted):
    async with asyncio.timeout(10):
        while not wanted(inbound := avatar.read()):
            await asyncio.sleep(0.005)
    return inbound


@pytest.mark.shared
async def test_the_member_login_is_byte_for_byte_the_sdks():
    transcript = json.loads((SHARED / "rp1" / "vectors.json").read_bytes())["transcripts"]["member"]
    logins = [case for case in transcript if case["message"] == "LOGIN"]
    replies = iter(bytes.fromhex(case["hex"]) for case in logins[1::2])
    recover = next(bytes.fromhex(case["hex"]) for case in transcript if case["message"] == "RECOVER")
    subscribed = {"aSBA_Subscribe_Ex_Out": [{}]}
    server = Server(
        LOGIN=lambda packet: [next(replies)],
        SUBSCRIBE=lambda packet: [recover, encode(Reply("SUBSCRIBE", packet.number, subscribed))],
        RPERSONA_ENTER=lambda packet: [encode(Reply(packet.message, packet.number, {}))],
    )
    async with server.avatar(Account(logins[0]["fields"]["sContact"], logins[0]["fields"]["sPassword"])) as avatar:
        await avatar.open()
    assert encode(server.received[0]).hex() == transcript[0]["hex"]
    for sent, case in zip(server.received[1:4], logins[::2], strict=True):
        assert sent.fields == case["fields"]
    assert server.received[6].fields["twRPersonaIx"] == 79145


async def test_updates_carry_server_ticks_and_leaving_logs_out():
    server = Server()
    async with server.avatar() as avatar:
        await avatar.open()
        for audio in (None, silence() + 0.5, silence() + 0.5):
            avatar.write(Outbound(audio, "speaking"))
    updates = [packet.fields for packet in server.received if packet.message == "UPDATE"]
    assert [(each["wSamples"], each["wCodec"], each["wSize"]) for each in updates] == [(0, 0, 0), *[(375, 0, 750)] * 2]
    assert np.diff([each["tmStamp"] for each in updates]).tolist() == [1, 1]
    assert SERVER_TICK <= updates[0]["tmStamp"] < SERVER_TICK + 640
    assert server.messages[-2:] == ["RPERSONA_LEAVE", "LOGOUT"]
    assert [packet.number for packet in server.received] == list(range(len(server.received)))


async def test_a_stereo_mix_is_averaged_and_the_nearest_avatar_is_the_speaker():
    server, here = Server(), find_spot(None)
    near = [{"twRPersonaIx": metres, "pState": standing_state(here.moved(metres))} for metres in (7, 2)]
    audio = encode_audio(DELTA, np.array([[3000] * 375, [1000] * 375], np.int16))
    mix = {"tmBase": 1, "update": near, "wCodec": DELTA, "wSamples": 375, "bChannels": 2, "abData": audio}
    async with server.avatar() as avatar:
        await avatar.open()
        await server.socket.send(encode(Packet("PROXIMITY", 0, mix)))
        inbound = await first(avatar, lambda inbound: inbound.audio.any())
        assert np.allclose(inbound.audio, 2000 / 32768)
        assert (inbound.scene.speaker.id, inbound.scene.speaker.certain) == ("rp1:local/2", False)
        await server.socket.send(encode(Packet("PROXIMITY", 0, {"tmBase": 2, "close": [2]})))
        assert (await first(avatar, lambda inbound: inbound.scene.speaker.certain)).scene.speaker.id == "rp1:local/7"


@pytest.mark.parametrize(("fields", "result"), [({}, 2564), ({"twSecureDoorTypeIx": 7, "dwResult": 2564}, 0)])
async def test_a_refused_login_says_so_without_the_password(fields, result):
    server = Server(LOGIN=lambda packet: [encode(Reply("LOGIN", packet.number, fields, result))])
    async with server.avatar() as avatar:
        with pytest.raises(TransportError, match=r"refused the login of ada@example.com \(code 2564\)") as raised:
            await avatar.open()
    assert ACCOUNT.password not in str(raised.value) + repr(ACCOUNT)


async def test_a_refused_entry_still_logs_out():
    server = Server(RPERSONA_ENTER=lambda packet: [encode(Reply(packet.message, packet.number, {}, 2**32 - 37))])
    async with server.avatar() as avatar:
        with pytest.raises(TransportError, match="no rights"):
            await avatar.open()
        assert server.messages[-1] == "LOGOUT"


async def test_being_cancelled_while_entering_leaves_and_logs_out():
    server = Server(RPERSONA_ENTER=lambda packet: (opening.cancel(), [])[1])
    async with server.avatar() as avatar:
        opening = asyncio.create_task(avatar.open())
        await asyncio.wait([opening])
        assert server.messages[-2:] == ["RPERSONA_LEAVE", "LOGOUT"]


async def test_malformed_notifications_get_one_message_and_a_broken_packet_makes_it_reconnect():
    server, truncated = Server(), encode(Packet("PROXIMITY", 0, {"tmBase": 1}))[:-3]
    async with server.avatar() as avatar:
        await avatar.open()
        await server.socket.send(truncated)
        assert "malformed PROXIMITY" in (await first(avatar, lambda inbound: inbound.problems)).problems[0]
        for packet in (truncated, truncated, b"short"):
            await server.socket.send(packet)
        (problem,) = (await first(avatar, lambda inbound: inbound.problems)).problems
        assert "5 bytes, shorter than a header" in problem
        await first(avatar, lambda inbound: inbound.connected and server.messages.count("RPERSONA_ENTER") == 2)


@pytest.mark.parametrize(
    ("world", "url"),
    [
        ("ws://localhost:9", "ws://localhost:9/WS"),
        ("ws://[::1]:9/WS", "ws://[::1]:9/WS"),
        ("secure=true;server=world.invalid", "wss://world.invalid:443/WS"),
    ],
)
async def test_addresses(world, url):
    assert (await locate(world)).url == url


@pytest.mark.parametrize("world", ["ws://world.invalid", "server=world.invalid:80", "ws://127.0.0.1.invalid/WS"])
async def test_no_password_goes_in_the_clear_off_this_machine(world):
    with pytest.raises(InputError, match="plain ws://"):
        await locate(world)


def test_an_article_counts_only_where_it_tells_two_places_apart():
    places = {"The Well": Spot(1, 1), "Well": Spot(2, 2), "The Mill": Spot(3, 3)}
    assert [find_spot(name, places).latitude for name in ("the  well", "WELL", "mill")] == [1, 2, 3]


def test_places():
    assert find_spot(" lounge ").latitude == pytest.approx(1.99, abs=0.01)
    assert find_spot("-33.5, 151,90") == Spot(-33.5, 151, 90)
    for bad, hint in (("Longe", "Did you mean 'Lounge'"), ("91,0", "latitude within"), ("nan,0", "latitude within")):
        with pytest.raises(InputError, match=hint):
            find_spot(bad)


def test_an_avatar_stands_upright_and_faces_its_heading():
    assert upright(Spot(0, 0)) == pytest.approx((0.5**0.5, 0, 0, 0.5**0.5))
    spot = Spot(-40, 90, heading=90)
    head = np.array(list(standing_state(spot)["pPosition_Head"]["pRelative"]["vPosition"].values()))
    assert rotate(upright(spot), (0, 1, 0)) == pytest.approx(head / np.linalg.norm(head))
    assert rotate(upright(spot), (0, 0, -1)) == pytest.approx((0, 0, -1))
