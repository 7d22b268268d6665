"""This code beside the first release and Pipecat, from the last sample of a spoken question to the first audible slice.

Each runs in a process of its own, with its default recogniser and voice, and hears the same clips in real time. They
take turns question by question, so that a machine whose speed drifts treats them alike. Needs git; not on Windows.

questions  the recorded questions that `benchmarks.latency` uses, put to the shopkeeper.
unseen     the other recorded questions, which nothing was tuned on.
demo       the demo's conversation.
lore       questions in a Piper voice, each of which has a passage looked up.
start      from starting the process until the NPC listens, on a second run.

A model named as `local:medium/free` plays with that `grounding`, in place of the persona's own.
Pipecat takes part in `questions`, on the same three models. One that it does not answer is left out of its times.
"""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.against_release.pipecat_set_up import set_up_for
from benchmarks.latency import recorded_questions
from benchmarks.peers.environments import python_for
from benchmarks.remembering import PERSONA, spoken
from benchmarks.report import arguments, median_ms, progress, publish, require_recordings
from benchmarks.retrieval import SETTING, labelled
from tests.support.data import ROOT, speech_span
from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.cli.demo import QUESTIONS

RELEASE = "a6e1e41"
SCENARIOS = ("questions", "unseen", "demo", "lore")


def clips_for(scenario, turns):
    if scenario in ("questions", "unseen"):
        return recorded_questions(turns)[scenario == "unseen"][:turns]
    asked = [each["ask"] for each in labelled("tuning")["questions"] if len(each) == 2 and each["ask"].endswith("?")]
    return list(asyncio.run(spoken(QUESTIONS if scenario == "demo" else asked[:turns])).values())


def with_npc(tree, llm, scenario, data):
    persona = [PERSONA, SETTING / "lore"] if scenario == "lore" else ["shopkeeper_ada"]
    return running([sys.executable, Path(__file__).with_name("contender.py"), llm, data, *persona], data, tree)


@contextlib.contextmanager
def with_pipecat(data):
    program = [python_for("pipecat"), Path(__file__).with_name("pipecat_contender.py")]
    with set_up_for("shopkeeper_ada") as set_up, running([*program, set_up], data) as contender:
        yield contender


@contextlib.contextmanager
def running(command, data, tree=""):
    """Gives the time that it took to be ready, and a function that puts a clip to it."""
    pipes, began = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}, time.perf_counter()
    with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": str(tree)}, cwd=data, **pipes) as process:

        def ask(clip):
            np.save(file := f"{data}/clip.npy", clip)
            print(json.dumps([file, speech_span(clip)[1] / SAMPLE_RATE_HZ]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        json.loads(process.stdout.readline())
        yield time.perf_counter() - began, ask


def summary(turns):
    delays = [turn["delay_s"] for turn in turns if turn["delay_s"] is not None]
    return {
        "answered": len(delays),
        "median_ms": median_ms(delays),
        "p95_ms": round(1000 * np.percentile(delays, 95)),
        "most_gap_ms": round(1000 * max(turn["gap_s"] for turn in turns)),
        "peak_mib": max(turn["peak_mib"] for turn in turns),
    }


def measure(options, folder):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    contenders = {"release": (folder, "local")} | {llm: (ROOT, llm) for llm in options.llm or ["local:medium"]}
    data = {name: tempfile.mkdtemp(dir=folder) for name in contenders}
    results = {}
    for scenario in options.scenario or (*SCENARIOS, "start"):
        turns, ready_s = {name: [] for name in contenders}, {}
        has_run = results.keys() - {"lore"}  # which has another persona
        for _ in range(2 if scenario == "start" and not has_run else 1):
            with contextlib.ExitStack() as stack:
                asks = {}
                for name, (tree, llm) in contenders.items():
                    ready_s[name], asks[name] = stack.enter_context(with_npc(tree, llm, scenario, data[name]))
                if scenario == "questions":
                    turns["pipecat"], (_, asks["pipecat"]) = [], stack.enter_context(with_pipecat(folder))
                for clip in () if scenario == "start" else clips_for(scenario, options.turns):
                    for name, ask in asks.items():
                        turns[name].append(ask(clip))
                        progress(f"{name}: {turns[name][-1]}")
        rows = {
            name: summary(each) if each else {"median_ms": median_ms([ready_s[name]])} for name, each in turns.items()
        }
        for row in rows.values():
            row |= {
                f"{key}_ratio": round(row[f"{key}_ms"] / rows["release"][f"{key}_ms"], 2)
                for key in ("median", "p95")
                if f"{key}_ms" in row
            }
        progress(f"{scenario}: {rows}")
        results[scenario] = rows
    return results


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--llm", action="append", help="default: local:medium")
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--scenario", action="append", choices=(*SCENARIOS, "start"), help="default: all")
    options = parser.parse_args()
    require_recordings()
    with tempfile.TemporaryDirectory() as folder:
        publish(measure(options, folder), options.json)
