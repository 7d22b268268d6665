"""`voice-npc eval`"""

import asyncio
import contextlib
import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from voice_npc.cli import options
from voice_npc.cli.console import note, show
from voice_npc.errors import InputError, VoiceNPCError


def evaluate(
    script: Annotated[str, Argument(metavar="SCRIPT", help="A TOML file, a folder of them, or a shipped set.")],
    persona: Annotated[str | None, Option(metavar="NAME", help="In place of the script's own.")] = None,
    llm: options.Llm = None,
    grounding: Annotated[
        Literal["lore", "strict", "free"] | None,
        Option(case_sensitive=False, help="In place of the persona's own. With free, the model is unguarded."),
    ] = None,
    skill: Annotated[list[str] | None, Option(metavar="NAME", help="Only this skill's cases. May be repeated.")] = None,
    transcript: Annotated[Path | None, Option(metavar="FILE", help="Write each case as a line of JSON.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as one JSON object.")] = False,
    verbose: Annotated[bool, Option("--verbose", help="Show the cases that pass too.")] = False,
    at_least: Annotated[float, Option(min=0, max=100, metavar="PERCENT", help="Exit with 1 if fewer cases pass.")] = 0,
) -> None:
    """Play scripted conversations against a persona and a model, and score them."""
    from voice_npc.cli.running import run
    from voice_npc.evaluation.playing import play
    from voice_npc.evaluation.scoring import scores
    from voice_npc.evaluation.script import load_scripts, with_skills

    options.refuse_overwriting([Path(script)], transcript)
    scripts = with_skills(load_scripts(script, persona), skill or ())

    def write(text: str, mode: str) -> None:
        try:
            if transcript:
                with transcript.open(mode, encoding="utf-8") as file:
                    file.write(text)
        except OSError as error:
            raise InputError(f"Cannot write the transcript {transcript}: {error.strerror}.") from None

    async def score() -> None:
        results = []
        async with contextlib.aclosing(play(scripts, llm, grounding)) as played:
            async for result in played:
                results.append(result)
                await asyncio.to_thread(write, f"{result.to_json()}\n", "a")
                if result.failures or verbose:
                    verdict = f"FAIL ({'; '.join(result.failures)})" if result.failures else "pass"
                    talk = " / ".join(f"{turn.line} -> {turn.reply}" for turn in result.turns)
                    note(f"{verdict} {result.script}: {talk}", "red" if result.failures else "dim")
        table = scores(results)
        if as_json:
            print(json.dumps({name: {"passed": passed, "cases": count} for name, (passed, count) in table.items()}))
        for name, (passed, count) in () if as_json else table.items():
            show(f"{name:24} {passed:3} of {count:3}  {passed / count:4.0%}")
        if 100 * table["all"][0] < at_least * table["all"][1]:
            raise VoiceNPCError(f"Fewer than {at_least:g}% of the cases passed.")

    write("", "w")
    run(score())
