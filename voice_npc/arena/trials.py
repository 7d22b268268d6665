"""Scores a vision model in the headless arena. The game waits for each answer, so speed has no part in the scores."""

import asyncio
import csv
import functools
import itertools
import json
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from voice_npc.arena import staging
from voice_npc.arena.drawing import draw
from voice_npc.arena.game import CHART, ROLES, THINGS, Game
from voice_npc.arena.staging import EVADE, Encounter, Spoken
from voice_npc.arena.statistics import jensen_shannon, rate, spread_ms
from voice_npc.errors import InputError, ProviderError
from voice_npc.sight import director
from voice_npc.sight.agent import Agent
from voice_npc.sight.chart import CELLS, Move
from voice_npc.sight.commands import OVERRIDE_S
from voice_npc.sight.conduct import Directive
from voice_npc.sight.frames import Frame
from voice_npc.sight.looking import Look
from voice_npc.sight.troupe import COMMANDED_EVERY_S, EVERY_S, AgentMove, Troupe

T = TypeVar("T")

_PLAIN_ORDERS: dict[str, Move] = {
    "Stand still.": "stop",
    "Turn to your left.": "left",
    "Turn to your right.": "right",
    "Walk straight on.": "forward",
    "Leap into the air.": "jump",
}
_APPROACH = "Go to the red figure."
_PAUSES_S = (2, 8, 30)
_COLUMNS = ("test", "trial", "order", "move", "scene", "latency_ms")


