"""The parts that a spoken conversation is made of."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from voice_npc.conversation.output.reply import Responder, SpokenReply
from voice_npc.dialogue.runner import TurnRunner
from voice_npc.providers.protocols import SpeechToText, VoiceDetector
from voice_npc.providers.transcripts import Transcripts


@dataclass(frozen=True)
class Mode:
    detector: VoiceDetector
    stt: SpeechToText
    responder: Responder
    apologise: Callable[[SpokenReply], Awaitable[None]]
    runner: TurnRunner
    transcripts: Transcripts
    names: list[str]
    """For the recogniser to expect: the NPC's own, those of the NPCs around it, and those with a pronunciation."""
    echo: bool
