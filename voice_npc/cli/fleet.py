"""`voice-npc fleet`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from voice_npc.cli import options
from voice_npc.cli.serving import announce, port_for


def fleet(
    cast: Annotated[Path, Argument(metavar="CAST", help="A TOML file of personas, places, accounts and providers.")],
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Ray cluster at this HOST:PORT.")] = None,
    port: options.Port = None,
    host: options.Host = "127.0.0.1",
    cert: options.Cert = None,
    events: options.Events = None,
    data_dir: options.DataDir = None,
) -> None:
    """Run a cast of NPCs, with a page, /metrics and /health, until stopped."""
    from voice_npc.cli.reporting import reported
    from voice_npc.cli.running import run
    from voice_npc.fleet.cast import Cast
    from voice_npc.fleet.running import Fleet

    options.refuse_overwriting([cast], events)
    roles = Cast.read(cast)
    listener = port_for(port, host, cert, or_any=roles.world is not None and port is None)

    async def serve() -> None:
        running = await Fleet.of(roles, listener, data_dir, ray=ray)
        async with reported([running], events):
            announce(listener, visitors=roles.world is None)
            await running.wait()

    run(serve())
