"""From the last sample of a recorded question to the first audible slice of the answer.

tuned       the product, fed in real time.
sequential  the same models, threads and prompts, with the prompt's prefix already cached: 700 ms of silence, then
            faster-whisper's default transcription, the whole reply, and its whole synthesis.

The two alternate, question by question, so that a machine whose speed drifts treats both alike.
Both sample their replies as the product does. The ratio falls as replies get longer, so their length is reported.

A gap is time inside a reply with no slice to send. Jitter is how late a tick is while a model runs. Peak memory adds
this process, which also holds the sequential run's Whisper, to its largest child's. Not on Windows.
"""

import asyncio
import contextlib
import dataclasses
import itertools
import math
import re
import resource
import statistics
import sys
import time

import numpy as np

from benchmarks.report import arguments, median_ms, progress, publish, require_recordings
from tests.support.data import manifest, recording, speech_span
from tests.support.probe import Probe
from voice_npc import SmartNPC, Visitor
from voice_npc.audio import RECOGNITION_RATE_HZ, SAMPLE_RATE_HZ, TICKS_PER_S
from voice_npc.audio.pacer import ticks
from voice_npc.audio.resampler import resample
from voice_npc.language.speakable import speakable
from voice_npc.providers import registry
from voice_npc.providers.context import Context
from voice_npc.providers.local.catalog import whisper_recipe
from voice_npc.providers.local.piper import LocalSpeaker
from voice_npc.providers.local.scheduler import scheduler
from voice_npc.providers.local.shared import thread_count
from voice_npc.providers.local.store import ensure
from voice_npc.providers.protocols import Message
from voice_npc.providers.voices import VoiceChoice
from voice_npc.scene import Scene
from voice_npc.settings import load_settings
from voice_npc.util.tasks import stop

SEQUENTIAL_SILENCE_S = 0.7
SCENARIOS = {
    "start": (["shopkeeper_ada"], 1),
    "turn_30": (["shopkeeper_ada"], 30),
    "two_npcs": (["shopkeeper_ada", "assistant"], 1),
}
_QUESTION = re.compile(r"(?i)(what|where|who|why|how|can|do|are|is|have)\b")


class Observed:
    """The real model, remembering the prompts that it was given for replies."""

    def __init__(self, model):
        self.open, self.close, self._model, self.prompts = model.open, model.close, model, []
        self.keeps_deadlines, self.reasoning_gap_s = True, 0

    @property
    def capabilities(self):
        return self._model.capabilities

    async def prepare(self, prompt):
        await self._model.prepare(self._noted(prompt))

    def stream(self, prompt):
        return self._model.stream(self._noted(prompt))

    def last_prompt(self, before=math.inf):
        """A reply that needed no model, such as an admission, still has the prompt that was read ahead for it."""
        return next(prompt for at, prompt in reversed(self.prompts) if at < before)

    def _noted(self, prompt):
        if not (prompt.choices or prompt.schema or prompt.background):
            self.prompts.append((asyncio.get_running_loop().time(), prompt))
        return prompt


