"""Carrying out replies, apart from fights."""

import pytest

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared


@pytest.fixture
def ada(town):
    ada = town.creature("Ada", LLM_STRATEGY=1)
    town.start()
    return ada


@pytest.fixture
def brin(town, ada):
    return town.player("Brin", at=(2, 0))


@pytest.fixture
def pier(town, ada):
    ada.set(LLM_PLACES="wp_pier")
    return town.waypoint("The Pier", tag="wp_pier", area=town.area("Docks"), at=(30, 0))


def deeds(town):
    return [entry.what for entry in town.log if entry.what not in ("clear", "glow")]


@pytest.mark.parametrize(
    ("emotion", "animation"),
    [
        ("NOD", "LOOPING_LISTEN"),
        ("BOW", "FIREFORGET_BOW"),
        ("LAUGHING", "LOOPING_TALK_LAUGHING"),
        ("ANGRY", "LOOPING_TALK_FORCEFUL"),
        ("TAUNT", "FIREFORGET_TAUNT"),
        ("CHEER", "FIREFORGET_VICTORY1"),
        ("GREETING", "FIREFORGET_GREETING"),
        ("BUSY", "FIREFORGET_PAUSE_SCRATCH_HEAD"),
    ],
)
def test_speech_is_followed_by_its_emotion_even_in_combat(town, ada, brin, emotion, animation):
    ada.in_combat = True
    town.answer(brin, thought="A fool.", speech="Café’s shut.", emotion=emotion)
    assert town.log == [(0.25, ada, "say", "Café’s shut."), (0.45, ada, "animate", animation)]


def test_empty_speech_and_an_unknown_emotion_show_nothing(town, brin):
    town.answer(brin, thought="A fool.", emotion="SMUG")
    assert not town.log


ACTIONS = {
    "WANDER": ("", "13"),
    "PATROL": ("", "13"),
    "INTERACT": ("Mug", "13"),
    "USE_OBJECT": ("Mug", "13"),
    "GO_TO": ("Mug", "13"),
    "RETURN_TO_POST": ("", "13"),
    "REST": ("", "123"),
    "STEALTH": ("", "1"),
    "SEARCH": ("", "1"),
    "ATTACK": ("Brin", "12"),
    "PEACE": ("", "12"),
    "OPEN_STORE": ("", "1"),
    "GIVE_QUEST": ("", "14"),
    "COMMAND": ("Brin", "2"),
    "RETREAT": ("", "2"),
}


@pytest.mark.parametrize("strategy", [1, 2, 3, 4])
def test_a_strategy_allows_only_its_own_actions(town, ada, brin, strategy):
    ada.set(LLM_STRATEGY=strategy, LLM_STORES="bar", LLM_QUESTS="rats")
    town.store("Bar")
    town.placeable("Mug")
    town.creature("Minion")
    fallback = ["clear", "wander"] if strategy in (1, 3) else []
    for action, (target, strategies) in ACTIONS.items():
        town.advance(66)
        ada.in_combat, ada.at = False, (0, 0)
        ada.feelings.clear()
        town.log.clear()
        town.reply(town.requests("sense")[0], action=action, action_target=target)
        town.advance(0.5)
        done = [entry.what for entry in town.log]
        if str(strategy) in strategies and action != "WANDER":
            assert done not in ([], ["clear", "wander"]), action
        else:
            assert done == fallback, action


@pytest.mark.parametrize(
    ("action", "target"),
    [
        ("DANCE", ""),
        ("", ""),
        (7, ""),
        ("SEARCH ATTACK", ""),
        ("OPEN_STORE", "vault"),
        ("GIVE_QUEST", "crown"),
        ("GO_TO", "wp_vault"),
        ("USE_OBJECT", ""),
        ("INTERACT", "llm_install"),
        ("ATTACK", "Cow"),
    ],
)
def test_an_invalid_action_or_an_unlisted_target_becomes_wandering(town, ada, brin, action, target):
    ada.set(LLM_STORES="bar", LLM_QUESTS="rats", LLM_PLACES="wp_gone")
    town.store("Vault")
    town.waypoint("wp_vault")
    town.creature("Cow")
    town.answer(brin, action=action, action_target=target)
    assert deeds(town) == ["wander"]


@pytest.mark.parametrize("busy", ["in_combat", "in_conversation"])
def test_nobody_wanders_out_of_a_fight_or_a_dialogue(town, ada, brin, busy):
    setattr(ada, busy, True)
    town.answer(brin, action="WANDER")
    assert not town.log


@pytest.mark.parametrize(("target", "opened"), [("", "Bar"), ("CELLAR", "Cellar")])
def test_a_listed_store_opens(town, ada, brin, target, opened):
    ada.set(LLM_STORES="ada, cellar")
    town.store("Bar", tag="ada", area=town.area("Back Room"))
    town.store("Cellar")
    town.answer(brin, action="OPEN_STORE", action_target=target)
    assert [store.name for store in town.did(brin, "store")] == [opened]


