"""A spoken conversation: on every tick, a slice comes in, the turn-taking core decides, and a slice may go out."""

import asyncio
import contextlib
import functools
from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import assert_never

from voice_npc.audio import SILENT_SLICE, TICKS_PER_S, Samples, peak, rms, silence
from voice_npc.audio.pacer import Tick, ticks
from voice_npc.conversation.addressing.initiative import Initiative
from voice_npc.conversation.addressing.tracker import AddresseeTracker
from voice_npc.conversation.input.announcer import Announcer
from voice_npc.conversation.input.delivery import DeliveryMeter
from voice_npc.conversation.input.processor import InputProcessor
from voice_npc.conversation.input.supervisor import RecognitionSupervisor
from voice_npc.conversation.mode import Mode
from voice_npc.conversation.output.player import ReplyPlayer
from voice_npc.conversation.output.queued_line import QueuedLine
from voice_npc.conversation.output.reply import Finished, SpokenReply
from voice_npc.conversation.turns import signals
from voice_npc.conversation.turns.core import TurnConfig, TurnTaking
from voice_npc.errors import InputError, ProviderError, TransportError
from voice_npc.events import Error, EventLog, Presence, Speaking
from voice_npc.language import wording
from voice_npc.providers.protocols import Frame, Partial, TurnReport
from voice_npc.scene import Scene, TypedMessage, Visitor
from voice_npc.transports.protocol import Inbound, Outbound, State, Transport
from voice_npc.util.tasks import task_group

ECHO_HOLD_OFF_S = 0.8  # echo mode is deaf while it speaks and this long after, or it would repeat itself for ever
MAX_WAITING_LINES = 64
_DOZE_TICKS = 16

Tap = Callable[[int, Samples, Samples | None], None]
"""Gets each tick of the timeline, with what reached the NPC and what it sent."""


@dataclass(frozen=True)
class Status:
    """A snapshot for a meter."""

    state: State
    peak: float
    gain: float
    transcript: str
    caption: str = ""
    """Of the reply that is being spoken."""
    waiting: tuple[str, ...] = ()
    """Lines that are to be said or answered."""


