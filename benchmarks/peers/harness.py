"""The scripted caller, stand-in behaviour and meters that every adapter shares.

An adapter is one coroutine, `start(caller)`: it builds a session, sets `caller.on_audio`
and `caller.on_final`, and returns a coroutine function that closes the session.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import time
import wave
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # must be set before onnxruntime is imported
os.environ["OTEL_SDK_DISABLED"] = "true"
for name in [name for name in os.environ if name.startswith("LIVEKIT_")]:
    del os.environ[name]  # without these, LiveKit picks its local models

import numpy as np  # noqa: E402

IN_RATE, OUT_RATE, FRAME_S, CYCLE_S = 16_000, 24_000, 0.02, 5.0
FRAME_BYTES = int(IN_RATE * FRAME_S) * 2
QUESTION = "Where is the blacksmith?"
REPLIES = {
    "plain": "The blacksmith is just past the old well. Tell him that Ada sent you.",
    "opener": "Sure! The blacksmith is just past the old well. Tell him Ada sent you.",
}
TONE = (8000 * np.sin(np.arange(OUT_RATE * 5) * 2 * np.pi * 220 / OUT_RATE)).astype("<i2").tobytes()
SPANS = {
    "speech_end_to_audio": ("speech_end", "audio"),
    "final_to_audio": ("final", "audio"),
    "final_to_llm": ("final", "llm"),
    "stop_token_to_tts": ("stop_token", "tts"),
    "tts_to_audio": ("tts", "audio"),
}
now = time.perf_counter

parser = argparse.ArgumentParser()
parser.add_argument("wav", help="16 kHz mono PCM16 question, trimmed, under 2 s; or a JSON list of clips")
parser.add_argument("--sessions", type=int, default=1)
parser.add_argument("--cycles", type=int, default=2, help="5 s turns measured after one warm-up")
parser.add_argument("--tps", type=float, default=50, help="LLM tokens per second; 0 is instant")
parser.add_argument("--stt-delay", type=float, default=0, help="speech end to final transcript, s")
parser.add_argument("--reply", choices=REPLIES, default="plain")
parser.add_argument("--wait-scale", type=float, default=1, help="for voice-npc alone")
args = parser.parse_args()


class Caller:
    """Asks one question every five seconds and timestamps each stage of the answer."""

    def __init__(self):
        self.turns, self.sounds = [], []
        self.first_chunk = None
        self.on_audio = self.on_final = self._ignore
        self._played_until = 0.0

    async def _ignore(self, *_):
        pass

    def mark(self, stage):
        if self.turns:
            self.turns[-1].setdefault(stage, now())

    def note_sound(self, seconds):
        self.mark("audio")
        self.sounds.append((now(), seconds))

    async def say_clip(self, clip):
        """Returns when each piece of the answer sounded and for how long, from the clip's first sample."""
        frames, finals, start = framed(clip["wav"], clip["seconds"])[0], list(clip["finals"]), now()
        for tick, frame in enumerate(frames, 1):
            await asyncio.sleep(max(0, start + tick * FRAME_S - now()))
            await self.on_audio(frame)
            if finals and finals[0][0] <= tick * FRAME_S:
                await self.on_final(finals.pop(0)[1])
        return [(at - start, seconds) for at, seconds in self.sounds]

    async def talk(self, frames, speech_frames, offset, lateness):
        start, per_cycle = now(), len(frames)
        lead = round(offset / FRAME_S)
        final_at = speech_frames + round(args.stt_delay / FRAME_S)
        for tick in range(1, 10**9):
            due = start + tick * FRAME_S
            await asyncio.sleep(max(0, due - now()))
            lateness.append(now() - due)
            position = (tick - lead - 1) % per_cycle + 1 if tick > lead else per_cycle
            await self.on_audio(frames[position - 1])
            if position == speech_frames:
                self.turns.append({"speech_end": due})
            if position == final_at:
                self.mark("final")
                await self.on_final(QUESTION)

    async def tokens(self):
        """The stand-in LLM: one word or punctuation mark per token, the first at once."""
        self.mark("llm")
        start = now()
        for index, token in enumerate(re.findall(r" ?\w+|[.!?]", REPLIES[args.reply])):
            if args.tps and index:
                await asyncio.sleep(max(0, start + index / args.tps - now()))
            if token in ".!?":
                self.mark("stop_token")
            yield token

    def speak(self, text):
        """The stand-in TTS: 30 ms of tone per character, at once."""
        self.mark("tts")
        self.first_chunk = self.first_chunk or text
        return TONE[: len(text) * 2 * OUT_RATE * 30 // 1000]

    async def play(self, seconds):
        """The stand-in loudspeaker: takes audio at real-time pace."""
        self.note_sound(seconds)
        self._played_until = max(self._played_until, now() - 0.04) + seconds
        await asyncio.sleep(max(0, self._played_until - now()))


def status(field):
    with Path("/proc/self/status").open() as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith(field))


