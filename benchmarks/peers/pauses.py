"""How soon Pipecat, LiveKit Agents and voice-npc answer, beside how many pauses each lets pass.

All hear the pause clips of `benchmarks.turn_taking` in real time, with their default turn detection, and voice-npc
also at lower values of `wait_scale`. All get the same transcripts: Whisper's words for each stretch of speech, 0.2 s
after it ends. The model and the voice are stand-ins. A delay counts only where nothing was said before the turn's end.

Each noise is played over a reply, which survives if nine tenths of it are heard all the same.
"""

import asyncio
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.peers.environments import PEERS, run_adapter
from benchmarks.report import arguments, median_ms, progress, publish, require_recordings, spoken
from benchmarks.turn_taking import short_pause_cases
from tests.support.data import manifest, quiet, recording, speech_span
from voice_npc.audio import RECOGNITION_RATE_HZ, SAMPLE_RATE_HZ
from voice_npc.audio.resampler import resample
from voice_npc.providers.local.whisper import LocalRecogniser
from voice_npc.settings import load_settings

TRANSCRIPT_DELAY_S, LONGEST_WAIT_S, NOISE_AFTER_S, NOISE_S = 0.2, 4, 1.0, 3
SCALES = (0.25, 0.5, 0.75, 1)


async def scripted(clips, folder):
    """Writes the clips for the adapters, with their transcripts."""
    await (stt := LocalRecogniser("", load_settings())).open()
    from faster_whisper.vad import get_speech_timestamps

    scripts = []
    for number, clip in enumerate(clips):
        audio, finals = resample(clip, SAMPLE_RATE_HZ, RECOGNITION_RATE_HZ), []
        soundfile.write(wav := f"{folder}/{number}.wav", audio, RECOGNITION_RATE_HZ, "PCM_16")
        for part in get_speech_timestamps(audio, min_silence_duration_ms=200, speech_pad_ms=0):
            margin = RECOGNITION_RATE_HZ // 10
            if text := await stt.transcribe(audio[max(0, part["start"] - margin) : part["end"] + margin]):
                finals.append((part["end"] / RECOGNITION_RATE_HZ + TRANSCRIPT_DELAY_S, text))
        scripts.append({"wav": wav, "finals": finals, "seconds": len(clip) / SAMPLE_RATE_HZ + LONGEST_WAIT_S})
    await stt.close()
    return scripts


def scored(cases, heard):
    """After the pauses come the question alone, and then the question with each noise."""
    held, delays = 0, []
    for (clip, (begins, ends)), sounds in zip(cases, heard, strict=False):
        held += not any(begins <= at < ends for at, _ in sounds)
        if sounds and (delay := sounds[0][0] - speech_span(clip)[1] / SAMPLE_RATE_HZ) > 0:
            delays.append(delay)
    whole_s, *noisy_s = (sum(seconds for _, seconds in sounds) for sounds in heard[len(cases) :])
    return {
        "pauses_held": f"{held}/{len(cases)}",
        "answered_only_at_the_end": len(delays),
        "median_ms": median_ms(delays),
        "mean_ms": round(1000 * np.mean(delays)),
        "replies_that_survive_noise": f"{sum(each > 0.9 * whole_s for each in noisy_s)}/{len(noisy_s)}",
    }


def measure(folder):
    cases, question = short_pause_cases(), asyncio.run(spoken("Where is the blacksmith?", SAMPLE_RATE_HZ))
    noises = [recording("noise", item)[: NOISE_S * SAMPLE_RATE_HZ] for item in manifest("noise")]
    asked = [np.concatenate([question, quiet(NOISE_AFTER_S), noise]) for noise in (quiet(0), *noises)]
    file = Path(folder, "clips.json")
    file.write_text(json.dumps(asyncio.run(scripted([*(clip for clip, _ in cases), *asked], folder))), "utf-8")

    def row(name, scale=1):
        progress(result := scored(cases, run_adapter(name, file, f"--sessions 6 --wait-scale {scale}")))
        return result

    results = {name: row(name) for name in PEERS}
    with ThreadPoolExecutor(len(SCALES)) as pool:
        rows = pool.map(lambda scale: row("voice_npc", scale), SCALES)
    return results | {f"voice_npc at {scale}": each for scale, each in zip(SCALES, rows, strict=True)}


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    require_recordings()
    with tempfile.TemporaryDirectory() as folder:
        publish(measure(folder), options.json)
