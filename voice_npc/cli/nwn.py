"""`voice-npc nwn ...`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from voice_npc.cli import options
from voice_npc.cli.console import note, show

app = Typer(help="Bring characters to a Neverwinter Nights server.", no_args_is_help=True, rich_markup_mode=None)


@app.command("run")
def run_bridge(
    redis: Annotated[str, Option(metavar="URL", help="The Redis that the game uses.")] = "redis://127.0.0.1:6380",
    llm: options.Llm = None,
    lore: options.Lore = None,
    memory: options.Memory = None,
    data_dir: options.DataDir = None,
    events: options.Events = None,
    deadline: Annotated[float, Option(min=1, metavar="SECONDS", help="Then a line gets the busy gesture.")] = 30,
    code_page: Annotated[str, Option(metavar="NAME", help="The game's: cp1252, cp1250 or cp1251.")] = "cp1252",
    max_speech: Annotated[int, Option(min=20, metavar="N", help="The most characters in one reply.")] = 1000,
    grounding: Annotated[
        Literal["lore", "strict", "free"], Option(case_sensitive=False, help="For creatures without a persona file.")
    ] = "lore",
) -> None:
    """Answer the game's messages, until stopped."""
    from voice_npc.cli.reporting import reported
    from voice_npc.cli.running import run
    from voice_npc.nwn.bridge import Bridge
    from voice_npc.transports.nwn.messages import Wording

    options.refuse_overwriting(lore, events)
    wording = Wording(code_page.lower(), max_speech)
    bridge = Bridge(
        redis,
        llm=llm,
        lore=lore or (),
        memory=memory,
        data_dir=data_dir,
        deadline_s=deadline,
        wording=wording,
        grounding=grounding,
    )

    async def serve() -> None:
        async with reported([bridge], events):
            note("The bridge is ready. Ctrl-C stops.")
            await bridge.run()

    run(serve())


@app.command("export")
def export_files(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Write the game's scripts, an ERF to import in the toolset, and a compose file."""
    from voice_npc.transports.nwn.export import export

    for path in export(folder):
        show(f"Wrote {path}")
