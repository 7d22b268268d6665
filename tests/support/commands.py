"""Running the real command, and the samples, in a process of their own."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.support.cloud import chat_server
from tests.support.data import ROOT

SMALLEST = ("--llm", "local:tiny", "--stt", "local:tiny")
SMALLEST_ENVIRONMENT = {"VOICE_NPC_LLM": "local:tiny", "VOICE_NPC_STT": "local:tiny"}


@contextlib.contextmanager
def quick_models():
    """An environment for a test that is not about the language model."""
    with chat_server("Four silver, friend.") as llm:
        yield SMALLEST_ENVIRONMENT | llm | {"VOICE_NPC_LLM": "openai"}


def _command(arguments):
    script = (
        [ROOT / "samples" / arguments[0]] if str(arguments[0]).endswith(".py") else ["-m", "voice_npc", arguments[0]]
    )
    return [sys.executable, "-u", *map(str, [*script, *arguments[1:]])]


def run(*arguments, stdin=b"", **environment):
    done = subprocess.run(
        _command(arguments), input=stdin, capture_output=True, env=os.environ | environment, timeout=280
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


@contextlib.contextmanager
def started(*arguments, **environment):
    """Its output, both streams together, goes to `output.txt`."""
    with Path("output.txt").open("wb") as output:
        options = {"stdin": subprocess.PIPE, "stdout": output, "stderr": output, "env": os.environ | environment}
        with subprocess.Popen(_command(arguments), **options) as process:
            try:
                yield process
            finally:
                process.kill()


def wait_for_text(text, file="output.txt", deadline_s=200):
    deadline = time.monotonic() + deadline_s
    while not (Path(file).exists() and text in (content := Path(file).read_text(errors="replace"))):
        assert time.monotonic() < deadline, f"no {text!r} in {file}: {[*map(Path.read_text, Path().glob('*.txt'))]}"
        time.sleep(0.02)
    return content


def read_events(kind=None, file="events.jsonl"):
    return [event for event in map(json.loads, Path(file).read_text().splitlines()) if kind in (None, event["type"])]
