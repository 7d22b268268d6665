"""What the NPCs on one event loop share."""

import asyncio
import weakref
from typing import ClassVar

from voice_npc.conversation.addressing.floor import Floor
from voice_npc.util.sharing import SharedResources


class Runtime:
    """It lasts as long as an NPC holds it.

    `shared` has their language models with each endpoint's limit on requests, their memory stores and their lore.
    The weights of embedded models are shared more widely, by the whole process.
    """

    _by_loop: ClassVar["weakref.WeakValueDictionary[asyncio.AbstractEventLoop, Runtime]"] = (
        weakref.WeakValueDictionary()
    )

    def __init__(self) -> None:
        self.floor = Floor()
        self.shared = SharedResources()

    @classmethod
    def current(cls) -> "Runtime":
        """NPCs are made one by one, with nothing in common but their loop."""
        return cls._by_loop.setdefault(asyncio.get_running_loop(), cls())
