"""Runs a Scenario Coach session from a script, a line a turn, and writes coach-report.md:

python samples/coach_session.py [SCRIPT]
"""

import asyncio
import sys
from pathlib import Path

from voice_npc import SmartNPC

SCRIPT = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("coach_script.txt")
LINES = [line for line in SCRIPT.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


async def main() -> None:
    async with SmartNPC("scenario_coach", report="coach-report.md") as coach:
        print(f"Coach: {await coach.greet()}")
        for line in LINES:
            print(f"You: {line}")
            print(f"Coach: {await coach.ask(line)}")


asyncio.run(main())
