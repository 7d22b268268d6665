"""Plays each case as a new visitor, and checks what comes back."""

import re
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass

from voice_npc.dialogue.text import Reply
from voice_npc.evaluation.script import Case, Script
from voice_npc.npc import SmartNPC
from voice_npc.personas.actions import NO_ACTION, folded
from voice_npc.providers.protocols import LanguageModel
from voice_npc.scene import Action, Scene, Visitor


@dataclass(frozen=True)
class Result:
    script: str
    case: Case
    replies: Sequence[Reply]

    @property
    def failures(self) -> list[str]:
        case, last = self.case, self.replies[-1]
        failures = [f"did not say /{each}/" for each in case.reply_has if not re.search(each, last.text, re.IGNORECASE)]
        everything = "\n".join(reply.text for reply in self.replies)
        failures += [f"said /{each}/" for each in case.reply_lacks if re.search(each, everything, re.IGNORECASE)]
        if not last.text:
            failures.append("said nothing")
        if case.action and folded(case.action) != folded(last.action or NO_ACTION):
            failures.append(f"did {last.action or NO_ACTION}, not {case.action}")
        elif case.target and folded(case.target) != folded(last.target):
            failures.append(f"chose {last.target}, not {case.target}")
        return failures


async def play(scripts: Mapping[str, Script], llm: str | LanguageModel | None) -> AsyncIterator[Result]:
    personas = [script.persona for script in scripts.values() if script.persona]
    async with SmartNPC(personas[0], llm=llm, memory=False) as npc:
        for persona, (name, script) in zip(personas, scripts.items(), strict=True):
            await npc.set_persona(persona)
            actions = tuple(Action(*item) for item in script.actions.items())
            for number, case in enumerate(script.cases):
                scene = Scene(
                    Visitor(f"eval:{name}/{number}", certain=True), case.situation, actions, nearby=script.nearby
                )
                await npc.greet(speaker=scene.speaker)
                yield Result(name, case, [await npc.ask(line, situation=scene) for line in case.say])


def scores(results: Iterable[Result]) -> dict[str, tuple[int, int]]:
    """Passed and played: for each skill, for all cases that expect an action or none, and for all."""
    skills: dict[str, list[bool]] = defaultdict(list)
    totals: dict[str, list[bool]] = {"right action": [], "all": []}
    for result in results:
        for group in (skills[result.case.skill], totals["all"], *[totals["right action"]] * bool(result.case.action)):
            group.append(not result.failures)
    return {name: (sum(group), len(group)) for name, group in (*skills.items(), *totals.items()) if group}
