"""Turn-taking on real recordings, with the real detector and recogniser but an instant model and voice.

With --virtual, recognition takes no time either, which is the hardest test of patience: an infinitely fast machine.
"""

import asyncio
import itertools
import re

import jiwer
import numpy as np

from benchmarks.report import arguments, median_ms, progress, publish, require_recordings
from tests.support.data import folded, manifest, quiet, recording, speech_levels, speech_span
from tests.support.probe import Probe
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.audio import RECOGNITION_RATE_HZ, SAMPLE_RATE_HZ
from voice_npc.audio.resampler import resample
from voice_npc.providers.local.whisper import LocalRecogniser
from voice_npc.settings import load_settings

SHORT_PAUSES_S = (0.35, 0.5, 0.65)
LONG_PAUSES_S = (1.0, 1.5, 2.0)
_STEP = SAMPLE_RATE_HZ // 100
_QUESTION = re.compile(r"(?i)(what|where|who|why|how|can|do|are|is|have)\b")


def quietest_gap(clip):
    """The quietest moment in the middle half of the speech, in steps of 10 ms. It is empty if a word runs through."""
    start, end = (sample // _STEP for sample in speech_span(clip))
    levels = speech_levels(clip)
    low, high = start + (end - start) // 4, end - (end - start) // 4
    left = right = low + int(np.convolve(levels, np.ones(7), "same")[low:high].argmin())
    while left > start and levels[left - 1] < levels.max() / 20:
        left -= 1
    while right < end and levels[right] < levels.max() / 20:
        right += 1
    return left, right


def with_pause(clip, pause_s):
    """Widens that moment to a pause. Returns the clip and the pause's span."""
    left, right = quietest_gap(clip)
    # The gap's own sound stays at its two edges, where words die away and begin.
    edge = min((right - left) // 2, round(pause_s * 50))
    head, tail = clip[: (left + edge) * _STEP], clip[(right - edge) * _STEP :]
    spliced = np.concatenate([head, quiet(max(0, pause_s - edge / 50)), tail])
    return spliced, (left / 100, left / 100 + pause_s)


def short_pause_cases():
    """Clips, each with the span of a pause in which nobody should answer."""
    cases = [
        (recording("turns", item), pause)
        for item in manifest("turns")
        for pause in item["labels"]["pauses"] or ()
        if item["kind"] == "paused_turn" and pause[1] - pause[0] <= max(SHORT_PAUSES_S)
    ]
    lengths = itertools.cycle(SHORT_PAUSES_S)
    return cases + [with_pause(recording("speech", item), next(lengths)) for item in manifest("speech")]


class Bench:
    def __init__(self, npc, stt):
        self.npc, self.stt = npc, stt

    async def meet(self):
        """Each clip is a new speaker, so nothing learnt about the last one may carry over."""
        await self.npc.despawn()
        await self.npc.join(probe := Probe())
        return probe

    async def play(self, clip):
        probe = await self.meet()
        start = await probe.say(clip)
        await probe.settle(0.5)
        return probe, start

    async def noise(self):
        turns = [(await self.play(recording("noise", item)))[0].texts("heard") for item in manifest("noise")]
        return {"noise_clips": len(turns), "noise_turns": sum(map(len, turns))}

    async def short_pauses(self):
        cases = short_pause_cases()
        held = held_after = 0
        for clip, (begins, ends) in cases:
            probe, start = await self.play(clip)
            held += not probe.audible_between(start + begins, start + ends)
            # Stricter: a reply that starts just after the pause also collides with the speaker.
            if collided := probe.audible_between(start + begins, start + ends + 0.2):
                after_s = collided[0] - start - begins
                progress(f"answered {after_s:.2f} s into a pause of {ends - begins:.2f} s: {probe.texts('heard')}")
            held_after += not collided
        return {
            "short_pauses": len(cases),
            "short_pauses_held_percent": round(100 * held / len(cases), 1),
            "short_pauses_held_200_ms_longer_percent": round(100 * held_after / len(cases), 1),
        }

    async def long_pauses(self):
        clips = [recording("turns", item) for item in manifest("turns") if item["id"] == "directions-whole"]
        lengths = itertools.cycle(LONG_PAUSES_S)
        # Only between words: half a word is lost to any recogniser.
        speech = [recording("speech", item) for item in manifest("speech")]
        clips += [with_pause(clip, next(lengths))[0] for clip in speech if np.ptp(quietest_gap(clip)) >= 15]
        wholes, heard = [], []
        for clip in clips:
            whole = await self.stt.transcribe(resample(clip, SAMPLE_RATE_HZ, RECOGNITION_RATE_HZ), [self.npc.name])
            wholes.append(folded(whole))
            heard.append(folded(" ".join((await self.play(clip))[0].texts("heard"))))
            if heard[-1] != wholes[-1]:
                progress(f"{wholes[-1]} -> {heard[-1]}")
        words = jiwer.process_words(wholes, heard)
        return {
            "long_pause_words": words.hits + words.substitutions + words.deletions,
            "long_pause_words_lost": words.deletions,
            "long_pause_words_changed": words.substitutions,
        }

    async def interruptions(self):
        delays = []
        for item in manifest("speech")[::2]:
            probe, clip = await self.meet(), recording("speech", item)
            line = asyncio.create_task(self.npc.say("on and " * 25))
            await probe.until(lambda probe=probe: probe.audible)
            onset = await probe.say(clip) + speech_span(clip)[0] / SAMPLE_RATE_HZ
            await line
            times = [onset, *probe.audible_between(onset), float("inf")]
            delays.append(next(last for last, following in itertools.pairwise(times) if following - last > 0.1) - onset)
            if delays[-1] > 0.3:
                progress(f"silent only {delays[-1]:.2f} s after the first sound of {item['id']}")
        return {"to_silence_median_ms": median_ms(delays), "to_silence_max_ms": round(1000 * max(delays))}

    async def answers(self):
        delays = {"question": [], "statement": []}
        for item in manifest("speech"):
            clip = recording("speech", item)
            probe, start = await self.play(clip)
            end = start + speech_span(clip)[1] / SAMPLE_RATE_HZ
            kind = "question" if _QUESTION.match(item["transcript"]) else "statement"
            delays[kind].append(probe.audible_between(end)[0] - end)
        return {f"answer_{kind}_ms": median_ms(seconds) for kind, seconds in delays.items()}

    async def long_turn(self):
        clips = [recording("speech", item) for item in manifest("speech") if "LibriSpeech" in item["dataset"]]
        parts, delays = [part for clip in clips for part in (clip[slice(*speech_span(clip))], quiet(0.2))], []
        for turn in (parts, parts[6:], parts[::-1][1:]):
            count = np.searchsorted(np.cumsum([len(part) for part in turn]), 40 * SAMPLE_RATE_HZ) + 1
            clip = np.concatenate(turn[:count])
            probe, start = await self.play(clip)
            end = start + speech_span(clip)[1] / SAMPLE_RATE_HZ
            delays.append(probe.audible_between(end)[0] - end)
        return {"answer_40_s_turn_ms": median_ms(delays)}


PARTS = ("noise", "short_pauses", "long_pauses", "interruptions", "answers", "long_turn")


async def measure(parts):
    stt, results = LocalRecogniser("", load_settings()), {}
    async with SmartNPC(
        "shopkeeper_ada", stt=stt, llm=ScriptedModel("Very well."), tts=ToneSpeaker(), memory=False
    ) as npc:
        bench = Bench(npc, stt)
        await bench.meet()
        for part in parts:
            results |= await getattr(bench, part)()
    return results


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--virtual", action="store_true", help="run on a virtual clock")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    options = parser.parse_args()
    require_recordings()
    publish((run_virtual if options.virtual else asyncio.run)(measure(options.part or PARTS)), options.json)
