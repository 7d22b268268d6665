"""Orders in plain words, such as "ally, come here". The usual forms are read by rule, and the rest by a classifier."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from voice_npc.dialogue.classifier import Classes, Classifier, Label
from voice_npc.dialogue.impressions import WISH, Impressions
from voice_npc.language.commands import Verb, place_in, read_command
from voice_npc.providers.local.reader import Reader
from voice_npc.sight.chart import Point
from voice_npc.util.documents import read_toml

OVERRIDE_S = 6.0
MAX_WALK_S = 60.0
_MEANT = 0.35  # set with `python -m benchmarks.commands --set tuning`
_MAX_WORDS = 24


@dataclass(frozen=True)
class Command:
    verb: Verb
    point: Point | None = None
    """Where to go, or what to flee from."""
    words: str = ""
    place: str = ""

    @property
    def meaning(self) -> str:
        said = {"come": "come here", "flee": "keep away", "go": f"go to the {self.place}", "collect": "pick up a coin"}
        return said.get(self.verb, self.verb)


def _command(verb: Verb, place: str, words: str, places: Mapping[str, Point], speaker_at: Point | None) -> Command:
    return Command(verb, places[place] if place else speaker_at if verb in ("come", "flee") else None, words, place)


def command_in(words: str, places: Mapping[str, Point], speaker_at: Point | None) -> Command | None:
    order = read_command(words, places)
    return order and _command(*order, words, places, speaker_at)


@functools.cache
def verbs() -> Classes:
    examples = read_toml(Path(__file__).with_suffix(".toml"), "examples")
    return Classes("command", "", tuple(Label(name, "", tuple(lines)) for name, lines in examples.items()))


async def command_meant(
    words: str, places: Mapping[str, Point], speaker_at: Point | None, classifier: Classifier, reader: Reader | None
) -> Command | None:
    """`words` are all that was said but the names. Its little words tell a command from a remark."""
    if not 0 < len(words.split()) <= _MAX_WORDS:
        return None
    place, general = place_in(words, places)
    [odds] = await classifier.odds(verbs(), [general], Impressions(reader, WISH) if reader else None)
    verb = max(odds, key=odds.__getitem__)
    if place and verb in ("come", "stop"):  # "wait in the blue zone"
        verb, odds = "go", {"go": odds["go"] + odds[verb]}
    if verb == "chat" or odds[verb] < _MEANT or (verb == "go" and not place):
        return None
    return _command(cast(Verb, verb), place if verb == "go" else "", words, places, speaker_at)
