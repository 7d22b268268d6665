"""A guide and a pet in the local plaza, with the page to visit and operate them from. Ctrl-C stops it."""

import asyncio
import contextlib

from voice_npc import SmartNPC
from voice_npc.web.page import serve_page


async def main() -> None:
    async with SmartNPC("world_guide") as guide, SmartNPC("companion_pet") as pet, serve_page([guide, pet]) as page:
        await guide.spawn(page.world)
        await pet.spawn(page.world, at="Fountain")
        await pet.perform("wander")
        print(f"Walk in at {page.url}")
        await guide.wait()


with contextlib.suppress(KeyboardInterrupt):
    asyncio.run(main())
