"""Stands Ada in a local world of her own, has her call out, and prints what happens until Ctrl-C."""

import asyncio
import contextlib

from voice_npc import SmartNPC


async def main() -> None:
    async with SmartNPC("shopkeeper_ada") as npc:
        await npc.spawn(at="Lounge")  # for the public world: spawn(world="rp1", at="Lounge")
        print(f"{npc.name} stands in {npc.world}")
        await npc.say("Lanterns, rope and boots! Come and have a look.")
        async for event in npc.events():
            print(event)


with contextlib.suppress(KeyboardInterrupt):
    asyncio.run(main())
