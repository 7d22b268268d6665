"""An avatar that walks up to an NPC and says recordings to it, over the wire."""

from collections.abc import Callable, Sequence

from voice_npc.audio import TICKS_PER_S, Samples
from voice_npc.audio.pacer import ticks
from voice_npc.transports.files import Recordings
from voice_npc.transports.protocol import Outbound, State
from voice_npc.transports.rp1.avatar import Avatar
from voice_npc.transports.rp1.geography import START
from voice_npc.transports.rp1.login import Account

_FACING_THE_START = START.moved(north_m=1.5, turn=180)


async def visit(url: str, clips: Sequence[Samples] | Recordings, npc_state: Callable[[], State]) -> float:
    """Says each recording once the NPC has finished with the one before. Returns the seconds of sound it heard back."""
    script = clips if isinstance(clips, Recordings) else Recordings(clips)
    avatar, heard_ticks = Avatar(url, Account.made_up("Robin"), _FACING_THE_START), 0
    await avatar.open()
    try:
        async for tick in ticks():
            heard_ticks += bool(avatar.read().audio.any())
            if tick.missed:
                continue
            if (line := script.read()) is None:
                break
            avatar.write(Outbound(line.audio if line.audio.any() else None, "speaking"))
            script.write(Outbound(None, npc_state()))
    finally:
        await avatar.close()
    return heard_ticks / TICKS_PER_S
