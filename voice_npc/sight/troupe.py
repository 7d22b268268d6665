"""Runs agents: the reflex loop, the director's rounds, and the moves of those that have been given a command."""

import asyncio
import contextlib
import inspect
import itertools
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from voice_npc.dialogue.classifier import Classifier
from voice_npc.dialogue.reading_models import ReadingModels
from voice_npc.errors import InputError, ProviderError, VoiceNPCError
from voice_npc.language import wording
from voice_npc.language.commands import addressed
from voice_npc.providers import defaults, registry
from voice_npc.providers.context import Context
from voice_npc.providers.local.catalog import READER
from voice_npc.providers.local.embeddings import embedders
from voice_npc.providers.protocols import Capabilities, LanguageModel
from voice_npc.runtime.runtime import Runtime
from voice_npc.settings import load_settings
from voice_npc.sight import director as direction
from voice_npc.sight import looking
from voice_npc.sight.agent import Agent
from voice_npc.sight.board import Board
from voice_npc.sight.chart import Chart, Move, Point
from voice_npc.sight.commands import OVERRIDE_S, Command, command_in, command_meant
from voice_npc.sight.conduct import Directive
from voice_npc.sight.frames import Frame, as_jpeg, difference
from voice_npc.sight.looking import Look
from voice_npc.util.tasks import task_group

EVERY_S = 0.7
MAX_BACK_OFF_S = 30.0
COMMANDED_EVERY_S = 0.35
_CALLBACK_DEADLINE_S = 10.0
_EMBEDDED_SHARE = 0.7  # of the time, since an embedded director runs only in the gaps
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AgentMove:
    agent: str
    move: Move
    by: Literal["model", "repeat", "rule", "command"]
    """`repeat` is the model's last move, for a frame that had hardly changed. `rule` overruled either."""
    look: Look | None = None
    latency_s: float | None = None
    """None if no model was asked."""


