"""Brings the command into a state, then signals it."""

import contextlib
import time
from pathlib import Path

from tests.support.cloud import chat_server
from tests.support.commands import started, wait_for_text
from tests.support.speech import spoken_file

STATES = ("downloading", "starting", "typing", "listening", "thinking", "speaking")
_FILES = ("--events", "events.jsonl", "--output", "talk.wav")


def stopped_while(state, number, llm):
    """Returns the exit status, and the seconds that it took."""
    Path("events.jsonl").unlink(missing_ok=True)
    environment = {"TMPDIR": str(Path.cwd()), "VOICE_NPC_LLM": llm, "PYTHONWARNINGS": "default::RuntimeWarning"}
    by_voice = ("talk", "--input", spoken_file(), *_FILES)
    with contextlib.ExitStack() as stack:
        if state == "downloading":
            environment["VOICE_NPC_MODELS_DIR"] = str(Path("models").absolute())
        if state == "thinking":  # only a model that never answers stays in this state for certain
            environment |= stack.enter_context(chat_server(None)) | {"VOICE_NPC_LLM": "openai"}
        if state == "speaking":
            environment |= stack.enter_context(chat_server("Here is a long tale. " * 30)) | {"VOICE_NPC_LLM": "openai"}
        arguments, *sign = {
            "downloading": (by_voice, "to download"),
            "starting": (by_voice, "Warming up"),
            "typing": (("talk", "--text"), "is ready"),
            "listening": (("spawn", "assistant", "--port", "0", *_FILES), "stands at"),
            "thinking": (by_voice, '"heard"', "events.jsonl"),
            "speaking": (by_voice, '"timing"', "events.jsonl"),
        }[state]
        process = stack.enter_context(started(*arguments, **environment))
        wait_for_text(*sign)
        time.sleep(0.4)
        process.send_signal(number)
        began = time.monotonic()
        return process.wait(30), time.monotonic() - began