class Session:
    def __init__(
        self, transport: Transport, mode: Mode, log: EventLog, addressing: AddresseeTracker, taps: Collection[Tap]
    ) -> None:
        self._transport, self._mode, self._log, self._taps = transport, mode, log, taps
        self._addressing, addressing.transcripts = addressing, mode.transcripts
        self._core = TurnTaking(self._config(Visitor()), addressing)
        self._initiative = Initiative(mode.runner, addressing)
        self._line: QueuedLine | None = None  # the one being made or said
        self._connected, self._ending = True, False
        self._input = InputProcessor(mode.detector, transport.input_gain, meters=mode.echo)
        self._delivery = DeliveryMeter()
        self._announcer = Announcer(log, mode.transcripts)
        self._clock = asyncio.get_running_loop().time
        self._signals: deque[signals.Signal] = deque()  # emptied on every tick
        self._lines: deque[QueuedLine] = deque()
        self._scene = self._turn_scene = Scene()
        self._recognition = RecognitionSupervisor(mode.stt, mode.names, self._report, self._apologise)
        self._preparing: asyncio.Task[None] | None = None
        self._unprepared = True
        self._present = Visitor()
        self._last_sound = float("-inf")
        self._events_passed = log.count
        self._peak, self._caption = 0.0, ""
        self._dozing: tuple[Inbound, Outbound] | None = None

    @property
    def status(self) -> Status:
        transcript = self._mode.transcripts.fill_in(self._core.transcript)
        return Status(
            self._state(self._clock()),
            self._peak,
            self._input.agc.gain,
            transcript,
            self._caption,
            tuple(each.text for each in self._lines if each.text),
        )

    def say(self, text: str, *, is_cue: bool = False) -> Finished:
        """Queues a line, or a cue to react to, for when nobody has the floor."""
        if self._addressing.own.muted:
            raise InputError(f"{self._log.npc} is muted.")
        if len(self._lines) >= MAX_WAITING_LINES:
            raise InputError(f"{MAX_WAITING_LINES} lines are already waiting to be said.")
        finished: Finished = asyncio.get_running_loop().create_future()
        self._lines.append(QueuedLine(text, self._scene, finished, scripted=not is_cue, is_cue=is_cue))
        return finished

    def drop_lines(self) -> None:
        while self._lines:
            if (finished := self._lines.popleft().finished) and not finished.done():
                finished.set_exception(InputError(f"{self._log.npc} was muted before it could say the line."))

    async def interrupt(self) -> None:
        self._signals.append(signals.Silenced())
        self._decide(self._clock())

    def end(self) -> None:
        """On the next tick, leaving the transport open."""
        self._ending = True

    async def run(self) -> None:
        """Until the transport ends or this is cancelled."""
        self._first_tick = round(self._log.timeline.now() * TICKS_PER_S)
        async with task_group() as self._group:
            self._player = ReplyPlayer(self._mode, self._log, self._group)
            recognising = self._group.create_task(self._recognition.run())
            try:
                async for tick in ticks():
                    if self._ending or (inbound := self._transport.read()) is None:
                        break
                    sent = None if self._dozes_through(tick, inbound) else self._tick(tick, inbound)
                    for tap in self._taps:
                        tap(self._first_tick + tick.index, inbound.audio if inbound.mix is None else inbound.mix, sent)
                if not self._ending:  # a recording is over, but its last action may not have been chosen yet
                    self._carry_out(self._core.finish())
                    await self._mode.runner.decisions.wait()
            finally:
                self._carry_out(self._core.finish())
                self._announcer.flush(final=True)
                for line in self._lines:
                    if line.finished and not line.finished.done():
                        line.finished.set_exception(TransportError("The NPC left before it could say the line."))
                self._stop_preparing()
                recognising.cancel()
                self._addressing.observe(None, "listening", self._clock())

    def _dozes_through(self, tick: Tick, inbound: Inbound) -> bool:
        """While no person is near and nothing changes, most ticks only keep the recogniser and the transport going."""
        if not self._dozing or inbound is not self._dozing[0] or self._lines or self._signals:
            return False
        if tick.index % _DOZE_TICKS == 0:
            return False
        for item in self._input.push(inbound.audio, playing=False):
            if isinstance(item, Frame):
                self._recognition.recognition.feed(item)
        if not tick.missed:
            self._transport.write(self._dozing[1])
        return True

    def _tick(self, tick: Tick, inbound: Inbound) -> Samples | None:
        now, self._dozing = self._clock(), None
        self._look(inbound, now)
        self._listen(inbound.audio, now)
        self._announcer.flush()
        self._signals.extend(self._player.progress())
        self._decide(now)
        self._take_line(now)
        self._carry_out(self._core.advance(now))
        self._decide(now)
        if self._core.has_floor:
            self._addressing.hold_floor()
        if self._unprepared and self._expects_to_answer():
            self._prepare()

        self._player.set_urgency(live=self._core.state(now) == "thinking", doubtful=self._core.draft_is_doubtful)
        if tick.missed:
            return None
        sent = self._player.next_slice(self._first_tick + tick.index)
        if sent is not None:
            self._last_sound = now
        events, self._events_passed = self._log.since(self._events_passed), self._log.count
        if events or self._player.announced:  # the log may hold events back for the store, but the sound does not wait
            events = [*(each for each in events if not isinstance(each, Speaking)), *self._player.announced]
        state, attending, self._caption = self._state(now), self._addressing.attending, self._player.caption
        self._transport.write(outbound := Outbound(sent, state, tuple(events), self._caption, attending))
        is_quiet = state == "listening" and sent is None and not events and inbound.audio is SILENT_SLICE
        if is_quiet and self._input.is_at_rest and inbound.crowd and all(each.is_npc for each in inbound.crowd.people):
            self._dozing = inbound, outbound
        return sent

    def _config(self, visitor: Visitor) -> TurnConfig:
        persona, phase = self._mode.runner.persona, self._mode.runner.engine.phase(visitor)
        exits = (*persona.exit_phrases, *(phase.exit_phrases if phase else ()))
        return TurnConfig(
            persona.interruptible,
            persona.patience_s if not phase or phase.patience_s is None else phase.patience_s,
            (phase and phase.max_turn_s) or persona.max_turn_s,
            functools.lru_cache(1)(lambda text: wording.is_exit(text, exits, persona.name)),  # asked on every tick
            persona.wait_scale,
        )

    def _state(self, now: float) -> State:
        state = self._core.state(now)
        return "thinking" if self._lines and state == "listening" else state

    def _look(self, inbound: Inbound, now: float) -> None:
        self._scene, state = inbound.scene, self._state(now)
        self._addressing.observe(inbound.crowd, state, now)
        if state == "listening":
            # A visitor who comes back has a history to be read, which is best done before they speak.
            if self._turn_scene.speaker.id is None:  # nobody has spoken yet, so read ahead for whoever is there
                self._turn_scene = self._scene
            if self._scene.speaker != self._present:
                self._present = self._scene.speaker
                if self._present.is_known or (inbound.crowd and self._present.id):
                    self._turn_scene, self._unprepared = self._scene, True
        for problem in inbound.problems:
            self._log.emit(Error(message=problem, source="transport"))
        self._player.note_unplayed(inbound.unplayed_slices)
        if inbound.interrupts:
            self._signals.append(signals.Silenced())
        if inbound.connected != self._connected:
            self._connected = inbound.connected
            self._signals.extend(() if self._connected else [signals.Silenced()])
            self._log.emit(Presence(connected=self._connected))
        for message in inbound.messages:
            self._take_message(message)

    def _take_message(self, message: TypedMessage) -> None:
        speaker = message.scene.speaker
        text = self._mode.runner.notice(message.text) if message.is_cue and message.text[:1] != "[" else message.text
        if not (message.is_cue or message.is_own) and not self._addressing.takes_typed(message.text, speaker.id):
            if speaker.id not in self._addressing.blocked:
                self._announcer.add(message.text, speaker, addressed=False)
        elif len(self._lines) >= MAX_WAITING_LINES:
            self._log.emit(Error(message=f"Too many lines are waiting; refused: {message.text}", source="transport"))
        elif not self._addressing.own.muted:
            self._lines.append(QueuedLine(text, message.scene, scripted=message.is_own, is_cue=message.is_cue))

    def _listen(self, audio: Samples, now: float) -> None:
        addressing, speaking = self._addressing, self._core.state(now) == "speaking"
        self._peak = max(0 if audio is SILENT_SLICE else peak(audio), self._peak * 0.9)
        deaf = self._mode.echo and (speaking or now - self._last_sound < ECHO_HOLD_OFF_S)
        deaf = deaf or addressing.is_distraction()
        for item in self._input.push(silence(len(audio)) if deaf else audio, playing=speaking):
            if isinstance(item, Frame):
                self._delivery.push(item.in_speech)
                overheard = addressing.is_outheard and not (self._core.has_floor and addressing.is_challenged())
                self._recognition.recognition.feed(replace(item, overheard=True) if overheard else item)
                continue
            self._signals.append(item)
            if isinstance(item, signals.VoiceBegan) and not self._core.is_in_turn:
                addressing.begin_turn()
                peers = (peer.name() for peer in addressing.peers().values())
                self._mode.names[1:] = [*peers, *self._mode.runner.rare_names]
            if isinstance(item, signals.VoiceSustained):
                self._note_speaker()
                self._core.config = self._config(self._turn_scene.speaker)
                self._unprepared = self._recognition.somebody_spoke = True
        if addressing.crowd and self._core.hears_voice and not deaf:
            self._note_speaker()
            addressing.note_loudness(rms(audio))

    def _note_speaker(self) -> None:
        self._addressing.note_voice()
        in_crowd = self._addressing.crowd is not None
        self._turn_scene = replace(self._scene, speaker=self._addressing.speaker) if in_crowd else self._scene

    def _take_line(self, now: float) -> None:
        own = None if self._mode.echo else self._initiative.next_line(self._scene, now)
        if (self._line and self._line.peer and (self._lines or self._initiative.must_yield(now))) or (
            self._addressing.relayed and self._core.has_floor and self._core.config.interruptible
        ):
            self._carry_out(self._core.handle(signals.Silenced(), now))
        line = self._lines[0] if self._lines else own
        if (
            line is None
            or self._addressing.own.muted
            or not self._connected
            or (reply_id := self._core.take_floor(now)) is None
        ):
            return
        if self._lines:
            self._lines.popleft()
        else:
            self._initiative.begin(line, now)
        self._log.turn += 1
        self._turn_scene, self._line, self._addressing.own.last_active_at = line.scene, line, now
        if line.text and not (line.scripted or line.is_cue):
            self._announcer.add(line.text, line.scene.speaker)
            self._addressing.attend(line.scene.speaker.id or self._addressing.attending)
        self._stop_preparing()
        since = line.speech_end or now
        reply = SpokenReply(line.text, line.scene, line.scripted, since, line.is_cue, fault_source=line.fault_source)
        self._player.draft(reply_id, reply, line.finished)

    def _decide(self, now: float) -> None:
        while self._signals:
            self._carry_out(self._core.handle(self._signals.popleft(), now))

    def _carry_out(self, commands: Iterable[signals.Command]) -> None:
        for command in commands:
            match command:
                case signals.StartDraft(reply_id, text, speech_end):
                    self._stop_preparing()
                    scene = replace(self._turn_scene, delivery=self._delivery.so_far())
                    self._player.draft(reply_id, SpokenReply(text, scene, speech_end=speech_end))
                case signals.Drop(reply_id):
                    self._player.drop(reply_id)
                    self._line = None
                case signals.EndTurn():
                    self._recognition.recognition.end_turn()
                case signals.Announce():
                    self._announce(command)
                case signals.Play(reply_id):
                    self._player.play(reply_id)
                    self._addressing.take_floor(answering=self._line is None)
                case signals.Pause(reply_id):
                    self._player.pause(reply_id)
                case signals.Resume(reply_id):
                    self._player.resume(reply_id)
                case signals.Conclude(reply_id, interrupted):
                    said, line, self._line = self._player.conclude(reply_id, interrupted=interrupted), self._line, None
                    if line:
                        self._initiative.pass_on(line, said)
                    self._core.config = self._config(self._turn_scene.speaker)
                    self._unprepared, self._delivery = True, DeliveryMeter()
                case _:
                    assert_never(command)

    def _announce(self, words: signals.Announce) -> None:
        self._log.turn += words.opens_turn
        if not self._addressing.is_blocked:
            self._announcer.add(words.text, self._turn_scene.speaker, words.addressed)
        self._addressing.settle(words.text, addressed=words.addressed)
        if not words.addressed:
            self._mode.responder.forget(words.text)
        if self._mode.echo:
            self._log.emit(self._input.take_level())

    def _expects_to_answer(self) -> bool:
        """NPCs share their model, so one that reads ahead for other people's talk delays the one that must answer."""
        addressing = self._addressing
        if addressing.crowd is None:
            return True
        if self._core.is_in_turn:
            return bool(addressing.is_addressed(self._core.transcript))
        visitor = addressing.crowd.find(self._turn_scene.speaker.id)
        return visitor is None or addressing.is_turned_to_me(visitor)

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
                self._lines.append(QueuedLine("", self._turn_scene, fault_source="stt"))
