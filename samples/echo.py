"""A sound check: the NPC repeats what you say into the microphone, and tells how it arrived. Ctrl-C stops."""

import asyncio
import contextlib

from voice_npc import SmartNPC, VoiceNPCError


async def print_measurements(npc: SmartNPC) -> None:
    async for event in npc.events():
        if event.type == "level":
            print(f"peak {event.peak}, gain {event.gain}, clipped samples {event.clipped_samples}")
        elif event.type == "timing":
            print(f"round trip {event.response_ms} ms")
        elif event.type == "said":
            print(f"said: {event.text}")


async def main() -> None:
    async with SmartNPC("assistant", mode="echo") as npc:
        print("Say something.")
        await asyncio.gather(npc.talk(), print_measurements(npc))


try:
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
except VoiceNPCError as error:
    raise SystemExit(str(error)) from None
