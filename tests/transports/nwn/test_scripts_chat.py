"""What players say, and who hears it."""

import pytest

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared


@pytest.fixture
def brin(town):
    return town.player("Brin")


def hearers(town, player, text, volume="TALK"):
    town.chat(player, text, volume)
    return [request["npc"]["name"] for request in town.requests("chat")]


def test_a_request_describes_the_character_the_player_and_the_scene(town):
    town.square.set(LLM_LOCATION_CONTEXT="The docks.")
    words = {"persona": "Weary.", "profession": "Innkeeper", "mood": "Glum", "secret": "Smuggles.", "routine": "Pours."}
    words |= {"prompt": "Be brief.", "factions": "guild, watch"}
    ada = town.creature("<c\x01>\xff>Ada</c>", tag="ada", race="DWARF", gender="FEMALE", alignment=("LAWFUL", "GOOD"))
    ada.set(**{f"LLM_{key.upper()}": value for key, value in words.items()})
    ada.set(LLM_ID="keeper", LLM_PERSONA_FILE="orla", LLM_STORES=" bar, ,cellar", LLM_QUESTS="rats")
    ada.set(LLM_PLACES="wp_a, wp_b, wp_c, wp_missing")
    for name, tag in (("The Pier", "wp_a"), ("Waypoint", "wp_b"), ("The Pier", "wp_c")):
        town.waypoint(name, tag=tag)
    town.placeable("Wine Cup", at=(1, 0))
    zoe = town.player("Zoë", at=(2, 0), race="ELF", alignment=("CHAOTIC", "EVIL"), classes=("WIZARD", 41), health=12)
    town.start()
    town.chat(zoe, 'Any "café" left?')
    (request,) = town.requests("chat")
    assert all(request.pop(key) for key in ("id", "boot", "line")) and request["player"].pop("id")
    assert request.pop("npc") == words | {
        "id": "keeper",
        "object": f"{ada.id:x}",
        "name": "Ada",
        "strategy": 1,
        "file": "orla",
        "race": "Dwarf",
        "gender": "Female",
        "alignment": "Lawful Good",
        "stores": ["bar", "cellar"],
        "quests": ["rats"],
    }
    assert request.pop("player") == {
        "object": f"{zoe.id:x}",
        "name": "Zoë",
        "race": "Elf",
        "alignment": "Chaotic Evil",
        "class": "Wizard/classes 41",
        "health": "12/40",
    }
    assert request == {
        "v": 1,
        "kind": "chat",
        "message": 'Any "café" left?',
        "turn": 0,
        "player_state": "Badly wounded.",
        "location_context": "The docks.",
        "npc_health": "40/40",
        "time_of_day": "morning",
        "hostile": False,
        "nearby": ["Wine Cup", "Zoë"],
        "places": ["The Pier", "wp_b", "wp_c"],
        "attackers": [],
    }


@pytest.mark.parametrize(
    ("volume", "heard"),
    [
        ("TALK", ["Near", "Idol"]),
        ("SHOUT", ["Near", "Idol"]),
        ("WHISPER", ["Near"]),
        ("PARTY", []),
        ("SILENT_SHOUT", []),
    ],
)
def test_talk_reaches_characters_within_five_metres(town, brin, volume, heard):
    town.placeable("Idol", at=(4.9, 0), LLM_PERSONA="Old.")
    town.creature("Near", at=(2, 0), LLM_STRATEGY=1)
    town.creature("Far", at=(5.1, 0), LLM_STRATEGY=1)
    town.creature("Upstairs", area=town.area("Loft"), LLM_STRATEGY=1)
    town.creature("Maestro", LLM_STRATEGY=3)
    town.creature("Cow")
    town.start()
    assert hearers(town, brin, "Hello.", volume) == heard


@pytest.mark.parametrize(
    ("line", "order"),
    [
        ("Good day to the lot of you.", "Ada Orla Bren"),
        ("Any news, BREN?", "Bren Ada Orla"),
        ("Captain Bren, a word.", "Bren Orla Ada"),
        ("Bren, have you seen Captain Orla?", "Bren Orla Ada"),
        ("Is Brenda here? Orla?", "Orla Ada Bren"),
    ],
)
def test_the_one_addressed_is_asked_first_and_then_the_nearest(town, brin, line, order):
    town.creature("Captain Bren, of the Watch", tag="Bren", at=(3, 0), LLM_STRATEGY=1)
    town.creature("Ada the Fair", tag="Ada", at=(1, 0), LLM_STRATEGY=1)
    town.creature("Captain Orla", tag="Orla", at=(2, 0), LLM_STRATEGY=1)
    town.start()
    town.chat(brin, line)
    requests = town.requests("chat")
    assert [(request["turn"], request["npc"]["id"]) for request in requests] == list(enumerate(order.split()))
    assert len({request["line"] for request in requests}) == 1


