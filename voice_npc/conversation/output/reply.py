"""One spoken reply in the making, and the protocol of what makes it."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from voice_npc.audio.playout import Playout
from voice_npc.dialogue.reply_text import Audience
from voice_npc.dialogue.turn import Turn
from voice_npc.events import Event, Said, Timing
from voice_npc.personas.actions import Decision
from voice_npc.scene import Scene


def _now() -> float:
    return asyncio.get_running_loop().time()


@dataclass
class SpokenReply:
    """Audio goes only into the reply's own playout, so nothing that arrives after it is abandoned can be played."""

    text: str
    """What it answers or, if `scripted`, what it says. A scripted reply with no text is the persona's greeting."""
    scene: Scene
    scripted: bool = False
    speech_end: float = field(default_factory=_now)
    is_cue: bool = False

    playout: Playout = field(default_factory=Playout)
    turn: Turn | None = None
    deciding: "asyncio.Task[Decision] | None" = None
    """Started once the words are written. It may outlast the speech, and nothing waits for it."""
    commit: Callable[[str, bool], Sequence[Event]] = lambda delivered, cut_short: ()
    """Set by the responder; called once, with the words that were heard, and never for a dropped draft."""
    settle: Callable[[], None] = lambda: None
    """Set by the responder; called once no more of it will be played, whether it was dropped or is committed."""
    apology_from: int | None = None
    """The phrase at which, after a fault, the reply ends and the persona's fault line begins."""
    fault_source: str = ""
    live: asyncio.Event = field(default_factory=asyncio.Event)
    """Set while the visitor is waiting for it."""
    worthwhile: asyncio.Event = field(default_factory=asyncio.Event)
    """Clear while the visitor seems to be going on."""

    began: float = field(default_factory=_now)
    first_text: float | None = None
    first_audio: float | None = None

    @property
    def audience(self) -> Audience:
        return Audience(lambda: self.playout.queued_s, self.live.is_set, self.worthwhile.wait)

    def note_text(self) -> None:
        self.first_text = _now() if self.first_text is None else self.first_text

    def note_audio(self) -> None:
        self.first_audio = _now() if self.first_audio is None else self.first_audio

    def timing(self) -> Timing:
        """To be called as the first slice goes out."""
        audio = _now() if self.first_audio is None else self.first_audio
        text = audio if self.first_text is None else self.first_text
        return Timing(
            stt_ms=round((self.began - self.speech_end) * 1000),
            llm_ms=round((text - self.began) * 1000),
            tts_ms=round((audio - text) * 1000),
            response_ms=round((_now() - self.speech_end) * 1000),
        )


Finished = asyncio.Future[tuple[Said, SpokenReply]]


class Responder(Protocol):
    """What differs between modes."""

    async def prepare(self, text: str, scene: Scene) -> None:
        """Idle work that makes the reply sooner, given the visitor's words so far."""

    def forget(self, text: str) -> None:
        """These words were not meant for the NPC, so no later reply may draw on them."""

    async def respond(self, reply: SpokenReply) -> None:
        """Fills the reply's playout. It has no other effect until `reply.commit` is called."""
