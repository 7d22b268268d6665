"""From the last sample of a recorded question to the first audible slice of the answer.

tuned       the product, fed in real time.
sequential  the same models, threads and prompts, with the prompt's prefix already cached: 700 ms of silence, then
            faster-whisper's default transcription, the whole reply, and its whole synthesis.

Both sample their replies as the product does. The ratio falls as replies get longer, so their length is reported.
"""

import asyncio
import contextlib
import dataclasses
import itertools
import re
import statistics
import time

from benchmarks.report import arguments, median_ms, progress, publish, require_recordings
from tests.support.data import manifest, recording, speech_span
from tests.support.probe import Probe
from voice_npc import SmartNPC, Visitor
from voice_npc.audio import RECOGNITION_RATE_HZ, SAMPLE_RATE_HZ
from voice_npc.audio.resampler import resample
from voice_npc.conversation.speakable import speakable
from voice_npc.providers import registry
from voice_npc.providers.context import Context
from voice_npc.providers.local.catalog import whisper_recipe
from voice_npc.providers.local.piper import LocalSpeaker
from voice_npc.providers.local.shared import thread_count
from voice_npc.providers.local.store import ensure
from voice_npc.providers.protocols import Message
from voice_npc.scene import Scene
from voice_npc.settings import load_settings

SEQUENTIAL_SILENCE_S = 0.7
SCENARIOS = {
    "start": (["shopkeeper_ada"], 1),
    "turn_30": (["shopkeeper_ada"], 30),
    "two_npcs": (["shopkeeper_ada", "assistant"], 1),
}
_QUESTION = re.compile(r"(?i)(what|where|who|why|how|can|do|are|is|have)\b")


class Observed:
    """The real model, remembering its last prompt."""

    def __init__(self, model):
        self.open, self.close, self.prepare = model.open, model.close, model.prepare
        self._model = model

    def stream(self, prompt):
        self.last = prompt
        return self._model.stream(self.last)


async def tuned(llm, personas, clips, earlier_turns):
    """For each clip, the delay and the prompt that was answered."""
    turns = []
    async with contextlib.AsyncExitStack() as stack:
        npcs = [await stack.enter_async_context(SmartNPC(persona, llm=llm)) for persona in personas]
        probes = [Probe() for _ in npcs]
        for npc, probe in zip(npcs, probes, strict=True):
            for text in earlier_turns:
                await npc.ask(text)
            probe.scene = Scene(Visitor.named("text", None))  # the same visitor goes on by voice
            await npc.join(probe)
        for clip, probe in zip(clips, itertools.cycle(probes)):
            speech_end = await probe.say(clip) + speech_span(clip)[1] / SAMPLE_RATE_HZ
            await probe.settle()
            turns.append((probe.audible_between(speech_end)[0] - speech_end, llm.last))
            timing = probe.of_type("timing")[-1]
            stages = f"stt {timing.stt_ms}, llm {timing.llm_ms}, tts {timing.tts_ms}"
            progress(f"tuned {turns[-1][0]:.2f} s ({stages}): {probe.texts('heard')[-1]} / {probe.texts('said')[-1]}")
    return turns


async def sequential(whisper, llm, tts, clip, prompt):
    await llm.prepare(dataclasses.replace(prompt, messages=(*prompt.messages[:-1], Message("user", ""))))
    audio = resample(clip, SAMPLE_RATE_HZ, RECOGNITION_RATE_HZ)
    began = time.perf_counter()
    await asyncio.sleep(SEQUENTIAL_SILENCE_S)
    text = await asyncio.to_thread(lambda: "".join(part.text for part in whisper.transcribe(audio)[0]).strip())
    prompt = dataclasses.replace(prompt, messages=(*prompt.messages[:-1], Message("user", text)))
    reply = "".join([piece async for piece in llm.stream(prompt)])
    async for _ in tts.speak(speakable(reply), None):
        pass
    elapsed = time.perf_counter() - began
    progress(f"sequential {elapsed:.2f} s: {text} / {reply}")
    return elapsed, len(reply.split())


async def measure(options):
    from faster_whisper import WhisperModel

    settings, items = load_settings(), manifest("speech")
    questions = [item for item in items if _QUESTION.match(item["transcript"])]
    clips = [recording("speech", item) for item in questions[:: max(1, len(questions) // options.turns)]]
    clips = clips[: options.turns]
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
        await tts.prepare(None)
        for name in options.scenario or SCENARIOS:
            personas, around_turn = SCENARIOS[name]
            earlier = list(itertools.islice(small_talk, max(0, around_turn - len(clips) // 2)))
            turns = await tuned(llm, personas, clips, earlier)
            slow = [await sequential(whisper, llm, tts, clip, turn[1]) for clip, turn in zip(clips, turns, strict=True)]
            tuned_ms, sequential_ms = median_ms([delay for delay, _ in turns]), median_ms([delay for delay, _ in slow])
            results[name] = {
                "sequential_ms": sequential_ms,
                "tuned_ms": tuned_ms,
                "ratio": round(tuned_ms / sequential_ms, 3),
                "reply_words": statistics.median(words for _, words in slow),
            }
    return {"llm": options.llm, "turns": len(clips), **next(iter(results.values())), "scenarios": results}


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
