"""Says why, when an NPC made out no words in a recording."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from voice_npc.audio.files import why_unheard
from voice_npc.cli.console import note
from voice_npc.errors import TransportError
from voice_npc.events import Error, Heard
from voice_npc.npc import SmartNPC
from voice_npc.transports.files import Recordings
from voice_npc.util.tasks import stop


@contextlib.asynccontextmanager
async def explaining_unheard(npc: SmartNPC, recordings: Recordings, paths: Sequence[Path]) -> AsyncIterator[None]:
    """Around the playing of the recordings that were read from `paths`, to an NPC that is open."""
    accounted_for = set[int]()

    async def follow() -> None:
        with contextlib.suppress(TransportError):
            async for event in npc.events():
                # A recogniser that failed has said so, and the recording is not to blame.
                if isinstance(event, Heard) or (isinstance(event, Error) and event.source == "stt"):
                    accounted_for.add(recordings.begun)

    follower = asyncio.create_task(follow())
    try:
        yield
    finally:
        await stop(follower)
    for number, path in enumerate(paths[: recordings.begun], 1):
        if number not in accounted_for:
            note(f"Nothing was heard in {path}. {await asyncio.to_thread(why_unheard, path)}", "red")
