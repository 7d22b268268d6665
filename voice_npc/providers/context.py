"""What every provider is built with."""

from collections.abc import Callable
from dataclasses import dataclass

from voice_npc.events import Event
from voice_npc.settings import Settings


@dataclass(frozen=True)
class Context:
    settings: Settings
    emit: Callable[[Event], object] = lambda event: None
