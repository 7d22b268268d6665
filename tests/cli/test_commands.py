"""The commands, in their own process, on the smallest real models."""

import asyncio
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import urllib3

from tests.support.cloud import chat_server
from tests.support.commands import SMALLEST, quick_models, read_events, run, started, wait_for_text
from tests.support.speech import spoken, spoken_file
from voice_npc.cli.console import printable
from voice_npc.cli.meter import Controls, status_line
from voice_npc.conversation.session import Status
from voice_npc.providers.local.catalog import chat_recipe
from voice_npc.providers.local.store import ensure
from voice_npc.settings import load_settings
from voice_npc.transports.microphone import Microphone
from voice_npc.world.visitor import visit

FILES = ("--events", "events.jsonl", "--output", "talk.wav")


def test_the_demo_converses_over_the_wire():
    with chat_server("Twelve silver, friend.") as llm:
        done = run("demo", "--llm", "openai", "--stt", "local:tiny", "--events", "events.jsonl", **llm)
    assert done.returncode == 0, done.stderr
    assert "Ada: Twelve silver, friend." in done.stdout and "round trip" in done.stdout
    assert "how much" in read_events("heard")[1]["text"].lower()
    assert [event["turn"] for event in read_events("said")] == [1, 2, 3]

    stereo, rate = soundfile.read("conversation.wav")
    assert rate == 24000 and 0.02 < np.abs(stereo[:, 0]).max() < 0.1
    first_sound_s = np.flatnonzero(np.abs(stereo[:, 1]) > 0.01)[0] / rate
    assert first_sound_s == pytest.approx(read_events("timing")[0]["t"], abs=0.15)


def test_talk_answers_a_recording_with_the_embedded_models():
    done = run("talk", "shopkeeper_ada", "--input", spoken_file(), "--speaker", "Brin", *SMALLEST, *FILES)
    assert done.returncode == 0, done.stderr
    heard, timing, *phrases, said = read_events()
    assert " ".join(each["text"] for each in phrases).endswith(said["text"].split()[-1])
    assert (heard["speaker"], heard["speaker_id"], heard["certain"]) == ("Brin", "file:brin", True)
    assert heard["text"].startswith("How much") and timing["response_ms"] >= 300
    assert said["text"] and (said["npc"], said["to"], said["interrupted"]) == ("Ada", "Brin", False)


def test_talk_takes_lines_of_text_as_people_save_them():
    lines = b"\xef\xbb\xbfHello\r\n\r\n  \r\n" + b"x" * 5000 + b"\nCaf\xc3\xa9?"
    with chat_server("[bold]Hi\x1b]0;x\x07 *waves* there.") as llm:
        done = run("talk", "--text", "--llm", "openai", "--events", "events.jsonl", stdin=lines, **llm)
    assert [event["text"] for event in read_events("heard")] == ["Hello", "Café?"]
    assert done.stdout.count("Sam: Hi") == 2 and "\x1b" not in done.stdout and "waves" not in done.stdout
    assert done.returncode == 2 and "the limit is 4,000" in done.stderr


async def test_an_echo_avatar_in_a_separate_world_answers_a_visitor_and_comes_back_when_the_world_is_killed():
    with started("world", "--port", "0") as world:
        url = re.search(r"ws://\S+", wait_for_text("Ctrl-C"))[0]
        Path("output.txt").unlink()
        with started("spawn", "assistant", "--world", url, "--mode", "echo", *SMALLEST, *FILES) as npc:
            wait_for_text("stands at")
            await visit(url, [spoken()], lambda: "listening")
            wait_for_text('"said"', "events.jsonl")
            assert read_events("said")[0]["text"].startswith("How much")
            assert "input level" in wait_for_text("round trip")
            world.kill()
            wait_for_text("Reconnecting")
            with started("world", "--port", re.search(r":(\d+)/", url)[1]) as again:
                wait_for_text('"connected": true', "events.jsonl")
                for process in (npc, again):
                    process.send_signal(signal.SIGTERM)
                    assert process.wait(20) == 0


