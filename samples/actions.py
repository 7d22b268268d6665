"""Gives a character an action of your own, and one that the game offers."""

import asyncio
from pathlib import Path
from typing import Literal

from voice_npc import Action, Scene, SmartNPC, Visitor

TAPROOM = Scene(actions=(Action("go_to", "walk over to {target}"),), nearby=("Wooden Stool", "Fireplace", "Ale Cask"))
npc = SmartNPC(Path(__file__).parents[1] / "personas" / "orla")


@npc.action
def pour(drink: Literal["ale", "wine", "water"], guest: Visitor, mugs: int = 1) -> None:
    """Pour the visitor a drink."""
    print(f"  pouring {mugs} x {drink} for {guest.name}")


async def main() -> None:
    async with npc:
        for line in ("Good evening.", "Two mugs of wine, please.", "Come and sit on this chair."):
            print(f"Brin: {line}")
            reply = await npc.ask(line, speaker="Brin", situation=TAPROOM)
            print(f"{npc.name}: {reply.text}  (action: {reply.action}, target: {reply.target})")


asyncio.run(main())
