"""Scores look-ups: python -m benchmarks.lookups [--set tuning] [--llm PROVIDER]"""

import argparse
import asyncio
import functools
import importlib
import re

from voice_npc import Scene, SmartNPC, Visitor
from voice_npc.personas.persona import Persona


def recorded(function, calls):
    @functools.wraps(function)
    def look_up(**arguments):
        calls.append(f"{function.__name__}({arguments})")
        return function(**arguments)

    return look_up


async def main(options):
    right, needless, calls = [], [], []
    for persona, functions, cases in importlib.import_module(f"{__package__}.{options.set}").CHARACTERS:
        npc = SmartNPC(Persona(**persona), llm=options.llm, memory=False)
        for function in functions:
            npc.lookup(recorded(function, calls))
        async with npc:
            for number, case in enumerate(cases):
                for line in [case.say] if isinstance(case.say, str) else case.say:
                    calls.clear()
                    reply = await npc.ask(line, situation=Scene(Visitor(f"case:{number}", certain=True)))
                is_called = case.call and any(re.match(case.call, call, re.IGNORECASE) for call in calls)
                passed = bool(
                    is_called and re.search(case.reply_has, reply.text, re.IGNORECASE) if case.call else not calls
                )
                (right if case.call else needless).append(passed)
                print(
                    "ok  " if passed else "MISS",
                    line,
                    "->",
                    *(call[:60] for call in calls),
                    "|",
                    reply.text,
                    flush=True,
                )
    print(f"Right call, with its value in the reply: {sum(right)} of {len(right)}")
    print(f"Needless calls: {needless.count(False)} of {len(needless)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=("held_out", "tuning"), default="held_out")
    parser.add_argument("--llm", default="local")
    asyncio.run(main(parser.parse_args()))
