"""`voice-npc spawn`"""

import contextlib
import functools
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from voice_npc.cli import options
from voice_npc.cli.console import show
from voice_npc.errors import InputError


def spawn(
    personas: Annotated[list[str], Argument(metavar="PERSONA...", help="Names or paths.")],
    world: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="rp1, an MSF URL, a connect string or a ws(s):// URL. Default: a local world."),
    ] = None,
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
) -> None:
    """Stand avatars in a world, until stopped."""
    import asyncio

    from voice_npc.cli.reporting import reported
    from voice_npc.cli.running import run
    from voice_npc.events import Timeline
    from voice_npc.npc import SmartNPC
    from voice_npc.tasks import task_group
    from voice_npc.transports.rp1.discovery import discover, is_local
    from voice_npc.transports.rp1.places import find_spot
    from voice_npc.transports.rp1.login import Account
    from voice_npc.world.server import LocalWorld
    from voice_npc.world.space import HEARING_RANGE_M

    options.refuse_overwriting(lore, output, events)
    spot, timeline = find_spot(at), Timeline()
    create = functools.partial(SmartNPC, stt=stt, llm=llm, tts=tts, mode=mode, lore=lore, memory=memory)
    npcs = [
        create(persona, data_dir=data_dir, output=recording, _timeline=timeline)
        for persona, recording in zip(personas, _numbered(output, len(personas)), strict=True)
    ]
    url = asyncio.run(discover(world)) if world else None
    remote = url is not None and not is_local(url)
    if remote and len(npcs) > 1:
        raise InputError("Each avatar in a remote world needs its own account. Run one `spawn` for each.")
    email, password = _credentials() if remote else (None, None)

    async def stand() -> None:
        async with contextlib.AsyncExitStack() as stack:
            local_port = options.DEFAULT_PORT if port is None else port
            address = url or (await stack.enter_async_context(LocalWorld(local_port))).url
            await stack.enter_async_context(reported(npcs, events))
            for index, npc in enumerate(npcs):
                # Out of each other's earshot, or they would answer each other for ever.
                place = spot.moved(east_m=index * (HEARING_RANGE_M + 5))
                account = Account.made_up(npc.name) if url is None or len(npcs) > 1 else None
                login = (account.email, account.password) if account else (email, password)
                await npc.spawn(address, place, email=login[0], password=login[1])
                show(f"{npc.name} stands at {place.latitude:.6f},{place.longitude:.6f} in {address}. Ctrl-C stops.")
            async with task_group() as group:
                for npc in npcs:
                    group.create_task(npc.wait())

    run(stand())


def _numbered(output: Path | None, count: int) -> list[Path | None]:
    """One recording for each avatar: talk.wav, talk-2.wav, and so on."""
    return [output, *(output and output.with_stem(f"{output.stem}-{number}") for number in range(2, count + 1))]


def _credentials() -> tuple[str, str]:
    from voice_npc.settings import load_settings

    settings = load_settings()
    if not (settings.rp1_email and settings.rp1_password) and not sys.stdin.isatty():
        raise InputError("This world needs an account. Set RP1_EMAIL and RP1_PASSWORD.")
    email = settings.rp1_email or typer.prompt("RP1 e-mail address")
    secret = settings.rp1_password
    return email, secret.get_secret_value() if secret else typer.prompt("RP1 password", hide_input=True)
