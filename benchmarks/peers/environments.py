"""Installs each peer in an environment of its own, and runs its adapter there."""

import compileall
import json
import re
import subprocess
import sys
import venv
from pathlib import Path

import platformdirs

import voice_npc
from benchmarks.report import progress

PEERS = {"pipecat": "pipecat-ai[piper,whisper]==1.15.0", "livekit": "livekit-agents==1.8.10"}


def python_for(name):
    if name not in PEERS:
        compileall.compile_dir(Path(voice_npc.__file__).parent, quiet=1)  # as pip does for the peers
        return sys.executable
    folder = platformdirs.user_cache_path("voice-npc") / "peers" / re.sub(r"[^\w.]+", "-", PEERS[name])
    if not (folder / "installed").exists():
        progress(f"Installing {PEERS[name]}")
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "-qq", PEERS[name]], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def run_adapter(name, file, options):
    command = [python_for(name), Path(__file__).with_name(f"on_{name}.py"), file, *options.split()]
    return json.loads(subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1])
