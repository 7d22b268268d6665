"""A spoken conversation: on every tick, a slice comes in, the turn-taking core decides, and a slice may go out."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import assert_never

from voice_npc.audio import TICKS_PER_S, Samples, peak, silence
from voice_npc.audio.pacer import Tick, ticks
from voice_npc.audio.recorder import Recorder
from voice_npc.conversation import signals
from voice_npc.conversation.announcer import Announcer
from voice_npc.conversation.ear import Ear
from voice_npc.conversation.listener import Listener
from voice_npc.conversation.modes import Mode
from voice_npc.conversation.mouth import Mouth
from voice_npc.conversation.reply import SpokenReply
from voice_npc.conversation.turns import TurnTaking
from voice_npc.errors import InputError, ProviderError, TransportError
from voice_npc.events import Error, EventLog, Said
from voice_npc.providers.protocols import Frame, Partial, TurnReport
from voice_npc.scene import Scene, Visitor
from voice_npc.tasks import task_group
from voice_npc.transports.protocol import Inbound, Outbound, State, Transport

ECHO_HOLD_OFF_S = 0.8  # echo mode is deaf while it speaks and this long after, or it would repeat itself for ever
MAX_WAITING_LINES = 64


@dataclass(frozen=True)
class Status:
    """A snapshot for a meter."""

    state: State
    peak: float
    gain: float
    transcript: str


@dataclass(frozen=True)
class _Line:
    text: str
    scene: Scene
    finished: "asyncio.Future[Said] | None" = None
    scripted: bool = False
    """A line to say, as opposed to one to answer."""
    fault_source: str = ""
    """Set for the persona's fault line."""


