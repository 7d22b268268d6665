"""An agent that plays from a region of the screen. It prints its moves, where yours would press keys.

python samples/screen_agent.py LEFT TOP WIDTH HEIGHT
"""

import asyncio
import contextlib
import sys

from voice_npc.sight import Agent, ScreenRegion, Troupe, calibrate


async def main(left: int = 0, top: int = 0, width: int = 640, height: int = 480) -> None:
    region = ScreenRegion(left, top, width, height)
    threshold = await calibrate(region, seconds=2)
    print(f"Frames that differ by less than {threshold} are skipped.")

    scout = Agent("scout", region, act=lambda move: print("Move:", move), order="Explore.", skip_below=threshold)
    async with Troupe([scout], director=False) as troupe:
        troupe.on_step = lambda step: print(f"  ({step.by}) It sees: {step.look.scene!r}")
        await troupe.run()


with contextlib.suppress(KeyboardInterrupt):
    asyncio.run(main(*map(int, sys.argv[1:])))
