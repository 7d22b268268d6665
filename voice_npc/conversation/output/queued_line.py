"""What waits for the floor, as opposed to speech, which takes it."""

from dataclasses import dataclass

from voice_npc.conversation.output.reply import Finished
from voice_npc.scene import Scene


@dataclass(frozen=True)
class QueuedLine:
    text: str
    scene: Scene
    finished: Finished | None = None
    scripted: bool = False
    """A line to say, as opposed to one to answer. Without text it is the greeting."""
    fault_source: str = ""
    """Set for the persona's fault line."""
    is_cue: bool = False
    """To be remarked on, though no visitor said it."""
    peer: str | None = None
    """The NPC that this is small talk with."""
    turns_left: int = 0
    speech_end: float | None = None
    """For words that another NPC heard, so that the time to answer counts from the visitor's last sound."""
