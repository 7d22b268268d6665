"""Whatever comes from outside either parses or gives its typed error. Inputs are near misses of good ones."""

import asyncio
import contextlib
import json
import random

from voice_npc.dialogue.repair import speech_in
from voice_npc.errors import InputError
from voice_npc.transports.nwn.messages import Creature, Player, Request, read_request
from voice_npc.transports.rp1.geography import START
from voice_npc.transports.rp1.posture import standing_state
from voice_npc.transports.rp1.surroundings import Surroundings
from voice_npc.transports.rp1.wire import MalformedPacket
from voice_npc.transports.rp1.wire.packets import Endpoint, Packet, encode

VALUES = (
    None,
    True,
    -1,
    1e308,
    10**30,
    "",
    "chat",
    "\ud800",
    "<c\0\0\0>",
    "x" * 5000,
    [],
    [[]],
    [None, 1],
    {},
    {"id": []},
)
SCRAPS = (*'{}[]":,\\`\n ', '"speech"', '"action"', "\\u", "\\ud83d", "```json", "</think>", "1e999", "null", "Aye.")


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 6)):
        data[chance.randrange(12, min(len(data), 260))] = chance.choice((0, 0x7F, 0xFF, chance.randrange(256)))
    return bytes(data)


def test_damaged_news_of_the_surroundings():
    near = [{"twRPersonaIx": metres, "pState": standing_state(START.moved(metres))} for metres in (2, 9)]
    audio = {"wSamples": 375, "bChannels": 2, "abData": random.Random(0).randbytes(1500)}
    good, chance, taken = encode(Packet("PROXIMITY", 0, {"tmBase": 1, "update": near, **audio})), random.Random(1), 0
    surroundings = Surroundings("world", START, lambda index: None, gated=True)
    for tick in range(1500):
        with contextlib.suppress(MalformedPacket):
            surroundings.clear()
            surroundings.take(Endpoint().receive(damaged(good, chance)).fields, tick)
            assert all(0 <= share <= 1 for _, share in surroundings.crowd().shares)
            taken += 1
    assert 0 < taken < 1500


def test_game_messages_with_any_value_in_any_place():
    chance, taken = random.Random(2), 0
    for _ in range(1500):
        message = {"id": "1", "kind": "chat", "message": "Ale?", "npc": (npc := {"id": "el"}), "player": (player := {})}
        for table, model in chance.sample([(message, Request), (npc, Creature), (player, Player)], 2):
            table[chance.choice(list(model.model_fields))] = chance.choice(VALUES)
        with contextlib.suppress(InputError):
            assert "\0" not in read_request(json.dumps(message).encode()).message
            taken += 1
    assert 0 < taken < 1500


def test_any_model_output_gives_text():
    async def pieces(scraps):
        for scrap in scraps:
            yield scrap

    async def read_all(chance):
        for _ in range(1500):
            scraps = chance.choices(SCRAPS, k=chance.randint(1, 14))
            assert all([isinstance(piece, str) async for piece in speech_in(pieces(scraps), {})])

    asyncio.run(read_all(random.Random(3)))