class Session:
    def __init__(self, transport: Transport, mode: Mode, log: EventLog, recorder: Recorder | None = None) -> None:
        self._transport, self._mode, self._log, self._recorder = transport, mode, log, recorder
        self._core = TurnTaking(mode.mind.manners(Visitor()))
        self._ear = Ear(mode.detector, transport.input_gain)
        self._announcer = Announcer(log, mode.transcripts)
        self._clock = asyncio.get_running_loop().time
        self._signals: deque[signals.Signal] = deque()  # emptied on every tick
        self._lines: deque[_Line] = deque()
        self._scene = self._turn_scene = Scene()
        self._listener = Listener(mode.stt, mode.names, self._report, self._apologise)
        self._preparing: asyncio.Task[None] | None = None
        self._unprepared = True
        self._greeted: object = None
        self._present = Visitor()
        self._last_sound = float("-inf")
        self._events_passed = log.count
        self._peak = 0.0

    @property
    def status(self) -> Status:
        transcript = self._mode.transcripts.fill_in(self._core.transcript)
        return Status(self._state(self._clock()), self._peak, self._ear.agc.gain, transcript)

    def say(self, text: str) -> "asyncio.Future[Said]":
        """Queues a line for when nobody has the floor."""
        if len(self._lines) >= MAX_WAITING_LINES:
            raise InputError(f"{MAX_WAITING_LINES} lines are already waiting to be said.")
        finished: asyncio.Future[Said] = asyncio.get_running_loop().create_future()
        self._lines.append(_Line(text, self._scene, finished, scripted=True))
        return finished

    async def interrupt(self) -> None:
        self._signals.append(signals.Silenced())
        self._decide(self._clock())

    async def run(self) -> None:
        """Until the transport ends or this is cancelled."""
        first_tick = round(self._log.timeline.now() * TICKS_PER_S)
        async with task_group() as self._group:
            self._mouth = Mouth(self._mode, self._log, self._group)
            recognising = self._group.create_task(self._listener.run())
            try:
                async for tick in ticks():
                    if (inbound := self._transport.read()) is None:
                        break
                    sent = self._tick(tick, inbound)
                    if self._recorder:
                        self._recorder.add(first_tick + tick.index, inbound.audio, sent)
            finally:
                self._carry_out(self._core.finish())
                self._announcer.flush(final=True)
                for line in self._lines:
                    if line.finished and not line.finished.done():
                        line.finished.set_exception(TransportError("The NPC left before it could say the line."))
                self._stop_preparing()
                recognising.cancel()

    def _tick(self, tick: Tick, inbound: Inbound) -> Samples | None:
        now = self._clock()
        self._listen(inbound, now)
        self._announcer.flush()
        self._signals.extend(self._mouth.progress())
        self._decide(now)
        self._take_line(now)
        self._carry_out(self._core.advance(now))
        self._decide(now)
        if self._unprepared:
            self._prepare()

        self._mouth.set_urgency(live=self._core.state(now) == "thinking", doubtful=self._core.draft_is_doubtful)
        if tick.missed:
            return None
        sent = self._mouth.next_slice()
        if sent is not None:
            self._last_sound = now
        events, self._events_passed = self._log.since(self._events_passed), self._log.count
        self._transport.write(Outbound(sent, self._state(now), tuple(events)))
        return sent

    def _state(self, now: float) -> State:
        state = self._core.state(now)
        return "thinking" if self._lines and state == "listening" else state

    def _listen(self, inbound: Inbound, now: float) -> None:
        self._scene = inbound.scene
        if self._turn_scene.speaker.id is None:  # nobody has spoken yet, so read ahead for whoever is there
            self._turn_scene = self._scene
        if self._scene.speaker != self._present and self._state(now) == "listening":
            # A visitor who comes back has a history to be read, which is best done before they speak.
            self._present = self._scene.speaker
            if self._present.is_known:
                self._turn_scene, self._unprepared = self._scene, True
        self._peak = max(peak(inbound.audio), self._peak * 0.9)
        for problem in inbound.problems:
            self._log.emit(Error(message=problem, source="transport"))
        for message in inbound.messages:
            if len(self._lines) < MAX_WAITING_LINES:
                self._lines.append(_Line(message.text, message.scene))
            else:
                self._log.emit(
                    Error(message=f"Too many lines are waiting; refused: {message.text}", source="transport")
                )

        speaking = self._core.state(now) == "speaking"
        deaf = self._mode.echo and (speaking or now - self._last_sound < ECHO_HOLD_OFF_S)
        for item in self._ear.push(silence(len(inbound.audio)) if deaf else inbound.audio, playing=speaking):
            if not isinstance(item, Frame):
                self._signals.append(item)
            else:
                self._listener.recognition.feed(item)
            if isinstance(item, signals.VoiceSustained):
                self._turn_scene = self._scene
                self._core.manners = self._mode.mind.manners(self._scene.speaker)
                self._unprepared = self._listener.somebody_spoke = True

    def _take_line(self, now: float) -> None:
        newcomer = self._mode.mind.engine, self._scene.speaker  # tried once, even if the greeting fails
        greets = not self._mode.echo and newcomer != self._greeted and self._mode.mind.owes_greeting(newcomer[1])
        if not (self._lines or greets) or (reply_id := self._core.take_floor(now)) is None:
            return
        if not self._lines:
            self._greeted = newcomer
        line = self._lines.popleft() if self._lines else _Line("", self._scene, scripted=True)
        self._log.turn += 1
        self._turn_scene = line.scene
        if line.text and not line.scripted:
            self._announcer.add(line.text, line.scene.speaker)
        self._stop_preparing()
        reply = SpokenReply(line.text, line.scene, line.scripted, now, fault_source=line.fault_source)
        self._mouth.draft(reply_id, reply, line.finished)

    def _decide(self, now: float) -> None:
        while self._signals:
            self._carry_out(self._core.handle(self._signals.popleft(), now))

    def _carry_out(self, commands: Iterable[signals.Command]) -> None:
        for command in commands:
            match command:
                case signals.Draft(reply_id, text, speech_end):
                    self._stop_preparing()
                    self._mouth.draft(reply_id, SpokenReply(text, self._turn_scene, speech_end=speech_end))
                case signals.Drop(reply_id):
                    self._mouth.drop(reply_id)
                case signals.EndTurn():
                    self._listener.recognition.end_turn()
                case signals.Announce(text, opens_turn):
                    self._log.turn += opens_turn
                    self._announcer.add(text, self._turn_scene.speaker)
                    if self._mode.echo:
                        self._log.emit(self._ear.take_level())
                case signals.Play(reply_id):
                    self._mouth.play(reply_id)
                case signals.Pause(reply_id):
                    self._mouth.pause(reply_id)
                case signals.Resume(reply_id):
                    self._mouth.resume(reply_id)
                case signals.Conclude(reply_id, interrupted):
                    self._mouth.conclude(reply_id, interrupted=interrupted)
                    self._core.manners = self._mode.mind.manners(self._turn_scene.speaker)
                    self._unprepared = True
                case _:
                    assert_never(command)

    def _stop_preparing(self) -> None:
        """Left running beside a draft, it would undo the draft's work in the model's cache."""
        self._unprepared = False
        if self._preparing:
            self._preparing.cancel()

    def _prepare(self) -> None:
        self._stop_preparing()
        self._preparing = self._group.create_task(self._prepare_quietly())

    async def _prepare_quietly(self) -> None:
        with contextlib.suppress(ProviderError):  # the reply will meet the same fault, and report it
            await self._mode.responder.prepare(self._core.transcript, self._turn_scene)

    def _report(self, report: TurnReport) -> None:
        self._unprepared |= isinstance(report, Partial)
        self._signals.append(report)

    def _apologise(self, fault: ProviderError, words_lost: bool) -> None:
        if not any(line.fault_source for line in self._lines):
            self._log.emit(Error(message=str(fault), source="stt"))
            if words_lost:
                self._lines.append(_Line("", self._turn_scene, fault_source="stt"))
