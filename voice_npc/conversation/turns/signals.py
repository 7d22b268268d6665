"""What the turn-taking core is told, besides the recogniser's reports, and what it commands."""

from dataclasses import dataclass

from voice_npc.providers.protocols import TurnReport


@dataclass(frozen=True)
class VoiceBegan:
    """One frame sounded like speech: enough to hold a reply back."""


@dataclass(frozen=True)
class VoiceSustained:
    """About 100 ms did: enough to pause a reply."""


@dataclass(frozen=True)
class VoiceStopped:
    silent_for_s: float


@dataclass(frozen=True)
class ReplyReady:
    """The reply has its first audio, or will never have any."""

    reply: int


@dataclass(frozen=True)
class ReplyEnding:
    """So little is left that someone who speaks now is answering it, not interrupting."""

    reply: int


@dataclass(frozen=True)
class ReplyOver:
    reply: int


@dataclass(frozen=True)
class Silenced:
    """The program wants the NPC to stop, whatever it was about to say."""


Signal = TurnReport | VoiceBegan | VoiceSustained | VoiceStopped | ReplyReady | ReplyEnding | ReplyOver | Silenced


@dataclass(frozen=True)
class StartDraft:
    """Start making a reply, out of earshot."""

    reply: int
    text: str
    speech_end: float


@dataclass(frozen=True)
class Drop:
    """Forget a draft."""

    reply: int


@dataclass(frozen=True)
class EndTurn:
    """Ask the recogniser for `Ended`."""


@dataclass(frozen=True)
class Announce:
    """These words are final. Each word is announced once."""

    text: str
    opens_turn: bool
    addressed: bool


@dataclass(frozen=True)
class Play:
    reply: int


@dataclass(frozen=True)
class Pause:
    reply: int


@dataclass(frozen=True)
class Resume:
    reply: int


@dataclass(frozen=True)
class Conclude:
    """Commit as much of the reply as was heard, and play no more of it."""

    reply: int
    interrupted: bool


Command = StartDraft | Drop | EndTurn | Announce | Play | Pause | Resume | Conclude
