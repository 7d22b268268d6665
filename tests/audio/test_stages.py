import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

from tests.support.cuts import cut_sizes, pieces
from voice_npc.audio import peak, rms, silence
from voice_npc.audio.agc import AutomaticGain
from voice_npc.audio.jitter import JitterBuffer
from voice_npc.audio.resampler import DELAY_S, Resampler, resample
from voice_npc.audio.ring import RingBuffer
from voice_npc.audio.slicer import Slicer

CONVERSIONS = [(24000, 16000), (22050, 24000), (8000, 24000), (44100, 24000), (48000, 24000), (11025, 24000)]


def noise(count, level=0.1):
    return (np.random.default_rng(1).standard_normal(count) * level).astype(np.float32)


def tone(hz, rate, seconds=0.5, level=1.0):
    return (level * np.sin(2 * np.pi * hz * np.arange(int(rate * seconds)) / rate)).astype(np.float32)


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 20)), max_size=30))
def test_ring_buffer_keeps_the_newest_samples_and_counts_the_rest(steps):
    ring, model, written, overruns, lost = RingBuffer(16), [], 0, 0, 0
    for write, read in steps:
        ring.write(np.arange(written, written + write, dtype=np.float32))
        model += range(written, written := written + write)
        overruns, lost, model = overruns + (len(model) > 16), lost + max(0, len(model) - 16), model[-16:]
        assert ring.read(read).tolist() == model[:read]
        model = model[read:]
    assert (ring.overruns, ring.lost_samples, len(ring)) == (overruns, lost, len(model))


@given(cut_sizes, st.integers(0, 3000))
def test_slicer_pads_and_sends_the_last_slice(sizes, count):
    slicer, signal = Slicer(), noise(count)
    slices = [each for piece in pieces(signal, sizes) for each in slicer.push(piece)] + slicer.flush()
    assert [len(each) for each in slices] == [375] * -(-count // 375)
    assert np.array_equal(np.concatenate([silence(0), *slices]), np.pad(signal, (0, -count % 375)))


@given(cut_sizes, st.sampled_from(CONVERSIONS))
def test_resampling_does_not_depend_on_cuts(sizes, rates):
    signal, resampler = noise(5000), Resampler(*rates)
    streamed = np.concatenate([resampler.push(piece) for piece in pieces(signal, sizes)])
    assert len(streamed) == -(-5000 * rates[1] // rates[0])
    assert np.allclose(np.concatenate([streamed, resampler.flush()]), resample(signal, *rates), atol=1e-6)


@pytest.mark.parametrize(("source", "target"), CONVERSIONS)
def test_resampler_delays_under_2_ms_and_keeps_the_speech_band(source, target):
    impulse = silence(1000)
    impulse[0] = 1
    assert Resampler(source, target).push(impulse).argmax() / target < 0.002
    assert rms(resample(tone(2500, source), source, target)[500:-500]) == pytest.approx(0.5**0.5, rel=0.01)


@pytest.mark.parametrize(("source", "target"), CONVERSIONS)
def test_resampler_agrees_with_scipy_across_the_speech_band(source, target):
    def chord(delay_s):
        times = np.arange(source // 2) / source - delay_s
        return sum(0.2 * np.sin(2 * np.pi * hz * times) for hz in (120, 440, 1300, 2500)).astype(np.float32)

    # SciPy adds no delay, so its input gets ours, which is a whole number of the filter's taps.
    filter_hz = np.lcm(source, target)
    expected = resample_poly(chord(int(DELAY_S * filter_hz) / filter_hz), target, source, window=("kaiser", 10))
    assert np.abs(resample(chord(0), source, target)[500:5000] - expected[500:5000]).max() < 1e-3


@pytest.mark.parametrize(("source", "target"), CONVERSIONS)
def test_aliases_and_images_are_60_db_down(source, target):
    for hz in np.linspace(300, source / 2 - 30, 40):
        output = resample(tone(hz, source), source, target)[1000:5096]
        window = np.kaiser(len(output), 14)
        amplitudes = np.abs(np.fft.rfft(output * window)) * 2 / window.sum()
        foreign = np.abs(np.fft.rfftfreq(len(output), 1 / target) - hz) > 40
        assert amplitudes[foreign].max() < 1e-3, hz


@given(cut_sizes)
def test_gain_does_not_depend_on_cuts(sizes):
    parts = [(noise(1500, 0.001), False), (noise(4100, 0.02), True), (noise(700, 0.3), True), (noise(900), False)]
    whole, cut = AutomaticGain(), AutomaticGain()
    expected = [whole.push(signal, speech=speech) for signal, speech in parts]
    streamed = [cut.push(piece, speech=speech) for signal, speech in parts for piece in pieces(signal, sizes)]
    assert np.array_equal(np.concatenate(expected), np.concatenate(streamed))


@pytest.mark.parametrize(("level", "expected"), [(0.05, 0.15), (0.9, 0.15), (0.001, 50 * 0.001 * 0.5**0.5)])
def test_gain_reaches_the_target_but_never_exceeds_50(level, expected):
    output = AutomaticGain().push(tone(250, 16000, 2, level), speech=True)
    assert rms(output[-8000:]) == pytest.approx(expected, rel=0.03)


def test_gain_changes_smoothly():
    output = AutomaticGain().push(np.full(16000, 0.01, np.float32), speech=True)[128:]
    assert output[-1] > 10 * output[0]
    assert np.abs(np.diff(np.log(output))).max() < 0.001


def test_a_shout_after_a_whisper_does_not_clip():
    gain = AutomaticGain()
    gain.push(noise(32000, 0.002), speech=True)
    assert gain.gain == pytest.approx(50)
    assert 0.5 < peak(np.concatenate([gain.push(tone(300, 16000), speech=True), gain.flush()])) < 1


def test_room_noise_does_not_raise_the_gain():
    room = noise(160_000, 0.002)
    assert rms(AutomaticGain().push(room, speech=False)) == pytest.approx(rms(room), rel=0.01)


def test_jitter_buffer_fills_gaps_and_rides_out_a_late_packet():
    buffer, signal = JitterBuffer(1), noise(375 * 6) + 1
    assert not buffer.read().any()
    packets, output = iter(signal.reshape(6, 375)), []
    for arrivals in (1, 1, 0, 2, 1, 1, 0, 0):
        for _ in range(arrivals):
            buffer.write(next(packets))
        output.append(buffer.read())
    assert np.array_equal(np.concatenate(output), np.pad(signal, 375))


def test_jitter_buffer_sheds_a_backlog_only_in_quiet():
    buffer, loud, heard = JitterBuffer(2), np.ones(375, np.float32), 0
    buffer.write(np.tile(loud, 30))
    for tick in range(400):
        buffer.write(loud if tick < 150 else silence())
        heard += buffer.read().all()
    assert heard == 180
    assert len(buffer.ring) <= 2 * 375
