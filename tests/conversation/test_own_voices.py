"""An NPC's voice never becomes a visitor's words, whatever happens to the ticks that carry it."""

import asyncio
import random
import zlib

import numpy as np
import pytest

from tests.support.plaza import until
from tests.support.stand_ins import ScriptedModel, StandIn
from tests.support.virtual_time import stall
from voice_npc.audio import SAMPLE_RATE_HZ, SLICE_SAMPLES, peak
from voice_npc.providers.protocols import Clip
from voice_npc.transports.rp1.geography import START
from voice_npc.world.session import ServerSession
from voice_npc.world.space import Space

LEFT, RIGHT, FRONT = START.moved(east_m=-1.5), START.moved(east_m=1.5), START.moved(north_m=2)
STORY = "Cats sat and dogs ran far. " * 2


def babble(seconds, seed):
    """Like speech, and unlike a beep, it has no two slices alike."""
    rng, count = np.random.default_rng(seed), round(seconds * SAMPLE_RATE_HZ)

    def drifting(low, high, per_s):
        knots = rng.uniform(low, high, round(seconds * per_s) + 2)
        return np.interp(np.linspace(0, len(knots) - 1, count), np.arange(len(knots)), knots)

    phase = 2 * np.pi * drifting(90, 220, 5).cumsum() / SAMPLE_RATE_HZ
    voiced = sum(drifting(0, 1, 10) / harmonic * np.sin(harmonic * phase) for harmonic in range(1, 16))
    return (0.4 * drifting(-0.2, 1, 8).clip(0.005) * (voiced + rng.normal(0, 0.02, count))).astype(np.float32)


class Babbler(StandIn):
    count = 0

    async def speak(self, text, voice):
        self.count += 1
        yield Clip(babble(0.3 * len(text.split()), [zlib.crc32(text.encode()), self.count]), SAMPLE_RATE_HZ)


def loudest_passed(npcs, monkeypatch):
    """The peak of each slice that gets through to an NPC's detector."""
    peaks = [0.0]
    for npc in npcs:
        sound = npc.controller.body.avatar.surroundings.sound
        monkeypatch.setattr(sound, "write", lambda piece, write=sound.write: peaks.append(peak(piece)) or write(piece))
    return peaks


async def stall_everything(plaza, rng, monkeypatch):
    while True:
        await asyncio.sleep(rng.uniform(0.02, 0.5))
        stall(rng.choice([0.03, 0.08, 0.2, 0.6, 1.3, 2.5]))


async def hold_back(owner, name, rng, monkeypatch, is_held):
    """One side stalls alone: what it should have handled waits, and then comes in a burst."""
    method, held = getattr(owner, name), []
    while True:
        await asyncio.sleep(rng.uniform(0.05, 0.8))
        monkeypatch.setattr(owner, name, lambda *given: held.append(given) if is_held(*given) else method(*given))
        await asyncio.sleep(rng.choice([0.03, 0.1, 0.4, 1.2, 2.5]))
        monkeypatch.setattr(owner, name, method)
        while held:
            method(*held.pop(0))


async def stall_clients(plaza, rng, monkeypatch):
    links = [npc.controller.body.avatar._reconnector.connection.link for npc in plaza.npcs]
    await asyncio.gather(
        *(hold_back(link, "_notify", rng, monkeypatch, lambda packet: True) for link in links),
        *(hold_back(link, "post", rng, monkeypatch, lambda message, fields: True) for link in links),
    )


async def garble_world(plaza, rng, monkeypatch):
    """Ticks are left out, sent twice, or mixed from two slices of each voice."""
    news, advance = ServerSession.news, Space.advance

    def uneven(space, tick):
        for presence in space.present.values():
            if rng.random() < 0.1 and len(ring := presence.voice.ring) >= 2 * SLICE_SAMPLES:
                first, second, rest = ring.read(SLICE_SAMPLES), ring.read(SLICE_SAMPLES), ring.read(len(ring))
                ring.write(np.concatenate([first + second, rest]))
        if rng.random() < 0.85:  # otherwise the last mix goes out again
            for _ in range(rng.choice([1] * 9 + [2])):
                advance(space, tick)

    monkeypatch.setattr(Space, "advance", uneven)
    monkeypatch.setattr(ServerSession, "news", lambda guest, tick: news(guest, tick) if rng.random() < 0.9 else [])


async def stall_world(plaza, rng, monkeypatch):
    advance = Space.advance
    while True:
        await asyncio.sleep(rng.uniform(0.05, 0.8))
        monkeypatch.setattr(Space, "advance", lambda space, tick: space.sounds.clear())
        await asyncio.sleep(rng.choice([0.03, 0.1, 0.4, 1.2]))
        monkeypatch.setattr(Space, "advance", advance)


def return_own_voices(monkeypatch):
    lay_out = Space._lay_out

    def with_echo(space):
        lay_out(space)
        for row in range(len(space.present)):
            space._gains[row, row] = 0.06

    monkeypatch.setattr(Space, "_lay_out", with_echo)


def list_nobody(monkeypatch):
    monkeypatch.setattr(Space, "near", lambda space, listener: [])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("trouble", [stall_everything, stall_clients, stall_world, garble_world])
