"""Orders in plain words, such as "ally, come here". They are read by rule, so that none waits for a model."""

from collections.abc import Mapping
from dataclasses import dataclass

from voice_npc.language.commands import Verb, read_command
from voice_npc.sight.chart import Point

OVERRIDE_S = 6.0


@dataclass(frozen=True)
class Command:
    verb: Verb
    point: Point | None = None
    """Where to go, or what to flee from."""
    words: str = ""


def command_in(words: str, places: Mapping[str, Point], speaker_at: Point | None) -> Command | None:
    if not (order := read_command(words, places)):
        return None
    verb, place = order
    return Command(verb, places[place] if place else speaker_at if verb in ("come", "flee") else None, words)