@pytest.mark.parametrize("change", [{"at": (50, 0)}, {"valid": False}, {"faction": "x"}])
def test_a_store_stays_shut_for_an_absent_or_hostile_player(town, ada, brin, change):
    ada.set(LLM_STORES="bar")
    town.store("Bar")
    town.chat(brin, "Wares?")
    vars(brin).update(change)
    ada.faction = "hostile" if "faction" in change else ada.faction
    town.reply(town.requests("chat")[0], action="OPEN_STORE")
    town.advance(1)
    assert not town.log


def test_a_listed_quest_is_given_and_never_set_back(town, ada, brin):
    ada.set(LLM_QUESTS="rats,Ring,done", LLM_QUEST_ENTRY_Ring=10)
    brin.journal["done"] = 5
    for target in ("", "ring", "done"):
        town.answer(brin, action="GIVE_QUEST", action_target=target)
    assert brin.journal == {"rats": 1, "Ring": 10, "done": 5}


@pytest.mark.parametrize(
    ("name", "use", "animations"),
    [
        ("Wine Cup", "", ["FIREFORGET_DRINK"]),
        ("Plate of Stew", "", ["LOOPING_GET_MID", "FIREFORGET_SALUTE"]),
        ("Old Tome", "", ["FIREFORGET_READ"]),
        ("Altar", "", ["LOOPING_MEDITATE"]),
        ("Hay Bale", "", ["LOOPING_GET_MID"]),
        ("Krug", "Drink", ["FIREFORGET_DRINK"]),
    ],
)
def test_using_an_object_picks_a_fitting_animation(town, ada, brin, name, use, animations):
    thing = town.placeable(name, at=(0, 6), LLM_USE=use)
    town.answer(brin, action="USE_OBJECT", action_target=name.lower())
    town.advance(10)
    assert ada.distance(thing) == pytest.approx(1)
    assert town.did(ada, "animate") == animations


def test_a_character_sits_on_a_free_seat_and_beside_a_taken_one(town, ada, brin):
    bench = town.placeable("Ale Bench")
    town.answer(brin, action="USE_OBJECT", action_target="Ale Bench")
    bench.sitter = brin
    town.answer(brin, action="USE_OBJECT", action_target="Ale Bench")
    assert (town.did(ada, "sit"), town.did(ada, "animate")) == ([bench], ["LOOPING_SIT_CROSS"])


def test_interacting_without_a_target_walks_up_to_the_player(town, ada, brin):
    town.answer(brin, action="INTERACT", emotion="BOW")
    town.advance(3)
    assert [(entry.what, entry.detail) for entry in town.log] == [
        ("clear", None),
        ("animate", "FIREFORGET_BOW"),
        ("walk", brin),
        ("animate", "LOOPING_TALK_NORMAL"),
    ]


@pytest.mark.parametrize(
    ("route", "stops"), [("gate,well", [(9, 0), (9, 9), (0, 0)]), ("", [(5, 0), (0, 5), (-5, 0), (0, -5), (0, 0)])]
)
def test_a_patrol_makes_one_round(town, ada, brin, route, stops):
    ada.set(LLM_PATROL=route)
    town.waypoint("Gate", at=(9, 0))
    town.waypoint("Well", at=(9, 9))
    town.answer(brin, action="PATROL")
    town.advance(30)
    assert [place.at for place in town.did(ada, "walk")] == stops


def test_stealth_lasts_until_the_character_speaks(town, ada, brin):
    town.answer(brin, speech="Hush.", action="STEALTH")
    assert ada.modes == {"STEALTH"}
    town.answer(brin, speech="Who goes there?", action="SEARCH")
    assert ada.modes == {"DETECT"}


@pytest.mark.parametrize("target", ["the pier", "wp_pier"])
def test_a_journey_crosses_areas_on_foot_and_comes_back(town, ada, brin, pier, target):
    town.connect(town.square, pier.area)
    town.answer(brin, action="GO_TO", action_target=target)
    assert ada.ai_level == "NORMAL"
    town.advance(40)
    assert (ada.place, ada.ai_level) == (pier.place, "DEFAULT")
    town.answer(brin, "!tell ada Come back.", action="RETURN_TO_POST")
    town.advance(40)
    assert ada.place == (town.square, (0, 0))
    assert not town.did(ada, "jump")


def test_a_stuck_traveller_tries_again_and_then_jumps(town, ada, brin, pier):
    town.answer(brin, action="GO_TO", action_target="The Pier")
    town.advance(19)
    assert deeds(town) == ["walk", "walk"]
    town.advance(1)
    assert (ada.place, ada.ai_level) == (pier.place, "DEFAULT")


@pytest.mark.parametrize("interruption", ["order", "fight", "possession"])
def test_an_interrupted_journey_does_not_end_in_a_jump(town, ada, brin, pier, interruption):
    town.answer(brin, action="GO_TO", action_target="The Pier")
    town.answer(brin, action="REST" if interruption == "order" else "NONE")
    ada.in_combat, ada.possessed = interruption == "fight", interruption == "possession"
    town.advance(60)
    assert (ada.area, ada.ai_level) == (town.square, "DEFAULT")


def test_nobody_jumps_to_something_that_is_merely_nearby(town, ada, brin):
    chest = town.placeable("Chest", at=(8, 0))
    ada.stuck = True
    town.answer(brin, action="GO_TO", action_target="Chest")
    town.advance(60)
    assert (town.did(ada, "walk"), ada.at) == ([chest], (0, 0))
