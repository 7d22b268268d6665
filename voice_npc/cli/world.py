"""`voice-npc world`"""

from voice_npc.cli import options
from voice_npc.cli.console import show


def world(port: options.Port = None) -> None:
    """Run a local world that speaks RP1's protocol, until stopped."""
    import asyncio

    from voice_npc.cli.running import run
    from voice_npc.world.server import LocalWorld

    async def serve() -> None:
        async with LocalWorld(options.DEFAULT_PORT if port is None else port) as local:
            show(f"A local world is at {local.url} (MSF: {local.msf_url}). Ctrl-C stops it.")
            await asyncio.Event().wait()

    run(serve())