class Troupe:
    """Use it with `async with`. `vision` and `director` are `PROVIDER[:MODEL]` or providers; `director` may be False.

    `things` maps each thing that matters to a pattern for the words that describe it.
    """

    def __init__(
        self,
        agents: Sequence[Agent],
        *,
        vision: str | LanguageModel | None = None,
        director: str | LanguageModel | Literal[False] | None = None,
        things: Mapping[str, str] | None = None,
        scoreboard: Callable[[], Mapping[str, object]] = dict,
        chart: Chart | None = None,
        compact: bool = False,
    ) -> None:
        if not agents or len({each.name.casefold() for each in agents}) < len(agents):
            raise InputError("A troupe needs at least one agent, and a different name for each.")
        self.agents, self.board, self.compact = list(agents), Board(chart or Chart()), compact
        self.things = {thing: thing for each in agents for thing in (*each.fears, *each.wants)} | dict(things or {})
        self.is_paused: Callable[[], bool] = lambda: False
        """While it holds, no model is asked, and the embedded one stops in mid-frame."""
        self.on_step: Callable[[AgentMove], object] = lambda step: None
        self.on_scene: Callable[[str, str], object] = lambda agent, so_far: None
        self.on_problem: Callable[[str], object] = _log.warning
        self.now: Callable[[], float] = lambda: asyncio.get_running_loop().time()

        context = self._context = Context(settings := load_settings())
        vision = vision or settings.voice_npc_vision
        if director is None:
            on_nim = isinstance(vision, str) and registry.parse("vision", vision)[0][0] == "nim"
            director = settings.voice_npc_director or (
                f"nim:{defaults.NIM_DIRECTOR}" if on_nim else settings.voice_npc_llm
            )
        if isinstance(director, str) and director.strip().lower() == "off":
            director = False
        self.vision: LanguageModel = registry.create("vision", vision, context)
        self.is_embedded = isinstance(vision, str) and registry.names_in({"vision": vision}) == {"local"}
        self.director = direction.Director(registry.create("llm", director, context), scoreboard) if director else None
        self._commanded = asyncio.Event()
        self._embedders = embedders(settings)
        self._classifier, self._readers = Classifier(*self._embedders), ReadingModels(settings)
        self.outages: dict[str, str] = {}
        """Why the `vision` model or the `director` is failing, for as long as it is."""

    async def __aenter__(self) -> Self:
        self._runtime = Runtime.current()
        self._context.shared = self._runtime.shared
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._readers.close)
            for embedder in filter(None, self._embedders):
                stack.push_async_callback(embedder.close)
            for model in (self.vision, *([self.director.llm] if self.director else [])):
                await model.open()
                stack.push_async_callback(model.close)
            self._closing = stack.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._closing.aclose()

    async def run(self) -> None:
        """Until cancelled. A fault of a model, a frame or a callback is reported, and waited out."""
        async with task_group() as group:
            group.create_task(self._keep_commanding())
            if self.director:
                group.create_task(self._keep("director", self.redirect, direction.EVERY_S))
            turns = itertools.cycle(self.agents)
            await self._keep(
                "vision",
                lambda: self.step(next(turns)),
                EVERY_S,
                _EMBEDDED_SHARE if self.is_embedded and self.director else 1,
            )

    def read(self, text: str, speaker_at: Point | None = None) -> tuple[list[str], Command | None]:
        """Whom the words name, and the command that they are, if any."""
        names, words = addressed(text, [each.name for each in self.agents])
        return names, command_in(words, self.board.chart.places, speaker_at)

    def hear(self, text: str, speaker_at: Point | None = None) -> bool:
        """Whether the words were a command, which then takes effect at once. Without a name it is for everyone."""
        names, command = self.read(text, speaker_at)
        if command:
            self.give(command, names)
        return command is not None

    async def understand(self, text: str, speaker_at: Point | None = None) -> tuple[list[str], Command | None]:
        """As `read`, but in any words."""
        names, command = self.read(text, speaker_at)
        if not command:
            called = {each.name.casefold() for each in self.agents}
            words = " ".join(word for word in wording.words(text) if word not in called)
            reader = await self._readers.optional(READER)
            command = await command_meant(words, self.board.chart.places, speaker_at, self._classifier, reader)
        return names, command

    def give(self, command: Command, names: Collection[str]) -> None:
        for agent in self.agents:
            if agent.name in names or not names:
                agent.obey(command, self.now() + OVERRIDE_S)
        self._commanded.set()

    async def look(self, name: str, frame: Frame, directive: str, notes: Sequence[str] = ()) -> Look:
        """What the vision model makes of a frame, with no rule applied."""
        jpeg, answer = await asyncio.to_thread(as_jpeg, frame), ""
        by_schema = getattr(self.vision, "capabilities", Capabilities()).schemas
        whole = looking.question(jpeg, directive, notes, compact=self.compact, by_schema=by_schema)
        for prompt in (
            (looking.describing(jpeg), looking.choosing(jpeg, directive, notes)) if self.is_embedded else [whole]
        ):
            answer += answer and " | "
            async with contextlib.aclosing(self.vision.stream(replace(prompt, is_live=self._may_look))) as pieces:
                async for piece in pieces:
                    self.on_scene(name, looking.scene_so_far(answer := answer + piece))
        return looking.read_look(answer, self.things)

    async def step(self, agent: Agent) -> AgentMove | None:
        """One turn of the reflex loop. None for an agent that is under a command."""
        if agent.command(self.now()):
            return None
        async with asyncio.timeout(_CALLBACK_DEADLINE_S):
            frame = await agent.frames()
        heading = agent.pose.heading
        directive, look, latency_s = agent.directive(self.now()), agent.look, None
        if look and await self._may_repeat(agent, frame):
            agent.repeats += 1
        else:
            began = asyncio.get_running_loop().time()
            look = await self.look(agent.name, frame, directive.sentence, self.board.notes)
            agent.look, agent.looked_at, agent.repeats = look, (frame, directive, heading), 0
            latency_s = asyncio.get_running_loop().time() - began
            if agent.command(self.now()):
                return None
            for sighting in look.sightings:
                self.board.note(agent.name, agent.pose, sighting, self.now())
                agent.events.append(f"saw {sighting.thing} {sighting.side}")
        move = agent.ruled_move(look, self.now())
        by: Literal["model", "repeat"] = "repeat" if latency_s is None else "model"
        return await self._make(
            agent, AgentMove(agent.name, move, by if move == look.move else "rule", look, latency_s)
        )

    async def redirect(self) -> Mapping[str, Directive]:
        """One round of the director. Returns the orders that it gave."""
        orders = await self.director.orders(self.agents, self.board, self.now()) if self.director else {}
        if self.director and (unread := self.director.unread):
            self.on_problem(f"No order could be read in the director's answer: {unread}")
        for agent in self.agents:
            if agent.name in orders:
                agent.direct(orders[agent.name], self.now())
        return orders

    def _may_look(self) -> bool:
        return not self.is_paused()

    async def _may_repeat(self, agent: Agent, frame: Frame) -> bool:
        if not (agent.looked_at and agent.look and agent.look.move) or agent.repeats >= agent.max_repeats:
            return False
        before, directive, heading = agent.looked_at
        if directive != agent.directive(self.now()) or heading != agent.pose.heading:  # walls look alike from any side
            return False
        return await asyncio.to_thread(difference, before, frame) < agent.skip_below

    async def _make(self, agent: Agent, step: AgentMove) -> AgentMove:
        before, chart = agent.pose, self.board.chart
        async with asyncio.timeout(_CALLBACK_DEADLINE_S):
            if inspect.isawaitable(result := agent.act(step.move)):
                await result
        agent.pose = chart.after(agent.pose, step.move)
        if step.move in ("forward", "back") and agent.pose == before and chart.walls:
            agent.events.append("walked into a wall")
        self.board.visited.add(chart.cell(agent.pose.point))
        self.on_step(step)
        return step

    async def _keep(self, model: str, job: Callable[[], Awaitable[object]], every_s: float, share: float = 1) -> None:
        """A job that is slow gets at most its `share` of the time, and one that fails waits twice as long each time."""
        back_off_s = 0.0
        while True:
            if self.is_paused():
                await asyncio.sleep(0.05)
                continue
            began = self.now()
            try:
                if await job() is not None:
                    self.outages.pop(model, None)
                back_off_s = 0
            except Exception as error:  # a builder's callback may raise anything
                back_off_s = min(2 * back_off_s or 1, MAX_BACK_OFF_S)
                if isinstance(error, ProviderError):
                    back_off_s = MAX_BACK_OFF_S if error.lasting else max(back_off_s, error.retry_after_s or 0)
                    self.outages[model] = str(error)
                named = f"The {'vision model' if model == 'vision' else model} failed. " * isinstance(
                    error, ProviderError
                )
                self.on_problem(f"{named}{_cause(error)} Trying again in {back_off_s:g} s.")
            took_s = self.now() - began
            await asyncio.sleep(max(every_s - took_s, took_s / share - took_s, back_off_s))

    async def _keep_commanding(self) -> None:
        while True:
            self._commanded.clear()
            commanded = [each for each in self.agents if each.command(self.now())]
            for agent in commanded:
                try:
                    await self._make(agent, AgentMove(agent.name, agent.commanded_move(self.board.chart), "command"))
                except Exception as error:
                    self.on_problem(_cause(error))
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(COMMANDED_EVERY_S if commanded else None):
                    await self._commanded.wait()


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, VoiceNPCError) else f"A callback failed: {error!r}."
