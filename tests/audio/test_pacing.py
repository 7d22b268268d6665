import asyncio

import numpy as np
import pytest

from tests.support.data import quiet
from tests.support.virtual_time import run_virtual, stall
from voice_npc.audio import peak
from voice_npc.audio.pacer import MAX_CATCH_UP_TICKS, ticks
from voice_npc.audio.playout import Playout


async def tick_times(count, work_s):
    times = []
    async for tick in ticks():
        if tick.index == count:
            return times
        times.append((asyncio.get_running_loop().time(), tick.missed))
        stall(work_s(tick.index))


def test_a_minute_is_3840_ticks_however_long_each_takes():
    times = run_virtual(tick_times(3841, lambda index: 0.001 * (index % 13)))
    assert [time for time, _ in times] == pytest.approx([index / 64 for index in range(3841)], abs=1e-6)


def test_catching_up_after_a_stall_is_bounded_and_leaves_no_drift():
    times = run_virtual(tick_times(200, lambda index: 1.0 if index == 10 else 0))
    burst = [time for time, missed in times if not missed and time == pytest.approx(10 / 64 + 1)]
    assert 1 < len(burst) <= MAX_CATCH_UP_TICKS + 1
    assert times[-1] == (pytest.approx(199 / 64), False)


def loud(seconds):
    return quiet(seconds) + 0.5


def playing(*phrases):
    playout = Playout()
    for text, audio in phrases:
        playout.begin_phrase(text)
        playout.add(audio)
        playout.end_phrase()
    playout.finish()
    return playout


def play(playout, seconds):
    return [piece for _ in range(round(seconds * 64)) if (piece := playout.next_slice()) is not None]


def test_only_what_was_sent_counts_as_heard():
    playout = playing(("Good day.", loud(0.5)), ("red cats sat with ten big dogs here", loud(2)))
    assert playout.heard() == ""
    play(playout, 1.5)
    assert playout.heard() == "Good day. red cats sat with"
    play(playout, 1)
    assert playout.over and playout.heard().endswith("dogs here")


def test_a_pause_fades_out():
    playout = playing(("one two", loud(1)))
    play(playout, 0.2)
    playout.pause()
    fade = np.concatenate(play(playout, 1))
    assert len(fade) == 750 and fade[0] == 0.5 and fade[-1] == 0
    assert peak(np.diff(fade)) < 0.001


def test_resuming_goes_back_to_the_last_gap():
    playout = playing(("first, then more", np.concatenate([loud(0.5), quiet(0.25), loud(1)])))
    play(playout, 1.25)
    playout.pause()
    play(playout, 1)
    playout.resume()
    assert len(play(playout, 5)) == 64