def test_the_plaza_sample():
    with quick_models() as models, started("plaza.py", **models):
        url = re.search(r"http://\S+", wait_for_text("Walk in at"))[0]
        assert urllib3.request("GET", f"{url}about").json() == {"visit": True, "operate": True}


def test_the_spawn_sample():
    with quick_models() as models, started("spawn_avatar.py", **models) as process:
        assert "Come and have a look" in wait_for_text("Said(")
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0
    assert "Traceback" not in Path("output.txt").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("talk", "nobody"), "Unknown persona 'nobody'"),
        (("talk", "--text", "--llm", "oracle"), "Unknown LLM provider 'oracle'"),
        (("talk", "--text", "--llm", "local:huge"), "Unknown local model 'huge'"),
        (("talk", "--text", "--mode", "mime"), "Unknown mode 'mime'"),
        (("talk", "--input", "missing.wav"), "missing.wav: No such file"),
        (("talk", "--input", "a.wav", "--output", "a.wav"), "would be overwritten"),
        (("eval", "s.toml", "--transcript", "s.toml"), "would be overwritten"),
        (("demo", "--lore", "x.md", "--events", "x.md"), "would be overwritten"),
        (("talk", "--text", "--events", "no/folder/e.jsonl"), "Cannot write"),
        (("spawn", "assistant", "--at", "Atlantis"), "Unknown place"),
        (("spawn", "assistant", "--world", "ws://world.invalid"), "plain ws://"),
        (("spawn", "assistant", "--world", "wss://world.invalid"), "RP1_EMAIL"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, cause):
    done = run(*arguments)
    assert done.returncode == 2 and cause in done.stderr and len(done.stderr.splitlines()) == 1


def test_a_failed_download_gets_one_message_and_a_fetched_model_needs_no_hub(tmp_path):
    with chat_server("") as empty:  # it answers 404, which the hub's client does not spend a minute retrying
        hub = empty["OPENAI_BASE_URL"].removesuffix("/v1")
        done = run("talk", "--text", *SMALLEST, HF_ENDPOINT=hub, VOICE_NPC_MODELS_DIR=str(tmp_path / "models"))
        assert done.returncode == 1 and "Could not fetch smollm2-135m" in done.stderr.splitlines()[-1]
        assert not (tmp_path / "models" / "smollm2-135m-q8_0").exists()
        asyncio.run(ensure(chat_recipe("tiny"), load_settings().voice_npc_models_dir))
        assert "Sam: " in run("talk", "--text", *SMALLEST, stdin=b"Hello\n", HF_ENDPOINT=hub).stdout


def test_help_imports_nothing_heavy():
    trace = subprocess.run([sys.executable, "-X", "importtime", "-m", "voice_npc", "--help"], capture_output=True)
    assert b"demo" in trace.stdout
    assert not re.search(rb"\| +(numpy|aiohttp|pydantic|onnxruntime)$", trace.stderr, re.MULTILINE)


def test_push_to_talk_by_holding_and_by_tapping_and_mute(monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    controls, muted = Controls(microphone := Microphone(), push_to_talk=True), []
    held, tapped = [(" ", 1), (" ", 1.5), (" ", 1.53), ("", 1.6), ("", 1.9)], [(" ", 3), ("", 6), (" ", 7)]
    for keys, now in [("", 0), *held, *tapped, ("M", 8)]:
        controls.update(keys, now)
        muted.append(microphone.muted)
    assert muted == [True, False, False, False, False, True, False, False, True, False]


def test_the_meter_shows_level_state_and_the_latest_words_as_text():
    line = status_line(Status("hearing", 0.1, 2.0, "word " * 30 + "\x1b[2J[red]end"), muted=False, width=80).plain
    assert "-20 dB" in line and "hearing" in line and line.endswith(" [2J[red]end") and len(line) < 80
    assert printable("a\x9b\u202eb") == "a b"
