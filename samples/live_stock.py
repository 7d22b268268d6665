"""A shopkeeper who answers from a live stock function, and reacts to a fire."""

import asyncio

from voice_npc import SmartNPC

STOCK = {"lantern": 3, "rope": 0, "boots": 11}
npc = SmartNPC("shopkeeper_ada", memory=False)


@npc.lookup
def stock(item: str) -> int:
    """How many of an item are in stock."""
    return next((count for name, count in STOCK.items() if name.rstrip("s") in item.lower()), 0)


async def ask(line: str) -> None:
    print(f"Brin: {line}\n{npc.name}: {await npc.ask(line, speaker='Brin')}")


async def main() -> None:
    async with npc:
        await ask("How many lanterns do you have?")
        await ask("Any rope left?")
        STOCK["lantern"] = 8
        print("(A delivery of lanterns comes.)")
        await ask("How many lanterns do you have now?")
        print(f"(The roof catches fire.)\n{npc.name}: {await npc.notice('The roof is on fire.', speaker='Brin')}")


asyncio.run(main())
