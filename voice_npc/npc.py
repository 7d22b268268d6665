"""`SmartNPC` joins a persona, a conversation and a transport, on the runtime that its event loop shares."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from voice_npc.audio.recorder import Recorder
from voice_npc.conversation.addressing.tracker import AddresseeTracker
from voice_npc.conversation.session import Session, Status, Tap
from voice_npc.dialogue.grounding import Grounder
from voice_npc.dialogue.reply_text import SentenceFilter
from voice_npc.dialogue.reports import Reports
from voice_npc.dialogue.retrieval import EvidenceRetriever
from voice_npc.dialogue.runner import TurnRunner
from voice_npc.dialogue.text import Reply, TextConversation, reply_of
from voice_npc.errors import InputError, ProviderError, VoiceNPCError
from voice_npc.events import Error, Event, EventLog, Said, Timeline
from voice_npc.language import languages
from voice_npc.personas.actions import BuilderFunction, Decision, folded
from voice_npc.personas.engine import PersonaEngine
from voice_npc.personas.files import load_persona
from voice_npc.personas.persona import Persona
from voice_npc.personas.phases.scenario import Scenario, load_scenario
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import LanguageModel, SpeechToText, TextToSpeech
from voice_npc.runtime.pipeline import Pipeline, check_mode
from voice_npc.runtime.runtime import Runtime
from voice_npc.runtime.session_runner import SessionRunner
from voice_npc.runtime.story import Story
from voice_npc.scene import Scene, Visitor, check_text, scene_for
from voice_npc.settings import load_settings
from voice_npc.transports.protocol import Transport
from voice_npc.util.tasks import in_thread, stop
from voice_npc.util.threads import run_in_thread

if TYPE_CHECKING:
    from voice_npc.memory.visitors.database import Database
    from voice_npc.runtime.avatar_controller import AvatarController
    from voice_npc.transports.rp1.geography import Spot
    from voice_npc.transports.rp1.login import AskCode

F = TypeVar("F", bound=Callable[..., Any])
A = TypeVar("A", bound=Callable[..., Coroutine[Any, Any, Any]])


def _in_its_language(method: A) -> A:
    """For a method that reads or speaks, or starts a task that does."""

    @functools.wraps(method)
    async def wrapper(npc: "SmartNPC", /, *arguments: Any, **options: Any) -> Any:
        with languages.speaking(lambda: npc.language):
            return await method(npc, *arguments, **options)

    return cast(A, wrapper)


class SmartNPC:
    """A character. Use it with `async with`, which loads its language model and releases everything afterwards.

    `persona` is a built-in name, a name in `./personas/`, or a path. `stt`, `llm` and `tts` are `PROVIDER[:MODEL]` or
    provider objects. `lore` is files or folders; `memory` is False or a database's URL. `output` is a WAV file to
    record into. A persona with phases takes a `scenario` (a file, or its keys) and writes a `report`.
    """

    def __init__(
        self,
        persona: str | Path | Persona,
        *,
        stt: str | SpeechToText | None = None,
        llm: str | LanguageModel | None = None,
        tts: str | TextToSpeech | None = None,
        mode: str = "cascade",
        lore: str | Path | Sequence[str | Path] | None = None,
        memory: bool | str | None = None,
        output: str | Path | None = None,
        data_dir: str | Path | None = None,
        scenario: str | Path | Mapping[str, Any] | None = None,
        report: str | Path | None = None,
        _timeline: Timeline | None = None,
    ) -> None:
        self.controller: AvatarController | None = None
        self.addressing = AddresseeTracker(lambda: self.name)
        self.taps: set[Tap] = set()
        self._settings = load_settings(data_dir)
        character = load_persona(persona)
        self._log = EventLog(character.name, _timeline or Timeline())
        self._context, self._choices = Context(self._settings, self._log.emit), {"stt": stt, "llm": llm, "tts": tts}
        self._pipeline = Pipeline(self._context, mode, self._choices)
        self._actions: dict[str, BuilderFunction] = {}
        self._engines: dict[str, PersonaEngine] = {}  # each character keeps its own histories
        paths = [Path(path).expanduser() for path in ([lore] if isinstance(lore, str | Path) else lore or ())]
        self._retriever = EvidenceRetriever(paths, memory, self._context, self._log)
        self._reports = Reports(
            Path(report) if report else None, self._settings.voice_npc_data_dir / "reports", self._log
        )
        engine = self._engine_for(character, load_scenario(scenario, character.phases))
        self._grounder = Grounder(self._settings)
        self._runner = TurnRunner(engine, self._log, self._retriever, self._reports, self._grounder)
        self._text = TextConversation(self._runner, self._log, lambda: self._pipeline.llm)
        self.story = Story(self._runner, self._log, self._require_open)
        self._output = output
        self._closing: contextlib.AsyncExitStack | None = None
        self._joining = False
        self._changing = asyncio.Lock()
        self._session_runner: SessionRunner | None = None

    @property
    def name(self) -> str:
        return self._runner.persona.name

    @property
    def language(self) -> str:
        return self._runner.persona.language

    @property
    def mode(self) -> str:
        return self._pipeline.mode

    @property
    def world(self) -> str | None:
        """The address of the world that the NPC stands in, for others to join."""
        return self.controller.body.avatar.address.url if self.controller else None

    @property
    def faults(self) -> dict[str, str]:
        """For each of `stt`, `llm` and `tts` whose providers all failed when last used, why."""
        return self._pipeline.faults

    @property
    def absence(self) -> tuple[str, str] | None:
        """Unless it is on a transport: whether it is `starting` or has `stopped`, and why."""
        if self._session:
            return None
        return ("stopped", str(self._failure[1]) if self._failure else "") if self._session_runner else ("starting", "")

    @property
    def database(self) -> "Database | None":
        return self._retriever.database

    def report_for(self, visitor: Visitor) -> str:
        """A coach's Markdown report, as it was after this visitor's last feedback. Empty until then."""
        return self._reports.finished.get(visitor.id, "")

    @property
    def status(self) -> Status:
        """State, input level and the transcript so far, for a meter."""
        return self._session.status if self._session else Status("listening", 0.0, 1.0, "")

    @_in_its_language
    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            self._runtime = Runtime.current()
            self._context.shared, self.addressing.floor = self._runtime.shared, self._runtime.floor
            self._log.closed = False
            stack.callback(self._log.close)
            if (output := self._output) is not None:
                recorder = await in_thread(lambda: Recorder(Path(output)))
                stack.push_async_callback(stop, asyncio.create_task(self._record(recorder)))
                self.taps.add(recorder.add)
                stack.callback(self.taps.discard, recorder.add)
            stack.push_async_callback(self._reports.flush)
            stack.push_async_callback(self._retriever.close)
            stack.push_async_callback(self._grounder.close)
            stack.push_async_callback(lambda: self._pipeline.close())  # whichever it is by then
            stack.push_async_callback(self._text.stop_warming)
            await self._pipeline.open(self._runner, Scene())
            stack.push_async_callback(self._runner.actions.close)
            stack.push_async_callback(self._runner.decisions.close)
            stack.push_async_callback(self.despawn)
            self._closing = stack.pop_all()
        return self

    @_in_its_language
    async def __aexit__(self, *exception: object) -> None:
        if self._closing is not None:
            closing, self._closing = self._closing, None
            await closing.aclose()

    async def events(self, *, through_faults: bool = False) -> AsyncIterator[Event]:
        """Every event from the start (the newest 10,000 are kept), until the NPC is closed.

        The fault that takes it off its transport is raised, unless the reader wants to go on `through_faults`.
        """
        async for event in self._log.follow():
            yield event
            if self._failure and event is self._failure[0] and not through_faults:
                raise self._failure[1]

    @_in_its_language
    async def ask(
        self, text: str, *, speaker: str | Visitor | None = None, situation: str | Scene | None = ""
    ) -> Reply:
        """One written reply. History is kept for each speaker."""
        self._require_open()
        return await self._text.answer(check_text(text), scene_for("text", speaker, situation))

    @_in_its_language
    async def greet(self, *, speaker: str | Visitor | None = None) -> Reply | None:
        """In text, the opening line of a persona that speaks first. None if it does not, or already has."""
        self._require_open()
        scene = scene_for("text", speaker, "")
        return await self._text.answer("", scene) if self._runner.owes_greeting(scene.speaker) else None

    @_in_its_language
    async def notice(
        self, text: str, *, speaker: str | Visitor | None = None, situation: str | Scene | None = ""
    ) -> Reply:
        """Tells the character what has happened, and returns its reaction.

        On a transport it is spoken, to whoever is there, as soon as nobody has the floor.
        """
        self._require_open()
        scene, _ = scene_for("text", speaker, situation), self._pipeline.llm
        cue = self._runner.notice(check_text(text))
        if self._session is None:
            return await self._text.answer(cue, scene, is_cue=True)
        said, reply = await self._session.say(cue, is_cue=True)
        if reply.deciding:
            await asyncio.wait([reply.deciding])
        return reply_of(
            said.text, reply.deciding.result() if reply.deciding and not reply.deciding.cancelled() else Decision()
        )

    def action(self, function: F) -> F:
        """Decorates a typed function that the character may call. Its docstring completes "you ..."."""
        action = BuilderFunction.of(function)
        self._actions[folded(action.name)] = action
        return function

    def lookup(self, function: F) -> F:
        """Decorates a typed, read-only function whose result reaches the reply. Its docstring says what it tells."""
        self._runner.lookups.add(BuilderFunction.of(function))
        return function

    def filter(self, function: SentenceFilter) -> SentenceFilter:
        """Decorates a function that gets each sentence before it is spoken, and returns what to say, or None."""
        self._runner.filter = function
        return function

    @_in_its_language
    async def set_persona(self, persona: str | Path | Persona) -> None:
        """Becomes another character, in its voice. If that cannot be loaded, nothing changes."""
        self._require_open()
        character = await asyncio.to_thread(load_persona, persona)
        async with self._changing:
            engine = self._engine_for(character, Scenario())
            is_other_language = character.language != self.language
            with languages.speaking(character.language):
                await self._retriever.make_ready_for(engine)
                await self._pipeline.make_ready_for(character)
            async with self._text.paused():
                await self.interrupt()
                self._runner.engine, self._log.npc = engine, character.name
            if is_other_language and self._session_runner and self._session:  # a recogniser is told at its start
                await self._session_runner.change_mode(await self._pipeline.spoken())
            if self.controller:
                self.controller.body.avatar.rename(character.name)
                self.controller.show_as(character)
            await self._pipeline.warm(self._usual_scene())

    @_in_its_language
    async def set_mode(self, mode: str) -> None:
        """Changes mode without leaving the world. If the new one cannot be opened, nothing changes."""
        self._require_open()
        async with self._changing, self._text.paused(), contextlib.AsyncExitStack() as stack:
            if (mode := check_mode(mode)) == self.mode:
                return
            choices = dict.fromkeys(self._choices) if mode == "realtime" else self._choices
            unused = pipeline = await asyncio.to_thread(Pipeline, self._context, mode, choices)
            stack.push_async_callback(lambda: unused.close())
            await pipeline.open(self._runner, self._usual_scene())
            if self._session_runner and self._session_runner.session:
                await self._session_runner.change_mode(await pipeline.spoken())
            unused, self._pipeline = self._pipeline, pipeline
            for engine in self._engines.values():
                self._fit_to_model(engine)

    async def mute(self, muted: bool = True) -> None:
        """A muted NPC goes on listening, and says nothing, nor the lines that were waiting."""
        self.addressing.own.muted = muted
        if muted and self._session:
            self._session.drop_lines()
            await self.interrupt()

    @_in_its_language
    async def spawn(
        self,
        world: str | None = None,
        at: "str | Spot | None" = None,
        *,
        email: str | None = None,
        password: str | None = None,
        avatar: str | None = None,
        ask_code: "AskCode | None" = None,
    ) -> None:
        """Enters a world as an avatar; without `world`, a local one of its own. Returns once it stands there."""
        from voice_npc.runtime.avatar_controller import AvatarController
        from voice_npc.transports.rp1.discovery import locate
        from voice_npc.transports.rp1.login import ANONYMOUS, choose_account
        from voice_npc.world.server import LocalWorld

        def tell(news: str) -> None:
            self._log.emit(Error(message=news, source="transport"))

        self._require_nowhere()
        async with contextlib.AsyncExitStack() as stack:
            address = await locate(world or (await stack.enter_async_context(LocalWorld())).url)
            email = email if world else ANONYMOUS
            account = choose_account(address.url, self.name, self._settings, email, password, avatar, ask_code)
            controller = await AvatarController.prepare(
                address, account, at, self._settings.voice_npc_data_dir, self.addressing, tell
            )
            controller.show_as(self._runner.persona)
            await self._join(controller.body, stack, controller)

    async def move_to(self, place: "str | Spot") -> bool:
        """Walks to a place or `LAT,LON`. Returns on arrival, or False if it is sent elsewhere first."""
        return await self._controller().perform("go_to", place)

    async def follow(self, visitor: str | Visitor | None = None) -> None:
        """Starts following somebody near, by name or id; by default whoever it talks with, or the nearest person."""
        self._controller().perform("follow", visitor)

    async def teleport(self, place: "str | Spot") -> None:
        """The place becomes its post."""
        self._controller().perform("teleport", place)

    async def perform(self, action: str, place: "str | Spot | None" = None) -> None:
        """Starts any of a world's actions, such as `wave`, `wander` or `return_to_post`."""
        self._controller().perform(action, place)

    @_in_its_language
    async def join(self, transport: Transport) -> None:
        """Starts listening and speaking on any transport. Returns once it is open."""
        async with contextlib.AsyncExitStack() as stack:
            await self._join(transport, stack)

    async def talk(self, *, input_device: str | int | None = None, output_device: str | int | None = None) -> None:
        """Converses through the microphone and loudspeakers, until cancelled."""
        from voice_npc.transports.microphone import Microphone

        await self.join(Microphone(input_device, output_device))
        try:
            await self.wait()
        finally:
            await self.despawn()

    def running(self, transport: Transport) -> contextlib.AbstractContextManager[None]:
        """For a program without asyncio: `with npc.running(transport):` runs the NPC on a thread of its own."""

        @contextlib.asynccontextmanager
        async def joined() -> AsyncIterator[None]:
            async with self:
                await self.join(transport)
                yield
            if self._failure:
                raise self._failure[1]

        return run_in_thread(joined())

    async def probe(self) -> None:
        """Makes one tiny request of a served language model, so that `faults` has a refused key before any turn."""
        await self._pipeline.probe()

    async def wait(self) -> None:
        """Until the NPC has left its transport. Raises what made it leave, if that was a fault."""
        if self._session_runner:
            await self._session_runner.wait()
        if self._failure:
            raise self._failure[1]

    @_in_its_language
    async def say(self, text: str) -> Said:
        """Speaks a line as soon as nobody has the floor, and returns when it is over."""
        if self._session is None:
            raise InputError(f"{self.name} has nowhere to speak. Call spawn() or join() first.")
        said, _ = await self._session.say(check_text(text))
        return said

    @_in_its_language
    async def interrupt(self) -> None:
        """Stops the reply that is being made or spoken."""
        if self._session:
            await self._session.interrupt()

    async def despawn(self) -> None:
        """Leaves the world, or any other transport. The NPC keeps its history and may join again."""
        if self._session_runner:
            await self._session_runner.leave()

    @property
    def _session(self) -> Session | None:
        return self._session_runner.session if self._session_runner else None

    @property
    def _failure(self) -> tuple[Event, Exception] | None:
        return self._session_runner.failure if self._session_runner else None

    def _controller(self) -> "AvatarController":
        if self.controller is None:
            raise InputError(f"{self.name} has no body to move. Call spawn() first.")
        return self.controller

    def _usual_scene(self) -> Scene:
        return self.controller.body.scene if self.controller else Scene()

    def _engine_for(self, persona: Persona, scenario: Scenario) -> PersonaEngine:
        earlier = self._engines.get(persona.key)
        if earlier and earlier.persona == persona:
            return earlier
        engine = self._engines[persona.key] = PersonaEngine(persona, self._actions, scenario)
        self._fit_to_model(engine)
        if earlier:
            engine.take_over_from(earlier)
        return engine

    def _fit_to_model(self, engine: PersonaEngine) -> None:
        engine.max_history = engine.persona.history_messages or self._pipeline.max_history

    def _require_open(self) -> None:
        if self._closing is None:
            raise InputError("Use the NPC inside `async with SmartNPC(...) as npc:`.")

    def _require_nowhere(self) -> None:
        self._require_open()
        if self._session or self._joining:
            raise InputError(f"{self.name} is already somewhere. Call despawn() first.")

    async def _join(
        self,
        transport: Transport,
        stack: contextlib.AsyncExitStack,
        controller: "AvatarController | None" = None,
    ) -> None:
        self._require_nowhere()
        self._joining = True
        try:
            await self.despawn()
            mode = await self._pipeline.spoken()
            if controller:  # what it can do there is part of the prompt's prefix
                with contextlib.suppress(ProviderError):  # the first reply will meet the same fault, and report it
                    await self._pipeline.warm(controller.body.scene)
            await transport.open()
        finally:
            self._joining = False
        self.controller = controller
        stack.callback(setattr, self, "controller", None)
        stack.push_async_callback(transport.close)
        self._session_runner = SessionRunner(
            mode,
            lambda mode: Session(transport, mode, self._log, self.addressing, self.taps),
            stack.pop_all(),
            self._log,
        )
        await asyncio.sleep(0)  # a task that is cancelled before it starts would not close the transport

    async def _record(self, recorder: Recorder) -> None:
        try:
            await recorder.run()
        except VoiceNPCError as error:  # the conversation matters more than its recording
            self._log.emit(Error(message=str(error), source="output"))
