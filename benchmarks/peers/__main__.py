"""Pipecat, LiveKit Agents and voice-npc, one after the other, on Linux. Each peer gets an environment of its own.

All hear the same spoken question in real time, with their default turn detection, instant stand-ins for recognition and
voice, and a language model at 50 tokens a second. Telemetry is off, and no host is called. For the time from a
transcript, it comes a second after the speech, when every framework has finished waiting.
"""

import asyncio
import subprocess
import tempfile
import time
from pathlib import Path

import soundfile

from benchmarks.peers.environments import PEERS, python_for, run_adapter
from benchmarks.report import arguments, progress, publish, spoken

IMPORTS = {
    "pipecat": "import pipecat.pipeline.worker, pipecat.audio.vad.silero, pipecat.services.tts_service, "
    "pipecat.services.stt_service, pipecat.processors.aggregators.llm_response_universal",
    "livekit": "from livekit.agents import Agent, AgentSession",
    "voice_npc": "from voice_npc import GameTransport, SmartNPC",
}


def measure(name, question):
    python = python_for(name)

    def run(options):
        progress(result := run_adapter(name, question, options))
        return result

    def import_s():
        began = time.perf_counter()
        subprocess.run([python, "-c", IMPORTS[name]], check=True, capture_output=True)
        return time.perf_counter() - began

    two, ten = run("--sessions 2 --cycles 3"), run("--sessions 10")
    return {
        "question_to_audio_ms": two["speech_end_to_audio_ms"][0],
        "transcript_to_audio_ms": run("--sessions 2 --stt-delay 1 --reply opener")["final_to_audio_ms"][0],
        "cpu_ms_per_conversation_s": ten["cpu_ms_per_session_s"],
        "mib_per_added_conversation": round((ten["rss_mib"] - two["rss_mib"]) / 8, 1),
        "import_s": round(min(import_s() for _ in range(3)), 2),
        "answered_at_ten": ten["answered"],
        "feed_late_p99_ms_at_ten": ten["feed_late_p99_ms"],
    }


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        speech = asyncio.run(spoken("Where is the blacksmith?", 16_000))
        soundfile.write(question := Path(folder, "question.wav"), speech, 16_000, "PCM_16")
        results = {name: measure(name, question) for name in IMPORTS}
    results["ratio_to_the_better_peer"] = {
        key: round(ours / min(results[name][key] for name in PEERS), 2)
        for key, ours in list(results["voice_npc"].items())[:5]
        if not key.startswith("mib")
    }
    publish(results, options.json)