def test_answers_to_one_line_are_spaced_and_keep_their_order_without_delaying_other_players(town, brin):
    town.creature("Ada", at=(1, 0), LLM_STRATEGY=1)
    town.creature("Bren", at=(2, 0), LLM_STRATEGY=1)
    cole = town.player("Cole", at=(-4, 0))
    town.start()
    town.chat(brin, "one")
    town.chat(brin, "!tell bren two")
    town.chat(cole, "three")
    for request in town.requests("chat"):
        town.reply(request, speech=request["message"])
    town.advance(5)
    heard = [(entry.time, entry.who.name, entry.detail) for entry in town.log if entry.what == "say"]
    assert heard == [(0.25, "Ada", "one"), (0.25, "Ada", "three"), (2.25, "Bren", "one"), (2.25, "Bren", "two")]


def test_a_long_line_in_a_crowd_reaches_every_character(town, brin):
    for number in range(30):
        town.creature(f"Ada Number {number}", at=(1, number / 10), LLM_STRATEGY=1)
    for number in range(254):
        town.player(f"Guest {number}", at=(0, 2))
    town.start()
    town.chat(brin, "ada" * 330)
    requests = town.requests("chat")
    assert [request["turn"] for request in requests] == list(range(30))
    assert len({request["id"] for request in requests}) == len({request["npc"]["id"] for request in requests}) == 30


def test_a_burst_of_replies_is_all_spoken_in_order(town):
    ada = town.creature("Ada", LLM_STRATEGY=1)
    players = [town.player(f"Guest {number}") for number in range(60)]
    town.start()
    for player in players:
        town.chat(player, player.name)
    for request in town.requests("chat"):
        town.reply(request, speech=request["message"])
    town.advance(1)
    assert town.said(ada) == [player.name for player in players]


def test_a_shrine_shows_that_it_heard_and_glows_in_place_of_a_gesture(town, brin):
    idol = town.placeable("Idol", LLM_STRATEGY=1, LLM_ALIGNMENT="Lawful Good")
    town.start()
    town.chat(brin, "Bless me.")
    assert town.did(idol, "glow") == ["IMP_MAGICAL_VISION"]
    (request,) = town.requests("chat")
    assert (request["npc"]["strategy"], request["npc"]["alignment"]) == (4, "Lawful Good")
    town.reply(request, emotion="BUSY")
    town.advance(1)
    assert town.did(idol, "glow")[1:] == ["IMP_HEAD_ODD"]


def test_a_tell_is_hidden_and_answered_privately_from_afar(town, brin):
    town.creature("Decoy", tag="sage")
    town.creature("Ada", LLM_STRATEGY=1)
    sage = town.creature("Sage", area=town.area("Tower"), LLM_STRATEGY=1)
    town.start()
    assert town.chat(brin, "!tell sage  Are you in?") == ""
    (request,) = town.requests("chat")
    assert (request["npc"]["name"], request["message"]) == ("Sage", "Are you in?")
    town.reply(request, speech="No.")
    town.advance(1)
    assert town.did(brin, "message") == ["You tell Sage: Are you in?", "Sage tells you: No."]
    assert not town.said(sage)


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("!tell", "Usage: !tell TAG text"),
        ("!TELL ada ", "Usage: !tell TAG text"),
        ("!tell nobody Hi", "Nobody answers to nobody."),
        ("!tell bard Hi", "Nobody answers to bard."),
    ],
)
def test_a_tell_that_goes_nowhere_says_so(town, brin, line, told):
    town.creature("Ada", LLM_STRATEGY=1)
    town.creature("Bard", LLM_STRATEGY=3)
    town.start()
    assert hearers(town, brin, line) == []
    assert town.did(brin, "message") == [told]


@pytest.mark.parametrize(
    ("command", "animation", "gesture"),
    [("/bow", "BOW", "bows to you"), ("/Taunt ", "TAUNT", "taunts you"), ("/cheer", "VICTORY1", "cheers for you")],
)
def test_a_gesture_is_played_hidden_and_sent(town, brin, command, animation, gesture):
    town.creature("Ada", LLM_STRATEGY=1)
    town.creature("Bard", LLM_STRATEGY=3)
    town.start()
    assert town.chat(brin, command) == ""
    assert town.did(brin, "animate") == [f"FIREFORGET_{animation}"]
    assert [(request["npc"]["name"], request["message"]) for request in town.requests("emote")] == [("Ada", gesture)]


@pytest.mark.parametrize("line", ["/dance", "// back soon", "!roll 20", "!telling", "  "])
def test_other_commands_are_left_alone(town, brin, line):
    town.creature("Ada", LLM_STRATEGY=1)
    town.start()
    town.requests()
    assert town.chat(brin, line) == line
    assert not town.requests()
