"""The names, parameters, keys, settings and options of the release."""

import copy
import importlib.metadata
import json
from pathlib import Path

import pytest

from tests.release import surface

PINNED = json.loads(Path(__file__).with_name("surface.json").read_bytes())


def test_all_that_the_release_offered_is_still_offered():
    assert list(surface.breaches(PINNED, surface.describe())) == []


def test_the_command_is_installed(command):
    (script,) = importlib.metadata.entry_points(group="console_scripts", name="voice-npc")
    assert callable(script.load()) and "Usage: voice-npc" in command("--help")


@pytest.mark.parametrize(
    ("key", "change", "breaks"),
    [
        ("voice_npc.SmartNPC.ask", None, True),
        ("voice_npc.SmartNPC.ask", {"is": "function"}, True),
        ("voice_npc.SmartNPC.spawn > at", {"position": 2}, True),
        ("voice_npc.SmartNPC.spawn > at", {"kind": "keyword_only"}, True),
        ("voice_npc.Scene > hostile", {"default": True}, True),
        ("voice_npc.events.Outcome > id", {"required": True}, True),
        ("voice_npc.events.Outcome > id", {"default": ""}, False),
        ("voice-npc talk > --text", None, True),
        ("voice-npc dance > argument 1", {"required": True}, False),
        ("persona > pace", {"maximum": 1.5}, True),
        ("persona > pace", {"maximum": 3}, False),
        ("persona > archetype", {"values": ["agent"]}, True),
        ("persona > version", {"values": [1, 2]}, False),
    ],
)
def test_a_removal_or_a_change_is_a_breach_and_an_addition_is_not(key, change, breaks):
    now = copy.deepcopy(PINNED)
    if change is None:
        del now[key]
    else:
        now[key] = now.get(key, {}) | change
    assert bool(list(surface.breaches(PINNED, now))) == breaks
