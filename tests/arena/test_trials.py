import asyncio
import csv
import io
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.cloud import chat_server
from tests.support.commands import run
from tests.support.stand_ins import ScriptedModel
from voice_npc.arena.game import THINGS, Game
from voice_npc.arena.staging import Encounter
from voice_npc.arena.statistics import jensen_shannon, rate
from voice_npc.arena.trials import Trials
from voice_npc.providers.local.scheduler import scheduler
from voice_npc.sight import Troupe


def test_the_statistics_match_known_values():
    assert rate([True] * 48 + [False] * 2)["interval"] == [0.865, 0.989] and rate([False] * 50)["interval"] == [
        0,
        0.071,
    ]
    assert [jensen_shannon("ab", other) for other in ("ba", "cc", "aa")] == [0, 1, 0.311]


def looking_for_red(prompt):
    """Backs away from red pixels if told to, and so needs both the picture and the order."""
    pixels = np.asarray(Image.open(io.BytesIO(prompt.messages[0].jpeg)), int)
    sees_red = (pixels[..., 0] - pixels[..., 1] > 150).any()
    flees = sees_red and "Get away" in prompt.messages[0].content
    return f"{'a red figure' if sees_red else 'nothing'} | {'back' if flees else 'forward'}"


@pytest.mark.parametrize(
    ("answer", "hits"), [(looking_for_red, (0, 4, 0, 4)), ("a red figure | forward", (0, 0, 0, 4)), ("?", (0, 0, 0, 0))]
)
async def test_the_report_tells_the_model_from_the_rules_and_pixels_from_guesses(answer, hits):
    report = await Trials(4, 0, 19, {"vision": ScriptedModel(answer), "director": False}).run(lambda _: None)
    model, names = report["model"], ("without_directive", "with_directive", "with_directive_on_a_blank_frame")
    ruled = report["rules"]["evasion_with_state_machine_and_safety_check"]
    assert (*(model[f"evasion_{name}"]["hits"] for name in names), ruled["hits"]) == hits
    assert report["rules"]["voice_command_agreement"]["hits"] == 4


def test_a_seed_gives_the_same_report_and_a_row_for_each_call():
    reports = []
    with chat_server("=A red figure. | left") as llm:
        for seed in (7, 7):
            done = run(
                "arena",
                "--vision",
                "openai",
                "--llm",
                "openai",
                "--trials",
                6,
                "--seed",
                seed,
                "--report",
                "r.json",
                **llm,
            )
            assert done.returncode == 0, done.stderr
            reports.append(json.loads(Path("r.json").read_text()))
    calls = [sum(each["calls"] for each in report.pop("latency_ms").values()) for report in reports]
    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    assert reports[0] == reports[1] and len(rows) == calls[1] > 42 and rows[0]["scene"] == "A red figure."


async def test_the_embedded_model_sees_a_figure_repeats_itself_and_rests_during_speech():
    frame = Encounter.staged(random.Random(1)).frame
    async with Troupe(Game().agents(print, 19), director=False, things=THINGS) as troupe:
        troupe.is_paused = lambda: True
        looking = asyncio.create_task(troupe.look("ally", frame, "Run."))
        await asyncio.sleep(0.5)
        assert scheduler._thread is None and not looking.done()
        troupe.is_paused = lambda: False
        look = await looking
        assert look.move and re.search(r"(?i)person|figure|man|red", look.scene), look
        assert look == await troupe.look("ally", frame, "Run.")