def test_a_silent_visitor_is_given_no_words(in_plaza, monkeypatch, trouble, seed):
    if seed % 2:
        return_own_voices(monkeypatch)

    @in_plaza
    async def _(plaza):
        npcs = [await plaza.npc(name, spot, tts=Babbler()) for name, spot in (("Ada", LEFT), ("Wren", RIGHT))]
        await plaza.person("Brin", FRONT, facing=LEFT)
        passed = loudest_passed(npcs, monkeypatch)
        plaza.start(trouble(plaza, random.Random(seed), monkeypatch))
        for npc in npcs:
            await npc.say(f"{npc.name}. {STORY}")
        await asyncio.sleep(4)
        assert max(passed) < 1e-3
        assert not plaza.of_type("heard") and not any(each.interrupted for each in plaza.of_type("said"))


@pytest.mark.parametrize("trouble", [stall_clients, garble_world])
def test_nor_is_a_visitor_whose_open_microphone_hisses(in_plaza, monkeypatch, trouble):
    @in_plaza
    async def _(plaza):
        npcs = [await plaza.npc(name, spot, tts=Babbler()) for name, spot in (("Ada", LEFT), ("Wren", RIGHT))]
        brin = await plaza.person("Brin", FRONT, facing=LEFT)
        plaza.start(brin.say(np.random.default_rng(0).normal(0, 0.002, 20 * SAMPLE_RATE_HZ).astype(np.float32)))
        plaza.start(trouble(plaza, random.Random(0), monkeypatch))
        passed = loudest_passed(npcs, monkeypatch)
        await npcs[0].say(STORY)
        await asyncio.sleep(4)
        assert max(passed) < 3e-3 and not plaza.of_type("heard")


@pytest.mark.parametrize("trouble", [stall_world, garble_world])
def test_a_real_visitor_still_interrupts(in_plaza, monkeypatch, trouble):
    @in_plaza
    async def _(plaza):
        ada = await plaza.npc("Ada", LEFT, tts=Babbler(), llm=ScriptedModel(STORY * 2))
        await plaza.npc("Wren", RIGHT, tts=Babbler())
        brin = await plaza.person("Brin", FRONT, facing=LEFT)
        await brin.say(plaza.language.speech("tell me more?"))
        await until(lambda: ada.status.state == "speaking")
        plaza.start(trouble(plaza, random.Random(1), monkeypatch))
        await asyncio.sleep(1)
        await brin.say(plaza.language.speech("stop that?", word_s=0.8))
        await until(lambda: plaza.of_type("said"))
        assert plaza.of_type("said")[0].interrupted


def test_a_backlog_of_sound_keeps_its_speaker(in_plaza, monkeypatch):
    @in_plaza
    async def _(plaza):
        ada = await plaza.npc("Ada")
        brin = await plaza.person("Brin", LEFT.moved(2), facing=START)
        cass = await plaza.person("Cass", RIGHT.moved(2), facing=START)
        link, held = ada.controller.body.avatar._reconnector.connection.link, []
        notify, link._notify = link._notify, held.append
        await cass.say(plaza.language.speech("any rope or oil?"))
        await brin.say(plaza.language.speech("hm", word_s=0.3))
        await asyncio.sleep(0.1)
        link._notify = notify
        for packet in held:
            notify(packet)
        await until(lambda: plaza.of_type("heard"))
        assert plaza.of_type("heard")[0].speaker == "Cass"


def test_a_voice_that_the_world_does_not_list_is_answered_and_reported_once(in_plaza, monkeypatch):
    list_nobody(monkeypatch)
    return_own_voices(monkeypatch)

    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada", tts=Babbler())
        brin = await plaza.person("Brin", FRONT, facing=START)
        await asyncio.sleep(4)
        for line in ("any rope?", "how much?"):
            assert await plaza.turn(brin, line, idle_s=3) == ["Ada"]
        heard = [(each.text, each.speaker_id, each.certain) for each in plaza.of_type("heard")]
        assert heard == [("any rope?", None, False), ("how much?", None, False)]
        (notice,) = plaza.of_type("error")
        assert "lists no avatar" in notice.message


@pytest.mark.parametrize("stands", [FRONT, LEFT.moved(1)])
def test_without_lists_one_npc_answers_and_none_answers_another(in_plaza, monkeypatch, stands):
    list_nobody(monkeypatch)

    @in_plaza
    async def _(plaza):
        for name, spot in (("Ada", LEFT), ("Wren", RIGHT)):
            await plaza.npc(name, spot, tts=Babbler())
        brin = await plaza.person("Brin", stands)
        assert len(await plaza.turn(brin, "any rope?", idle_s=2)) == 1
        assert await plaza.turn(brin, "Wren, is it far?", idle_s=2) == ["Wren"]
        assert await plaza.turn(brin, "how far?", idle_s=2) == ["Wren"]
        assert {each.text for each in plaza.of_type("heard")} == {"any rope?", "Wren, is it far?", "how far?"}


@pytest.mark.parametrize("left_out", [None, "Bot"])
def test_where_lists_work_far_talk_stays_background(in_plaza, monkeypatch, left_out):
    near = Space.near
    monkeypatch.setattr(Space, "near", lambda space, to: [each for each in near(space, to) if each.name != left_out])

    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada")
        await plaza.npc("Wren", LEFT)
        bot = await plaza.person("Bot", START.moved(0, 12))
        assert await plaza.turn(bot, "Ada, buy more things?") == []
        assert not plaza.of_type("heard") and not plaza.of_type("error")
