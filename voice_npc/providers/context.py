"""What every provider is built with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from voice_npc.events import Event
from voice_npc.settings import Settings
from voice_npc.util.sharing import SharedResources


@dataclass
class Context:
    settings: Settings
    emit: Callable[[Event], object] = lambda event: None
    shared: SharedResources = field(default_factory=SharedResources)
    """A runtime puts its own here before anything is opened."""
