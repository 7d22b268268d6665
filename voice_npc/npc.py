"""`SmartNPC` joins a persona, a conversation and a transport."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from voice_npc.audio.recorder import Recorder
from voice_npc.background import run_in_thread
from voice_npc.conversation.knowledge import Knowledge
from voice_npc.conversation.mind import Mind
from voice_npc.conversation.modes import Pipeline
from voice_npc.conversation.reports import Reports
from voice_npc.conversation.session import Session, Status
from voice_npc.conversation.speech import SentenceFilter
from voice_npc.conversation.text import Reply, TextConversation
from voice_npc.errors import InputError, VoiceNPCError
from voice_npc.events import Error, Event, EventLog, Said, Timeline
from voice_npc.personas.actions import OwnAction, folded
from voice_npc.personas.engine import PersonaEngine
from voice_npc.personas.files import load_persona
from voice_npc.personas.persona import Persona
from voice_npc.personas.phases.scenario import Scenario, load_scenario
from voice_npc.providers.context import Context
from voice_npc.providers.protocols import LanguageModel, SpeechToText, TextToSpeech
from voice_npc.scene import Scene, Visitor, check_text, scene_for
from voice_npc.settings import load_settings
from voice_npc.tasks import in_thread, stop
from voice_npc.transports.protocol import Transport

if TYPE_CHECKING:
    from voice_npc.transports.rp1.geography import Spot

F = TypeVar("F", bound=Callable[..., Any])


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
        self.world: str | None = None
        """The address of the world that the NPC stands in, for others to join."""
        self._settings = load_settings(data_dir)
        character = load_persona(persona)
        self._log = EventLog(character.name, _timeline or Timeline())
        self._pipeline = Pipeline(Context(self._settings, self._log.emit), mode, {"stt": stt, "llm": llm, "tts": tts})
        self._actions: dict[str, OwnAction] = {}
        self._engines: dict[str, PersonaEngine] = {}  # each character keeps its own histories
        paths = [Path(path).expanduser() for path in ([lore] if isinstance(lore, str | Path) else lore or ())]
        self._knowledge = Knowledge(paths, memory, self._settings, self._log)
        self._reports = Reports(
            Path(report) if report else None, self._settings.voice_npc_data_dir / "reports", self._log
        )
        engine = self._engine_for(character, load_scenario(scenario, character.phases))
        self._mind = Mind(engine, self._log, self._knowledge, self._reports)
        self._text = TextConversation(self._mind, self._log)
        self._output = output
        self._recorder: Recorder | None = None
        self._closing: contextlib.AsyncExitStack | None = None
        self._joining = False
        self._session: Session | None = None
        self._attending: asyncio.Task[None] | None = None
        self._failure: tuple[Event, Exception] | None = None

    @property
    def name(self) -> str:
        return self._mind.persona.name

    @property
    def status(self) -> Status:
        """State, input level and the transcript so far, for a meter."""
        return self._session.status if self._session else Status("listening", 0.0, 1.0, "")

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            self._log.closed = False
            stack.callback(self._log.close)
            if (output := self._output) is not None:
                self._recorder = await in_thread(lambda: Recorder(Path(output)))
                stack.push_async_callback(stop, asyncio.create_task(self._record(self._recorder)))
            for close in (self._reports.flush, self._knowledge.close, self._pipeline.close, self._text.stop_warming):
                stack.push_async_callback(close)
            await self._pipeline.open(self._mind)
            stack.push_async_callback(self._mind.chores.close)
            stack.push_async_callback(self.despawn)
            self._closing = stack.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        if self._closing is not None:
            closing, self._closing = self._closing, None
            await closing.aclose()

    async def events(self) -> AsyncIterator[Event]:
        """Every event from the start (the newest 10,000 are kept), until the NPC is closed or loses its transport."""
        async for event in self._log.follow():
            yield event
            if self._failure and event is self._failure[0]:
                raise self._failure[1]

    async def ask(self, text: str, *, speaker: str | Visitor | None = None, situation: str | Scene = "") -> Reply:
        """One written reply. History is kept for each speaker."""
        self._require_open()
        return await self._text.answer(check_text(text), scene_for("text", speaker, situation), self._pipeline.llm)

    async def greet(self, *, speaker: str | Visitor | None = None) -> Reply | None:
        """In text, the opening line of a persona that speaks first. None if it does not, or already has."""
        self._require_open()
        scene = scene_for("text", speaker, "")
        return (
            await self._text.answer("", scene, self._pipeline.llm) if self._mind.owes_greeting(scene.speaker) else None
        )

    def action(self, function: F) -> F:
        """Decorates a typed function that the character may call. Its docstring completes "you ..."."""
        self._actions[folded(function.__name__)] = OwnAction.of(function)
        return function

    def filter(self, function: SentenceFilter) -> SentenceFilter:
        """Decorates a function that gets each sentence before it is spoken, and returns what to say, or None."""
        self._mind.filter = function
        return function

    async def set_persona(self, persona: str | Path | Persona) -> None:
        """Becomes another character, in its voice. If that cannot be loaded, nothing changes."""
        self._require_open()
        character = await asyncio.to_thread(load_persona, persona)
        engine = self._engine_for(character, Scenario())
        await self._knowledge.make_ready_for(engine)
        await self._pipeline.make_ready_for(character)
        async with self._text.turn:
            await self.interrupt()
            self._mind.engine, self._log.npc = engine, character.name
        await self._pipeline.warm()

    async def spawn(
        self,
        world: str | None = None,
        at: "str | Spot | None" = None,
        *,
        email: str | None = None,
        password: str | None = None,
    ) -> None:
        """Enters a world as an avatar; without `world`, a local one of its own. Returns once it stands there."""
        from voice_npc.transports.rp1.avatar import Avatar
        from voice_npc.transports.rp1.discovery import discover
        from voice_npc.transports.rp1.geography import find_spot
        from voice_npc.transports.rp1.login import Account, choose_account
        from voice_npc.world.server import LocalWorld

        spot = find_spot(at)
        async with contextlib.AsyncExitStack() as stack:
            if world is None:
                url, account = (await stack.enter_async_context(LocalWorld())).url, Account.made_up(self.name)
            else:
                url = await discover(world)
                account = choose_account(url, self.name, self._settings, email, password)
            await self._join(Avatar(url, account, spot), stack)
        self.world = url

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

    async def wait(self) -> None:
        """Until the NPC has left its transport. Raises what made it leave, if that was a fault."""
        if self._attending:
            await asyncio.wait([self._attending])
        if self._failure:
            raise self._failure[1]

    async def say(self, text: str) -> Said:
        """Speaks a line as soon as nobody has the floor, and returns when it is over."""
        if self._session is None:
            raise InputError(f"{self.name} has nowhere to speak. Call spawn() or join() first.")
        return await self._session.say(check_text(text))

    async def interrupt(self) -> None:
        """Stops the reply that is being made or spoken."""
        if self._session:
            await self._session.interrupt()

    async def despawn(self) -> None:
        """Leaves the world, or any other transport. The NPC keeps its history and may join again."""
        if self._attending:
            attending, self._attending = self._attending, None
            if self._session:
                attending.cancel()
            await asyncio.wait([attending])  # without a session it is already leaving, and must be let finish

    def _engine_for(self, persona: Persona, scenario: Scenario) -> PersonaEngine:
        earlier = self._engines.get(persona.key)
        if earlier and earlier.persona == persona:
            return earlier
        engine = self._engines[persona.key] = PersonaEngine(
            persona, self._actions, scenario, frugal=self._pipeline.frugal
        )
        engine.max_history = persona.history_messages or self._pipeline.max_history
        if earlier:
            engine.take_over_from(earlier)
        return engine

    def _require_open(self) -> None:
        if self._closing is None:
            raise InputError("Use the NPC inside `async with SmartNPC(...) as npc:`.")

    async def _join(self, transport: Transport, stack: contextlib.AsyncExitStack) -> None:
        self._require_open()
        if self._session or self._joining:
            raise InputError(f"{self.name} is already somewhere. Call despawn() first.")
        self._joining = True
        try:
            await self.despawn()
            mode = await self._pipeline.spoken()
            await transport.open()
        finally:
            self._joining = False
        stack.push_async_callback(transport.close)
        self._session, self._failure = Session(transport, mode, self._log, self._recorder), None
        self._attending = asyncio.create_task(self._attend(self._session, stack.pop_all()))
        await asyncio.sleep(0)  # a task that is cancelled before it starts would not close the transport

    async def _attend(self, session: Session, stack: contextlib.AsyncExitStack) -> None:
        try:
            async with stack:
                try:
                    await session.run()
                finally:
                    self._session = self.world = None
        except Exception as error:
            self._failure = self._log.emit(Error(message=str(error) or repr(error), source="connection")), error

    async def _record(self, recorder: Recorder) -> None:
        try:
            await recorder.run()
        except VoiceNPCError as error:  # the conversation matters more than its recording
            self._log.emit(Error(message=str(error), source="output"))
