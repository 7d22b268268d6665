"""The turn-taking core: signals and a time in, commands out. No I/O, no clock, no audio.

Signals only update what is known. `advance` then works out what should be happening, so no rule depends on the
order in which the detector, the recogniser and the reply report.

A visitor's words move one way: tentative (the recogniser may revise them), final, announced, answered. A reply is
first a draft, which is dropped if the words change, and is played once the visitor has been silent for long enough.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, assert_never

from voice_npc.conversation.turns.signals import (
    Announce,
    Command,
    Conclude,
    Drop,
    EndTurn,
    Pause,
    Play,
    ReplyEnding,
    ReplyOver,
    ReplyReady,
    Resume,
    Signal,
    Silenced,
    StartDraft,
    VoiceBegan,
    VoiceStopped,
    VoiceSustained,
)
from voice_npc.language import turn_ends, wording
from voice_npc.providers.protocols import MaybeEnded, Partial, Resumed, Started, TurnEnded
from voice_npc.transports.protocol import State

RESUME_AFTER_S = 0.3
ANNOUNCE_AFTER_S = 1.2  # while the reply is not ready, the turn stays open this long for more words
_REPORT_LAG_S = 1.0
_PAUSE_RANGE_S = (0.3, 2.0)
_MAX_PAUSER_BONUS_S = 0.9


@dataclass(frozen=True)
class TurnConfig:
    interruptible: bool = True
    patience_s: float = 0.0
    max_turn_s: float = 60.0
    needs_no_patience: Callable[[str], bool] = lambda text: False
    """For words that cannot be half of a thought, such as "stop the roleplay"."""
    wait_scale: float = 1.0


class FloorPolicy(Protocol):
    """What only a crowd puts in doubt."""

    def is_addressed(self, text: str) -> bool | None:
        """None while it cannot be told."""

    def is_challenged(self) -> bool:
        """Whether the voice that is heard now is reason to pause."""

    def gives_way_to(self, text: str) -> bool: ...

    def may_start(self) -> bool: ...


@dataclass
class _Reply:
    id: int
    text: str = ""
    ready: bool = False
    unconditional: bool = False
    """Played as soon as it is ready, whoever is talking."""
    protected: bool = False
    paused: bool = False
    ending: bool = False


class TurnTaking:
    def __init__(self, config: TurnConfig, policy: FloorPolicy) -> None:
        self.config, self._policy = config, policy
        self._ids = itertools.count(1)
        self._commands: list[Command] = []
        self._draft: _Reply | None = None
        self._playing: _Reply | None = None

        self._voice = self._sustained = False
        self._voice_began = self._voice_end = self._words_end = float("-inf")
        self._turn_began: float | None = None
        self._longest_pause_s = 0.0
        self._may_be_pausing = False

        self._turn_open = self._recognising = self._awaiting_end = self._overdue = self._unwanted = False
        self._tentative = self._final = self._announced = ""

    def state(self, now: float) -> State:
        if self._playing and not self._playing.paused:
            return "speaking"
        if self._draft and (self._draft.unconditional or self._silent_for(self._patience_s(), now)):
            return "thinking"
        return "listening" if self._idle else "hearing"

    @property
    def draft_is_doubtful(self) -> bool:
        """The visitor may be adding to the turn, so more work on the draft may be wasted."""
        return self._sustained and self._draft is not None and not self._draft.unconditional

    @property
    def has_floor(self) -> bool:
        return self._playing is not None

    @property
    def is_in_turn(self) -> bool:
        """A visitor's words are not yet dealt with."""
        return self._turn_open or bool(self.transcript)

    @property
    def hears_voice(self) -> bool:
        return self._sustained

    @property
    def transcript(self) -> str:
        """The turn so far."""
        return _join(self._announced, self._unannounced)

    def take_floor(self, now: float) -> int | None:
        """The id for a reply that answers no speech, such as a scripted line. None while a turn is going on."""
        if not self._idle or now - self._voice_end < turn_ends.AFTER_STATEMENT_S:
            return None
        self._draft = _Reply(next(self._ids), unconditional=True)
        return self._draft.id

    def handle(self, signal: Signal, now: float) -> list[Command]:
        match signal:
            case VoiceBegan() | VoiceSustained() | VoiceStopped():
                self._note_voice(signal, now)
            case Started() | Resumed() | Partial() | MaybeEnded() | TurnEnded():
                self._note_report(signal, now)
            case ReplyReady(reply):
                if self._draft and self._draft.id == reply:
                    self._draft.ready = True
            case ReplyEnding(reply):
                if self._playing and self._playing.id == reply:
                    self._playing.ending = True
            case ReplyOver(reply):
                if self._playing and self._playing.id == reply:
                    self._conclude(interrupted=False)
                    self._longest_pause_s /= 2
                    self._may_be_pausing = False
            case Silenced():
                self._silence()
            case _:
                assert_never(signal)
        return self.advance(now)

    def advance(self, now: float) -> list[Command]:
        if self._playing:
            self._hold_floor(self._playing, now)
        if not self._playing and not self._unwanted:
            self._take_turn(now)
        commands, self._commands = self._commands, []
        return commands

    def finish(self) -> list[Command]:
        """The conversation is over: nothing heard or said may go unreported."""
        self._final, self._tentative = self._unannounced, ""
        self._silence()
        commands, self._commands = self._commands, []
        return commands

    def _note_voice(self, signal: VoiceBegan | VoiceSustained | VoiceStopped, now: float) -> None:
        if isinstance(signal, VoiceBegan):
            self._voice, self._voice_began = True, now
        elif isinstance(signal, VoiceSustained):
            self._sustained = True
            pause_s = self._voice_began - self._voice_end
            if self._may_be_pausing and _PAUSE_RANGE_S[0] <= pause_s <= _PAUSE_RANGE_S[1]:
                self._longest_pause_s = max(self._longest_pause_s, pause_s)
            self._may_be_pausing = True
        else:
            if self._sustained:
                self._voice_end = now - signal.silent_for_s
            self._voice = self._sustained = False

    def _note_report(self, report: Started | Resumed | Partial | MaybeEnded | TurnEnded, now: float) -> None:
        if self._turn_began is None and not isinstance(report, TurnEnded):
            self._turn_began = now
        self._turn_open = not isinstance(report, TurnEnded)
        self._recognising = isinstance(report, Started | Resumed | Partial)
        if isinstance(report, Started | Resumed):
            self._awaiting_end = self._unwanted = False
            return
        if wording.words(report.text) != wording.words(self._tentative):
            # Patience counts from the last word, so a cough after it does not start the wait again.
            # A recogniser may hear words that the detector missed; then all that is known is that they are over.
            missed = self._voice_end < (now if self._turn_began is None else self._turn_began) - _REPORT_LAG_S
            self._words_end = now if missed else self._voice_end
        self._tentative = report.text
        if isinstance(report, MaybeEnded):
            self._awaiting_end = report.await_end
        elif isinstance(report, TurnEnded):
            self._final, self._tentative, self._awaiting_end = self._unannounced, "", False
            if self._unwanted:
                self._silence()
            elif self._overdue:
                self._answer_overdue_turn(now)

    def _hold_floor(self, reply: _Reply, now: float) -> None:
        if reply.ending and not reply.paused:
            return
        words = self._unannounced
        wants_floor = bool(words) and not turn_ends.is_backchannel(words) and self._policy.gives_way_to(words)
        if self.config.interruptible and not reply.protected:
            if wants_floor:
                return self._conclude(interrupted=True)
            if self._sustained and not reply.paused and self._policy.is_challenged():
                reply.paused = True
                self._commands.append(Pause(reply.id))
        if reply.paused and now - self._voice_began > self.config.max_turn_s:
            reply.protected = True  # a noise that the detector takes for endless speech
        elif wants_floor or not self._quiet or now - self._voice_end < RESUME_AFTER_S or not self._close_turn():
            return
        if self._final:
            self._commands.append(Announce(self._final, False, self._policy.is_addressed(self._final) is not False))
        self._final, self._turn_began, self._may_be_pausing = "", None, False
        if reply.paused:
            reply.paused = False
            self._commands.append(Resume(reply.id))

    def _take_turn(self, now: float) -> None:
        if self._draft and self._draft.unconditional:
            if self._draft.ready and self._policy.may_start():
                self._play(self._draft)
            return
        if self._draft and wording.words(self._draft.text) != wording.words(self.transcript):
            self._drop()
        if not self._quiet:
            if self._turn_began is not None and now - self._turn_began > self.config.max_turn_s and not self._overdue:
                self._overdue = True
                self._commands.append(EndTurn())
            return
        if (addressed := not self.transcript or self._policy.is_addressed(self.transcript)) is None:
            return
        if not addressed:
            return self._stay_out(now)
        if self.transcript and not self._draft:
            self._begin_draft()
        ready = self._draft is not None and self._draft.ready and self._policy.may_start()
        if not self._silent_for(max(self._patience_s(), 0 if ready else ANNOUNCE_AFTER_S), now):
            return
        if self._close_turn():
            self._announce()
            if self._draft and ready:
                self._play(self._draft)
            elif not self._draft:
                self._turn_began, self._may_be_pausing = None, False

    def _stay_out(self, now: float) -> None:
        """The usual wait holds here too, since the NPC's name may yet follow."""
        self._drop()
        if self._silent_for(turn_ends.wait_after(self.transcript), now) and self._close_turn():
            self._announce()
            self._announced, self._turn_began, self._may_be_pausing = "", None, False

    def _answer_overdue_turn(self, now: float) -> None:
        """Speech that never stops would also interrupt the reply at once, so this one is protected."""
        self._overdue, self._turn_began, self._words_end = False, None, now
        self._drop()
        self._announce()
        if self.transcript and self._policy.is_addressed(self.transcript) is False:
            self._announced = ""
        elif self.transcript and not self._playing:
            draft = self._begin_draft()
            draft.unconditional = draft.protected = True

    def _close_turn(self) -> bool:
        """Whether all words are final. If not, the recogniser is asked once to make them so."""
        if self._turn_open and not self._awaiting_end:
            self._awaiting_end = True
            self._commands.append(EndTurn())
        return not self._turn_open

    def _begin_draft(self) -> _Reply:
        self._draft = _Reply(next(self._ids), self.transcript)
        self._commands.append(StartDraft(self._draft.id, self._draft.text, self._words_end))
        return self._draft

    def _announce(self) -> None:
        if self._final:
            addressed = self._policy.is_addressed(self.transcript) is not False
            self._commands.append(Announce(self._final, addressed and not self._announced, addressed))
            self._announced, self._final = _join(self._announced, self._final), ""

    def _play(self, draft: _Reply) -> None:
        self._playing, self._draft, self._announced, self._turn_began = draft, None, "", None
        self._commands.append(Play(draft.id))

    def _drop(self) -> None:
        if self._draft:
            self._commands.append(Drop(self._draft.id))
            self._draft = None

    def _conclude(self, *, interrupted: bool) -> None:
        if self._playing:
            self._commands.append(Conclude(self._playing.id, interrupted))
            self._playing = None

    def _silence(self) -> None:
        self._conclude(interrupted=True)
        self._drop()
        self._announce()
        self._announced = ""
        # Words that the recogniser still holds must not be answered after all when it hands them over.
        self._unwanted = self._quiet and bool(self._tentative)
        if self._unwanted:
            self._close_turn()

    @property
    def _unannounced(self) -> str:
        return _join(self._final, self._tentative)

    @property
    def _quiet(self) -> bool:
        return not self._voice and not self._recognising

    @property
    def _idle(self) -> bool:
        return self._quiet and not (self._playing or self._draft or self._turn_open or self.transcript)

    def _silent_for(self, seconds: float, now: float) -> bool:
        return self._quiet and now - (self._words_end if self.transcript else self._voice_end) >= seconds

    def _patience_s(self) -> float:
        pauser_bonus_s = min(0.75 * self._longest_pause_s, _MAX_PAUSER_BONUS_S)
        usual_s = self.config.wait_scale * (turn_ends.wait_after(self.transcript) + pauser_bonus_s)
        patient = self.config.patience_s > usual_s and not self.config.needs_no_patience(self.transcript)
        return self.config.patience_s if patient else usual_s


def _join(first: str, second: str) -> str:
    return f"{first} {second}".strip()