def framed(wav, seconds):
    """20 ms frames of the speech and then of faint noise, and how many of them hold the speech."""
    with wave.open(wav) as source:
        speech = np.frombuffer(source.readframes(source.getnframes()), "<i2")
    speech = np.pad(speech, (-len(speech) % (FRAME_BYTES // 2), 0))
    cycle = np.random.default_rng(0).normal(0, 10, round(seconds / FRAME_S) * FRAME_BYTES // 2)
    cycle[: len(speech)] += speech
    pcm = cycle.clip(-32768, 32767).astype("<i2").tobytes()
    frames = [pcm[at : at + FRAME_BYTES] for at in range(0, len(pcm), FRAME_BYTES)]
    return frames, len(speech) * 2 // FRAME_BYTES


async def play_clips(clips, start):
    """Each clip has a new session. Those of a batch all open first, since opening one can stall the others."""
    heard = []
    for first in range(0, len(clips), args.sessions):
        callers = [Caller() for _ in clips[first : first + args.sessions]]
        closers = [await start(caller) for caller in callers]
        await asyncio.sleep(0.5)
        heard += await asyncio.gather(*map(Caller.say_clip, callers, clips[first:]))
        await asyncio.gather(*(close() for close in closers))
    print(json.dumps(heard), flush=True)


def run(name, start):
    file = Path(args.wav)
    asyncio.run(play_clips(json.loads(file.read_bytes()), start) if file.suffix == ".json" else measure(name, start))


async def measure(name, start):
    frames, speech_frames = framed(args.wav, CYCLE_S)
    callers = [Caller() for _ in range(args.sessions)]
    closers = [await start(caller) for caller in callers]
    lateness = []
    talkers = [
        asyncio.create_task(caller.talk(frames, speech_frames, i * CYCLE_S / len(callers), lateness))
        for i, caller in enumerate(callers)
    ]
    await asyncio.sleep(CYCLE_S)
    lateness.clear()
    began, cpu = now(), time.process_time()
    await asyncio.sleep(args.cycles * CYCLE_S)
    ended, cpu = now(), time.process_time() - cpu
    turns = [t for c in callers for t in c.turns if began <= t["speech_end"] < ended - 1.5]
    answered = [t for t in turns if "audio" in t]
    result = {
        "name": name,
        **{key: value for key, value in vars(args).items() if key != "wav"},
        "cpu_ms_per_session_s": round(1000 * cpu / (ended - began) / len(callers), 2),
        "rss_mib": round(status("VmRSS") / 1024, 1),
        "threads": status("Threads"),
        "tasks": len(asyncio.all_tasks()) - len(talkers) - 1,
        "feed_late_p99_ms": round(1000 * float(np.percentile(lateness, 99)), 1),
        "answered": f"{len(answered)}/{len(turns)}",
        "first_chunk": callers[0].first_chunk,
        "load": round(os.getloadavg()[0], 2),
    }
    for label, (a, b) in SPANS.items():
        if ms := [1000 * (t[b] - t[a]) for t in answered if a in t and b in t]:
            result[f"{label}_ms"] = [round(f(ms), 1) for f in (statistics.median, max)]
    print(json.dumps(result), flush=True)
    for talker in talkers:
        talker.cancel()
    await asyncio.gather(*(close() for close in closers))
