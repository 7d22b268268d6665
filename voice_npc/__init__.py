"""Characters that hear, think, speak and act in shared worlds."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from voice_npc.errors import VoiceNPCError
    from voice_npc.npc import SmartNPC
    from voice_npc.scene import Action, Scene, TypedMessage, Visitor
    from voice_npc.transports.game import GameTransport
    from voice_npc.transports.protocol import Inbound, Outbound, Transport

__all__ = [
    "Action",
    "GameTransport",
    "Inbound",
    "Outbound",
    "Scene",
    "SmartNPC",
    "Transport",
    "TypedMessage",
    "Visitor",
    "VoiceNPCError",
]
_HOMES = ("errors", "scene", "transports.protocol", "transports.game", "npc")  # lightest first


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that `voice-npc --help` answers at once."""
    if name in __all__:
        modules = (importlib.import_module(f"{__name__}.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
