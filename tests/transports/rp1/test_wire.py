import contextlib
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.data import SHARED
from voice_npc.transports.rp1.discovery import parse_connect_string, socket_url
from voice_npc.transports.rp1.geography import position_at
from voice_npc.transports.rp1.wire import BrokenConversation, MalformedPacket, poses
from voice_npc.transports.rp1.wire.clock import ServerClock, tick_at
from voice_npc.transports.rp1.wire.codecs import DELTA, decode_audio, encode_audio
from voice_npc.transports.rp1.wire.messages import NOTIFICATIONS, REQUESTS
from voice_npc.transports.rp1.wire.objects import ObjectStore
from voice_npc.transports.rp1.wire.packets import Endpoint, Packet, Reply, encode

BINARY = ("abData", "abCustom", "bHand_Left", "bHand_Right", "bFace", "xor", "addendum")


def vectors():
    return json.loads((SHARED / "rp1" / "vectors.json").read_bytes())


def cases(kind):
    everything = vectors()["vectors"] + [case for each in vectors()["transcripts"].values() for case in each]
    found = [case for case in everything if case["kind"] == kind]
    assert found
    return found


def native(value, key=None):
    if isinstance(value, dict):
        return {name: native(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [native(item) for item in value]
    if key in BINARY and isinstance(value, str):
        return bytes.fromhex(value)
    # One object for every NaN, so that containers holding it compare equal.
    return math.nan if value == "NaN" or value != value else value


def decoded(case):
    endpoint = Endpoint(server=case["direction"] == "c2s")
    endpoint.pending[case["header"]["packet"]] = case["message"]
    return endpoint.receive(bytes.fromhex(case["hex"]))


@pytest.mark.shared
def test_packets_in_both_directions():
    for case in cases("packet"):
        header, fields = case["header"], native(case["fields"])
        if "result" in header:
            packet = Reply(case["message"], header["packet"], fields, header["result"])
        else:
            packet = Packet(case["message"], header["packet"], fields)
        assert encode(packet).hex() == case["hex"], case["name"]
        read = decoded(case)
        assert (type(read), read.message, read.number) == (type(packet), packet.message, packet.number)
        got = {key: native(value) for key, value in read.fields.items()}
        assert got == fields, case["name"]


@pytest.mark.shared
def test_audio_alone_and_inside_packets():
    with_audio = [case for case in cases("packet") if "pcm_in" in case or "pcm_out" in case]
    for case in cases("audio") + with_audio:
        fields = case["fields"]
        data = bytes.fromhex(fields.get("abData", case["hex"]))
        pcm = decode_audio(fields["wCodec"], data, fields["wSamples"], fields.get("bChannels", 1))
        assert pcm.tolist() == case.get("pcm_out", case.get("pcm_in")), case["name"]
        if "pcm_in" in case:
            assert encode_audio(fields["wCodec"], np.array(case["pcm_in"], np.int16)) == data, case["name"]


@pytest.mark.shared
def test_faulty_packets_close_or_are_ignored():
    for case in cases("faulty"):
        endpoint, outcome = Endpoint(), "accepted"
        if pending := case["fields"]["pending"]:
            endpoint.pending[pending["packet"]] = pending["message"]
        try:
            outcome = "ignore" if endpoint.receive(bytes.fromhex(case["hex"])) is None else outcome
        except MalformedPacket as error:
            outcome = "close" if isinstance(error, BrokenConversation) else "ignore"
        assert outcome == case["fields"]["outcome"], case["name"]


@pytest.mark.shared
def test_snapshots_and_patches_give_the_listed_records():
    checked = 0
    for transcript in vectors()["transcripts"].values():
        store = ObjectStore()
        for case in transcript:
            if case["message"] in ("RECOVER", "REFRESH"):
                getattr(store, case["message"].lower())(decoded(case).fields)
            for after in case.get("after", ()):
                assert store.record(after["wClass"], after["twObjectIx"]) == after["record"], case["name"]
                checked += 1
    assert checked


@pytest.mark.shared
@pytest.mark.parametrize(
    ("kind", "pack", "unpack"),
    [("quat", poses.pack_rotation, poses.unpack_rotation), ("vect", poses.pack_offset, poses.unpack_offset)],
)
def test_packed_poses(kind, pack, unpack):
    for fields in (case["fields"] for case in cases(kind)):
        assert pack(fields["input"]) == fields["dwV"]
        assert unpack(fields["dwV"]) == pytest.approx(fields["decoded"], abs=1e-12)


@pytest.mark.shared
def test_positions_times_and_addresses():
    for fields in (case["fields"] for case in cases("position")):
        position, expected = position_at(fields["lat_deg"], fields["lon_deg"], fields["radius_m"]), fields["position"]
        assert position["pParent"] == expected["pParent"]
        assert position["pRelative"]["vPosition"] == pytest.approx(expected["pRelative"]["vPosition"], abs=1e-6)
    for fields in (case["fields"] for case in cases("time")):
        assert tick_at(fields["unix_ms"]) == fields["tick"]
    for fields in (case["fields"] for case in cases("connect_string")):
        assert (parse_connect_string(fields["input"]), socket_url(fields["pairs"])) == (fields["pairs"], fields["url"])
    for fields in (case["fields"] for case in cases("msf")):
        assert socket_url(parse_connect_string(fields["document"]["primary"]["connect"])) == fields["url"]


@given(st.lists(st.integers(-16000, 16000), min_size=1, max_size=375))
def test_the_delta_codec_stays_within_one_step(samples):
    stereo = np.array([samples, samples[::-1]], np.int16)
    restored = decode_audio(DELTA, encode_audio(DELTA, stereo), len(samples), 2)
    assert np.abs(restored.astype(int) - stereo).max() < 16


@given(st.sampled_from(list((REQUESTS | NOTIFICATIONS).items())), st.binary(max_size=200), st.booleans())
def test_any_bytes_parse_or_give_the_typed_error(message, body, with_marker):
    body = b"~~NO COMPRESS~~\0" * with_marker + body
    header = bytes(8) + message[1].action.to_bytes(4, "little") + len(body).to_bytes(4, "little")
    with contextlib.suppress(MalformedPacket):
        assert Endpoint(server=message[0] in REQUESTS).receive(header + body).message == message[0]


def test_a_hand_too_far_out_does_not_spoil_its_neighbours():
    assert poses.unpack_offset(poses.pack_offset((9, 0.5, -9))) == (1.2775, 0.5, -1.28)


@pytest.mark.parametrize("server_tick", [1000, 10**13])
def test_stamps_are_the_servers_ticks_and_consecutive(server_tick):
    clock = ServerClock(0.0, 1_800_000_000_000)
    clock.stamp(0.0, speaking=False)
    clock.observe(server_tick, 0.0)
    stamps = [clock.stamp(index / 64 + 0.02 * (index % 3), speaking=True) for index in range(50)]
    assert stamps == list(range(server_tick, server_tick + 50))
    assert clock.stamp(10.0, speaking=True) == server_tick + 640