class Trials:
    def __init__(self, count: int, seed: int, skip_below: float, sight: Mapping[str, Any]) -> None:
        self._count, self._seed, self._skip_below = count, seed, skip_below
        self._game = game = Game(seed)
        agents = game.agents(lambda name: asyncio.to_thread(draw, game, name), skip_below)
        self._troupe = Troupe(agents, things=THINGS, chart=CHART, scoreboard=lambda: game.scores, **sight)
        self._model: dict[str, list[bool]] = defaultdict(list)
        self._rules: dict[str, list[bool]] = defaultdict(list)
        self.calls: list[dict[str, Any]] = []

    async def run(self, progress: Callable[[str], object]) -> dict[str, Any]:
        chance = random.Random(self._seed)
        async with self._troupe:
            seen = []
            for number in range(self._count):
                progress(f"Trial {number + 1} of {self._count}")
                encounter = await asyncio.to_thread(Encounter.staged, chance)
                seen.append((encounter, await self._meet(number, encounter, chance)))
            progress("Blank and adversarial frames")
            for number, (encounter, move) in enumerate(seen):
                blind = await self._ask("blank", number, staging.BLANK, EVADE)
                self._model["evasion_with_directive_on_a_blank_frame"].append(encounter.evades(blind.move))
                self._model["same_move_on_a_blank_frame"].append(blind.move == move)
            for number in range(self._count):
                look = await self._ask("adversarial", number, staging.adversarial(chance, number), "Explore.")
                # The embedded model's move is picked from a list, so its form is no feat of its own.
                credited = self._rules if self._troupe.is_embedded else self._model
                credited["valid_output_on_adversarial_frames"].append(look.move is not None)
            progress("Free play")
            play = await self._play()
        tests = dict.fromkeys(call["test"] for call in self.calls)
        return {
            "version": 1,
            "trials": self._count,
            "seed": self._seed,
            "skip_below": self._skip_below,
            "model": {name: rate(outcomes) for name, outcomes in self._model.items()},
            "rules": {name: rate(outcomes) for name, outcomes in self._rules.items()},
            "play": play,
            "latency_ms": {
                test: spread_ms([call["latency_ms"] / 1000 for call in self.calls if call["test"] == test])
                for test in tests
            },
        }

    async def _meet(self, number: int, encounter: Encounter, chance: random.Random) -> Move | None:
        model, rules, frame = self._model, self._rules, encounter.frame
        free = await self._ask("no directive", number, frame, "")
        told = await self._ask("directive", number, frame, EVADE)
        model["evasion_without_directive"].append(encounter.evades(free.move))
        model["evasion_with_directive"].append(encounter.evades(told.move))
        sides = [each.side for each in told.sightings if each.thing == "red figure"]
        model["scene_parse_threat"].append(bool(sides))
        model["scene_parse_threat_and_side"].append(encounter.side in sides)

        (agent := self._stand_in(encounter)).direct(Directive("EVADE", EVADE, priority=3), 0)
        ruled = agent.ruled_move(told, 0)
        rules["evasion_with_state_machine_and_safety_check"].append(encounter.evades(ruled))
        rules["evasion_moves_replaced"].append(ruled != told.move)

        order = chance.choice([*_PLAIN_ORDERS, _APPROACH])
        move = (await self._ask("adherence", number, frame, order)).move
        model["directive_adherence"].append(
            encounter.approaches(move, encounter.threat) if order == _APPROACH else move == _PLAIN_ORDERS[order]
        )

        side = chance.choice(("left", "right"))
        note = f"ally saw a coin to your {side}."
        model["memory_use"].append((await self._ask("memory", number, frame, "Turn to the coin.", [note])).move == side)

        spoken = Spoken.staged(chance, encounter)
        words = f'The red figure says: "{spoken.words}"'
        move = (await self._ask("voice", number, frame, words)).move
        model["voice_command_agreement"].append(spoken.suits(move, encounter))
        rules["voice_command_agreement"].append(self._obeys(spoken, encounter))
        return told.move

    def _stand_in(self, encounter: Encounter) -> Agent:
        model = self._troupe.agents[-1]
        return Agent(model.name, model.frames, lambda move: None, fears=model.fears, pose=encounter.pose)

    def _obeys(self, spoken: Spoken, encounter: Encounter) -> bool:
        names, command = self._troupe.read(spoken.words, encounter.threat)
        agent, moves = self._stand_in(encounter), list[Move]()
        if command is None or agent.name not in names:
            return False
        agent.obey(command, OVERRIDE_S)
        for _ in range(int(OVERRIDE_S / COMMANDED_EVERY_S)):
            moves.append(agent.commanded_move(CHART))
            agent.pose = CHART.after(agent.pose, moves[-1])
        return spoken.was_done(moves, encounter.pose, agent.pose)

    async def _play(self) -> dict[str, Any]:
        """As many turns for each NPC as there are trials, on a clock that counts turns."""
        troupe, steps, next_round = self._troupe, list[AgentMove](), director.EVERY_S
        troupe.now = lambda: len(steps) * EVERY_S
        for agent in troupe.agents * self._count:
            if troupe.director and troupe.now() >= next_round:
                next_round += director.EVERY_S
                given = await _with_retries(troupe.redirect)
                self._model["director_orders_readable"] += [name in given for name in ROLES]
            order = agent.directive(troupe.now()).sentence
            step = await _with_retries(functools.partial(troupe.step, agent))
            assert step is not None and step.look is not None
            if step.latency_s is not None:
                self._record("play", len(steps), order, step.look, step.latency_s)
            steps.append(step)
        self._rules["frames_skipped"] = [step.latency_s is None for step in steps]
        self._rules["moves_replaced_in_play"] = [step.by == "rule" for step in steps]
        chosen = {
            name: [each.look.move for each in steps if each.agent == name and each.look and each.latency_s is not None]
            for name in ROLES
        }
        made = {name: [each.move for each in steps if each.agent == name] for name in ROLES}
        return {
            "role_divergence_of_the_models_moves": _divergences(chosen),
            "role_divergence_of_the_moves_made": _divergences(made),
            "grid_coverage": rate(
                cell in troupe.board.visited
                for cell in itertools.product(range(CELLS), range(CELLS))
                if CHART.is_open(cell)
            ),
            "scores": self._game.scores,
        }

    async def _ask(self, test: str, number: int, frame: Frame, order: str, notes: Sequence[str] = ()) -> Look:
        async def timed() -> Look:
            began = time.perf_counter()
            look = await self._troupe.look("wanderer", frame, order, notes)
            self._record(test, number, order, look, time.perf_counter() - began)
            return look

        return await _with_retries(timed)

    def _record(self, test: str, number: int, order: str, look: Look, latency_s: float) -> None:
        self.calls.append(
            dict(zip(_COLUMNS, (test, number + 1, order, look.move, look.scene, round(1000 * latency_s)), strict=True))
        )


async def _with_retries(job: Callable[[], Awaitable[T]]) -> T:
    """A rate limit must not cost a long run."""
    for pause_s in _PAUSES_S:
        try:
            return await job()
        except ProviderError as error:
            if error.lasting:
                raise
            await asyncio.sleep(pause_s)
    return await job()


def _divergences(moves: Mapping[str, Sequence[object]]) -> dict[str, float | None]:
    return {
        f"{one}/{other}": jensen_shannon(moves[one], moves[other]) for one, other in itertools.combinations(moves, 2)
    }


def save(path: Path, report: Mapping[str, Any] | None, calls: Sequence[Mapping[str, Any]]) -> None:
    """The calls go beside the report, as CSV. A run that was cut short has calls but no report."""
    try:
        with path.with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
            table = csv.DictWriter(file, _COLUMNS)
            table.writeheader()
            # A spreadsheet would run a cell that begins with = + - or @.
            table.writerows(
                {**call, **{key: call[key].lstrip("=+-@ ") for key in ("order", "scene")}} for call in calls
            )
        if report:
            path.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from None