def recorded_questions(turns):
    """The clips that this benchmark asks, and the rest."""
    questions = [item for item in manifest("speech") if _QUESTION.match(item["transcript"])]
    asked = questions[:: max(1, len(questions) // turns)][:turns]
    return [
        [recording("speech", item) for item in questions if (item in asked) == is_asked] for is_asked in (True, False)
    ]


async def note_lateness(lateness):
    async for tick in ticks():
        if scheduler._thread:
            lateness.append(tick.late_s)


async def tuned(npc, clip, lateness):
    probe = Probe()
    probe.scene = Scene(Visitor.named("text", None))  # the visitor of the earlier turns goes on by voice
    await npc.join(probe)
    watching = asyncio.create_task(note_lateness(lateness))
    speech_end = await probe.say(clip) + speech_span(clip)[1] / SAMPLE_RATE_HZ
    await probe.settle()
    await stop(watching)
    await npc.despawn()  # its listening must not slow the sequential run
    elapsed, timing = probe.audible_between(speech_end)[0] - speech_end, probe.of_type("timing")[-1]
    between = np.diff([at for at in probe.sent_at if at > speech_end]) - 1 / TICKS_PER_S
    gap_s = between[between > 1 / TICKS_PER_S].sum()
    stages = f"stt {timing.stt_ms}, llm {timing.llm_ms}, tts {timing.tts_ms}, gaps {gap_s:.2f} s"
    progress(f"tuned {elapsed:.2f} s ({stages}): {' '.join(probe.texts('heard'))} / {probe.texts('said')[-1]}")
    return elapsed, timing, gap_s, speech_end + elapsed


def summary(fast, slow, lateness):
    delays, timings, gaps = zip(*fast, strict=True)
    tuned_ms, sequential_ms = median_ms(delays), median_ms([delay for delay, _ in slow])
    return {
        "sequential_ms": sequential_ms,
        "tuned_ms": tuned_ms,
        "ratio": round(tuned_ms / sequential_ms, 3),
        "tuned_p95_ms": round(1000 * np.percentile(delays, 95)),
        **{key: statistics.median(getattr(each, key) for each in timings) for key in ("stt_ms", "llm_ms", "tts_ms")},
        "reply_words": statistics.median(words for _, words in slow),
        "replies_with_gaps": int(np.count_nonzero(gaps)),
        "most_gap_ms": round(1000 * max(gaps)),
        "jitter_p99_ms": round(1000 * float(np.percentile(lateness, 99)), 1),
    }


def peak_mib():
    peaks = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return round(sum(peaks) / (2**20 if sys.platform == "darwin" else 2**10))


async def sequential(whisper, llm, tts, clip, prompt):
    # A thread of its own leaves the NPC's cache as the conversation left it.
    prompt = dataclasses.replace(prompt, thread=f"sequential/{prompt.thread}", lasting=False)
    await llm.prepare(dataclasses.replace(prompt, messages=(*prompt.messages[:-1], Message("user", ""))))
    audio = resample(clip, SAMPLE_RATE_HZ, RECOGNITION_RATE_HZ)
    began = time.perf_counter()
    await asyncio.sleep(SEQUENTIAL_SILENCE_S)
    text = await asyncio.to_thread(lambda: "".join(part.text for part in whisper.transcribe(audio)[0]).strip())
    prompt = dataclasses.replace(prompt, messages=(*prompt.messages[:-1], Message("user", text)))
    reply = "".join([piece async for piece in llm.stream(prompt)])
    async for _ in tts.speak(speakable(reply), VoiceChoice()):
        pass
    elapsed = time.perf_counter() - began
    progress(f"sequential {elapsed:.2f} s: {text} / {reply}")
    return elapsed, len(reply.split())


async def measure(options):
    from faster_whisper import WhisperModel

    settings, items = load_settings(), manifest("speech")
    clips, _ = recorded_questions(options.turns)
    small_talk = itertools.cycle(item["transcript"].capitalize() for item in reversed(items))

    llm, tts = Observed(registry.create("llm", options.llm, Context(settings))), LocalSpeaker("", settings)
    folder = await ensure(whisper_recipe(""), settings.voice_npc_models_dir)
    whisper = WhisperModel(str(folder), compute_type="int8", cpu_threads=thread_count(settings))
    list(whisper.transcribe(resample(clips[0], SAMPLE_RATE_HZ, RECOGNITION_RATE_HZ))[0])
    results = {}
    async with contextlib.AsyncExitStack() as stack:
        for provider in (llm, tts):
            await provider.open()
            stack.push_async_callback(provider.close)
        await tts.prepare(VoiceChoice())
        for name in options.scenario or SCENARIOS:
            personas, around_turn = SCENARIOS[name]
            fast, slow, lateness = [], [], []
            async with contextlib.AsyncExitStack() as cast:
                npcs = [
                    await cast.enter_async_context(SmartNPC(persona, llm=llm, memory=False)) for persona in personas
                ]
                for text in itertools.islice(small_talk, max(0, around_turn - len(clips) // 2)):
                    await npcs[0].ask(text)
                for clip, npc in zip(clips, itertools.cycle(npcs)):
                    *turn, answered_at = await tuned(npc, clip, lateness)
                    fast.append(turn)
                    resting = llm.last_prompt()
                    slow.append(await sequential(whisper, llm, tts, clip, llm.last_prompt(answered_at)))
                    await llm.prepare(resting)
            results[name] = summary(fast, slow, lateness)
    headline = next(iter(results.values()))
    return {"llm": options.llm, "turns": len(clips), **headline, "peak_mib": peak_mib(), "scenarios": results}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--llm", default="local")
    parser.add_argument("--turns", type=int, default=9, help="questions in each scenario")
    parser.add_argument(
        "--scenario", action="append", choices=SCENARIOS, help="default: all; the first is the headline"
    )
    options = parser.parse_args()
    require_recordings()
    publish(asyncio.run(measure(options)), options.json)
