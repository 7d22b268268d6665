"""What was looked up for a reply, and where it came from."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Evidence:
    kind: Literal["lore", "memory", "gossip", "lookup", "notice"]
    origin: str
    """A passage's headings, a fact's kind, a teller's name, or a function's name."""
    text: str
    """As the model is told it."""
    call: str = ""
    """For a look-up, as in `stock("arrows")`."""
    keywords: tuple[str, ...] = ()
    """Other words that a passage of lore is found by."""
    is_restricted: bool = False
    """It is lore that only some characters know."""

    @property
    def source(self) -> str:
        return f"{self.kind}:{self.origin}".rstrip(":")
