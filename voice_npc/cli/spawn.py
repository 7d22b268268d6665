"""`voice-npc spawn`"""

import asyncio
import contextlib
import functools
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from voice_npc.cli import options
from voice_npc.cli.console import show
from voice_npc.cli.credentials import CodePrompt, credentials
from voice_npc.cli.serving import announce, port_for
from voice_npc.errors import InputError


def spawn(
    personas: Annotated[list[str], Argument(metavar="PERSONA...", help="Names or paths, or a folder of personas.")],
    world: options.World = None,
    at: Annotated[str | None, Option(metavar="PLACE", help="A place, or LAT,LON[,HEADING].")] = None,
    port: options.Port = None,
    stt: options.Stt = None,
    llm: options.Llm = None,
    tts: options.Tts = None,
    mode: options.Mode = "cascade",
    output: options.Output = None,
    events: options.Events = None,
    lore: options.Lore = None,
    memory: options.Memory = None,
    data_dir: options.DataDir = None,
    avatar: options.Avatar = None,
    guest: options.Guest = False,
    host: options.Host = "127.0.0.1",
    cert: options.Cert = None,
) -> None:
    """Stand avatars in a world, with a page to visit and operate them from, until stopped."""
    from voice_npc.cli.reporting import reported
    from voice_npc.cli.running import run
    from voice_npc.events import Timeline
    from voice_npc.npc import SmartNPC
    from voice_npc.personas.files import members
    from voice_npc.runtime.avatar_controller import spots_for
    from voice_npc.settings import load_settings
    from voice_npc.transports.rp1.discovery import is_local, locate
    from voice_npc.transports.rp1.login import ANONYMOUS
    from voice_npc.util.tasks import task_group
    from voice_npc.web.page import serve_page

    options.refuse_overwriting(lore, output, events)
    personas = [member for each in personas for member in members(each)]
    # Beside a world that runs on this machine, the usual port is most likely that world's.
    listener, timeline = port_for(port, host, cert, or_any=bool(world) and port is None), Timeline()
    create = functools.partial(SmartNPC, stt=stt, llm=llm, tts=tts, mode=mode, lore=lore, memory=memory)
    npcs = [
        create(persona, data_dir=data_dir, output=recording, _timeline=timeline)
        for persona, recording in zip(personas, _numbered(output, len(personas)), strict=True)
    ]
    address = asyncio.run(locate(world)) if world else None
    remote = address is not None and not is_local(address.url)
    if remote and len(npcs) > 1 and not guest:
        raise InputError("Each avatar in a remote world needs its own account. Put them in a cast, for `fleet`.")
    spots = asyncio.run(spots_for(len(npcs), at, address, load_settings(data_dir).voice_npc_data_dir))
    # A local world needs no accounts, and one in the settings could serve only one avatar.
    anonymous = not remote and (world is None or len(npcs) > 1)
    unasked = ANONYMOUS if anonymous else "guest" if guest else None
    email, password = credentials() if remote and not guest else (unasked, None)

    async def stand() -> None:
        async with contextlib.AsyncExitStack() as stack:
            page = await stack.enter_async_context(serve_page(npcs, listener, world=world is None))
            await stack.enter_async_context(reported(npcs, events))
            for npc, spot in zip(npcs, spots, strict=True):
                await npc.spawn(
                    page.world or world, spot, email=email, password=password, avatar=avatar, ask_code=CodePrompt()
                )
                show(f"{npc.name} stands at {spot.latitude:.6f},{spot.longitude:.6f} in {npc.world}. Ctrl-C stops.")
            announce(listener, visitors=world is None)
            async with task_group() as group:
                for npc in npcs:
                    group.create_task(npc.wait())

    run(stand())


def _numbered(output: Path | None, count: int) -> list[Path | None]:
    """One recording for each avatar: talk.wav, talk-2.wav, and so on."""
    return [output, *(output and output.with_stem(f"{output.stem}-{number}") for number in range(2, count + 1))]
