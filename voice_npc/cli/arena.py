"""`voice-npc arena`"""

import asyncio
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from voice_npc.cli import options
from voice_npc.cli.console import note, show
from voice_npc.cli.options import PROVIDER
from voice_npc.cli.running import run
from voice_npc.cli.serving import announce, port_for
from voice_npc.errors import InputError

_TRIALS = 50


def arena(
    vision: Annotated[str | None, Option(metavar=PROVIDER, help="local (default), nim, openai, ollama.")] = None,
    director: Annotated[str | None, Option(metavar=PROVIDER, help="A language model, or off. Default: --llm.")] = None,
    compact: Annotated[bool, Option("--compact", help="Ask for `scene | move` in place of JSON.")] = False,
    skip_below: Annotated[
        float, Option(min=0, max=255, metavar="N", help="Repeat the last move while frames differ by less.")
    ] = 19,
    trials: Annotated[
        int | None, Option(min=1, max=10_000, metavar="N", help=f"Score the model, with no page. Default: {_TRIALS}.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="FILE.json", help="Keep the scores, and a CSV of calls.")] = None,
    seed: Annotated[int, Option(metavar="N", help="For the coins and the trials.")] = 0,
    stt: options.Stt = None,
    llm: options.Llm = None,
    tts: options.Tts = None,
    port: options.Port = None,
    host: options.Host = "127.0.0.1",
    cert: options.Cert = None,
) -> None:
    """Play among NPCs that act from pixels, or score a vision model."""
    from voice_npc.arena.host import Arena

    sight = {"vision": vision, "director": director or llm, "compact": compact}
    if trials or report:
        return _score(trials or _TRIALS, report, seed, skip_below, sight)

    async def play() -> None:
        listener = port_for(port, host, cert)
        game = Arena(seed, skip_below, sight, {"stt": stt, "llm": llm, "tts": tts})
        game.on_problem = lambda message: note(message, "red")
        note("Warming up...")
        async with game.served(listener):
            announce(listener)
            await asyncio.Event().wait()

    run(play())


def _score(count: int, path: Path | None, seed: int, skip_below: float, sight: dict[str, Any]) -> None:
    from voice_npc.arena.trials import Trials, save

    if path and (path.suffix.lower() == ".csv" or path.is_dir() or not path.parent.is_dir()):
        raise InputError(f"--report needs a JSON file in a folder that exists, not {path}.")
    trials, report = Trials(count, seed, skip_below, sight), dict[str, Any]()

    async def score() -> None:
        report.update(await trials.run(note))

    try:
        run(score())
    finally:
        if path and trials.calls:
            save(path, report, trials.calls)
    for part, title in (("model", "What the model did"), ("rules", "What the rules enforced")) if report else ():
        show(title, "bold")
        for name, figure in report[part].items():
            low, high = figure["interval"]
            show(f"  {name.replace('_', ' ')}: {figure['hits']} of {figure['of']} ({low:.0%} to {high:.0%})")
    for name, figure in (report["play"] | {"latency_ms": report["latency_ms"]}).items() if report else ():
        show(f"{name.replace('_', ' ')}: {figure}")
