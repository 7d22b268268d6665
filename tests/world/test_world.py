import asyncio
import contextlib

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from voice_npc import Outbound
from voice_npc.audio import silence
from voice_npc.errors import TransportError
from voice_npc.transports.rp1.avatar import Avatar
from voice_npc.transports.rp1.discovery import locate
from voice_npc.transports.rp1.geography import START
from voice_npc.transports.rp1.login import Account
from voice_npc.transports.rp1.posture import standing_state
from voice_npc.transports.rp1.wire.codecs import decode_audio
from voice_npc.transports.rp1.wire.packets import Endpoint
from voice_npc.world.server import LocalWorld
from voice_npc.world.space import Presence, Space


def mixes(north_m, east_m):
    """What a listener facing north, and the speaker itself, get while the speaker is heard."""
    space = Space()
    listener = space.present[1] = Presence(1, standing_state(START))
    speaker = space.present[2] = Presence(2, standing_state(START.moved(north_m, east_m)))
    speaker.voice.write(silence(750) + 0.8)
    space.advance()
    space.advance()
    return space.proximity_for(listener, 0), space.proximity_for(speaker, 0)


def ears(north_m, east_m):
    return decode_audio(0, mixes(north_m, east_m)[0]["abData"], 375, 2)[:, 0] / 32768


def test_the_mix_follows_distance_and_direction():
    assert ears(1.5, 0) == pytest.approx([0.05, 0.05], abs=0.003)
    assert ears(8, 0) == pytest.approx(ears(4, 0) / 2, rel=0.02)
    left, right = ears(0, 2)
    assert right > 3 * left > 0
    assert ears(0, -2) == pytest.approx([right, left], rel=0.02)


def test_nobody_hears_their_own_voice_or_one_out_of_range():
    heard, own = mixes(1, 0)
    assert heard["open"] == [2] and own["open"] == [1] and "abData" not in own
    far = mixes(25, 0)[0]
    assert far["update"] == [] and "abData" not in far


def test_an_avatar_that_entered_at_no_real_position_is_near_nobody():
    space, nowhere = Space(), standing_state(START)
    nowhere["pPosition_Head"]["pRelative"]["vPosition"]["dX"] = float("nan")
    space.present = {1: Presence(1, standing_state(START)), 2: Presence(2, nowhere)}
    assert [space.proximity_for(each, 0)["update"] for each in space.present.values()] == [[], []]


@contextlib.asynccontextmanager
async def standing(url, email):
    avatar = Avatar(url, Account(email, "anything"))
    await avatar.open()
    try:
        yield avatar
    finally:
        await avatar.close()


async def hears(listener, speaker):
    for _ in range(640):
        speaker.write(Outbound(silence() + 0.5, "speaking"))
        if listener.read().audio.any():
            return True
        await asyncio.sleep(1 / 64)
    return False


async def test_two_logins_meet_through_the_msf_document():
    async with LocalWorld() as world:
        url = (await locate(world.msf_url)).url
        async with standing(url, "a@example.com") as first, standing(url, "b@example.com") as second:
            assert await hears(first, second)
            assert first.read().scene.speaker.certain
            with pytest.raises(TransportError, match="already in the world"):
                await Avatar(url, Account("A@example.com", "x")).open()
        assert not world.space.present


async def test_a_bad_client_is_dropped_and_troubles_nobody():
    async with LocalWorld() as world, standing(world.url, "a") as first, standing(world.url, "b") as second:
        async with connect(world.url, proxy=None) as socket:
            endpoint = Endpoint()
            await socket.send(endpoint.send("UPDATE", {})[:-1])
            await socket.send(endpoint.send("RPERSONA_ENTER", {}))
            assert endpoint.receive(await socket.recv()).result == 65536 - 18
            await socket.send(b"junk")
            with pytest.raises(ConnectionClosedError, match="shorter than a header"):
                await socket.recv()
        assert await hears(first, second)


async def test_a_foreign_page_is_refused_and_a_taken_port_is_explained():
    async with LocalWorld() as world:
        with pytest.raises(InvalidStatus, match="403"):
            await connect(world.url, origin="https://elsewhere.invalid", proxy=None)
        with pytest.raises(TransportError, match=f"port {world.port}.*--port"):
            await LocalWorld(world.port).__aenter__()
