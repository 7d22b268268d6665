"""`voice-npc eval`"""

import json
from typing import Annotated

from typer import Argument, Option

from voice_npc.cli import options
from voice_npc.cli.console import note, show
from voice_npc.errors import VoiceNPCError


def evaluate(
    script: Annotated[str, Argument(metavar="SCRIPT", help="A TOML file, a folder of them, held_out or tuning.")],
    persona: Annotated[str | None, Option(metavar="NAME", help="In place of the script's own.")] = None,
    llm: options.Llm = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as one JSON object.")] = False,
    verbose: Annotated[bool, Option("--verbose", help="Show the cases that pass too.")] = False,
    at_least: Annotated[float, Option(min=0, max=100, metavar="PERCENT", help="Exit with 1 if fewer cases pass.")] = 0,
) -> None:
    """Play scripted conversations against a persona and a model, and score them."""
    from voice_npc.cli.running import run
    from voice_npc.evaluation.scoring import play, scores
    from voice_npc.evaluation.script import load_scripts

    scripts = load_scripts(script, persona)

    async def score() -> None:
        results = []
        async for result in play(scripts, llm):
            results.append(result)
            if result.failures or verbose:
                verdict = f"FAIL ({'; '.join(result.failures)})" if result.failures else "pass"
                talk = " / ".join(
                    f"{line} -> {reply}" for line, reply in zip(result.case.say, result.replies, strict=True)
                )
                note(f"{verdict} {result.script}: {talk}", "red" if result.failures else "dim")
        table = scores(results)
        if as_json:
            print(json.dumps({name: {"passed": passed, "cases": count} for name, (passed, count) in table.items()}))
        for name, (passed, count) in () if as_json else table.items():
            show(f"{name:14} {passed:3} of {count:3}  {passed / count:4.0%}")
        if 100 * table["all"][0] < at_least * table["all"][1]:
            raise VoiceNPCError(f"Fewer than {at_least:g}% of the cases passed.")

    run(score())
