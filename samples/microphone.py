"""Talks with the assistant through the microphone and loudspeakers, until Ctrl-C."""

import asyncio
import contextlib

from voice_npc import SmartNPC, VoiceNPCError


async def print_transcript(npc: SmartNPC) -> None:
    async for event in npc.events():
        if event.type in ("heard", "said"):
            print(f"{event.type}: {event.text}")


async def main() -> None:
    async with SmartNPC("assistant") as npc:
        print("Say something.")
        await asyncio.gather(npc.talk(), print_transcript(npc))


try:
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
except VoiceNPCError as error:
    raise SystemExit(str(error)) from None
