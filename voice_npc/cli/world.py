"""`voice-npc world`"""

import asyncio
from pathlib import Path
from typing import Annotated

from typer import Option

from voice_npc.cli import options
from voice_npc.cli.console import show
from voice_npc.cli.serving import announce, port_for


def world(
    port: options.Port = None,
    host: options.Host = "127.0.0.1",
    cert: options.Cert = None,
    accounts: Annotated[Path | None, Option(metavar="FILE", help="Passwords and second factors to ask for.")] = None,
) -> None:
    """Run a local world that speaks RP1's protocol, with a page to visit it from, until stopped."""
    from voice_npc.cli.running import run
    from voice_npc.transports.rp1.discovery import LOCAL_MSF_PATH
    from voice_npc.web.page import serve_page
    from voice_npc.world.accounts import Rules

    rules, listener = Rules.read(accounts) if accounts else Rules(), port_for(port, host, cert)

    async def serve() -> None:
        async with serve_page(port=listener, world=rules) as page:
            announce(listener)
            msf_url = f"http://127.0.0.1:{listener.local_number}{LOCAL_MSF_PATH}"
            show(f"A local world is at {page.world} (MSF: {msf_url}). Ctrl-C stops it.")
            await asyncio.Event().wait()

    run(serve())
