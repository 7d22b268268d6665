"""Pipecat, LiveKit Agents and voice-npc, one after the other, on Linux. Each peer gets an environment of its own.

All hear the same spoken question in real time, with their default turn detection, instant stand-ins for recognition and
voice, and a language model at 50 tokens a second. Telemetry is off, and no host is called. For the time from a
transcript, it comes a second after the speech, when every framework has finished waiting.
"""

import asyncio
import compileall
import json
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import platformdirs
import soundfile

import voice_npc
from benchmarks.report import arguments, progress, publish, spoken

PEERS = {"pipecat": "pipecat-ai==1.15.0", "livekit": "livekit-agents==1.8.10"}
IMPORTS = {
    "pipecat": "import pipecat.pipeline.worker, pipecat.audio.vad.silero, pipecat.services.tts_service, "
    "pipecat.services.stt_service, pipecat.processors.aggregators.llm_response_universal",
    "livekit": "from livekit.agents import Agent, AgentSession",
    "voice_npc": "from voice_npc import GameTransport, SmartNPC",
}


def python_for(name):
    if name not in PEERS:
        compileall.compile_dir(Path(voice_npc.__file__).parent, quiet=1)  # as pip does for the peers
        return sys.executable
    folder = platformdirs.user_cache_path("voice-npc") / "peers" / PEERS[name]
    if not (folder / "installed").exists():
        progress(f"Installing {PEERS[name]}")
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "-qq", PEERS[name]], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def measure(name, question):
    python = python_for(name)

    def run(options):
        command = [python, Path(__file__).with_name(f"on_{name}.py"), question, *options.split()]
        progress(line := subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1])
        return json.loads(line)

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
