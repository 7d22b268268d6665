"""What characters notice unprompted: players, their surroundings, and pain."""

import pytest

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared


def test_a_character_sleeps_until_it_can_see_a_player_within_twenty_metres(town):
    town.creature("Ada", LLM_STRATEGY=1)
    brin = town.player("Brin", at=(21, 0))
    town.player("Upstairs", area=town.area("Loft"))
    town.player("Overseer", is_dm=True)
    town.player("Sneak", modes={"STEALTH"})
    town.start()
    town.advance(60)
    assert not town.requests()
    brin.at = (19, 0)
    town.advance(6)
    (request,) = town.requests()
    assert (request["kind"], request["player"]["name"], request["nearby"]) == ("sense", "Brin", [])


@pytest.mark.parametrize(("strategy", "seconds"), [(1, 30), (2, 30), (3, 60), (4, 30)])
def test_sensing_is_throttled(town, strategy, seconds):
    town.player("Brin")
    town.start()
    town.creature("Ada", LLM_STRATEGY=strategy)
    times = []
    for _ in range(130):
        town.advance(1)
        times += [town.now for _ in town.requests("sense")]
    assert times == list(range(6, 130, seconds))


@pytest.mark.parametrize(("metres", "context"), [(14, "The docks. A gallows."), (16, "The docks.")])
def test_lore_comes_from_the_area_and_a_waypoint_within_fifteen_metres(town, metres, context):
    town.square.set(LLM_LOCATION_CONTEXT="The docks.")
    town.waypoint("Lore", tag="WP_LLM_LORE", at=(metres, 0), LLM_LOCATION_CONTEXT="A gallows.")
    town.creature("Ada", LLM_STRATEGY=1)
    town.player("Brin")
    town.start()
    assert town.requests()[0]["location_context"] == context


@pytest.mark.parametrize(("hour", "word"), [(6, "dawn"), (14, "afternoon"), (18, "dusk"), (2, "night")])
def test_sensing_reports_health_time_and_enmity(town, hour, word):
    town.hour = hour
    town.creature("Orc", faction="hostile", health=7, LLM_STRATEGY=2)
    town.player("Brin")
    town.start()
    (request,) = town.requests()
    assert (request["npc_health"], request["time_of_day"]) == ("7/40", word)
    assert request["hostile"] is True


def test_nearby_lists_twelve_distinct_names_nearest_first(town):
    town.creature("Ada", LLM_STRATEGY=1)
    town.player("Brin", at=(15, 0))
    for number in reversed(range(15)):
        for name in (f"Thing {number}", f"Thing {number}", ""):
            town.placeable(name, at=(number / 2, 0))
    town.start()
    assert town.requests()[0]["nearby"] == [f"Thing {number}" for number in range(12)]


def test_pain_is_sent_at_once_with_each_attackers_damage(town):
    orc = town.creature("Orc", health=100, max_health=100, LLM_STRATEGY=2)
    brin, zoe = town.player("Brin"), town.player("Zoe", at=(30, 0), classes=("WIZARD",), health=5, max_health=18)
    town.start()
    town.attack(brin, orc)
    assert len(town.requests("pain")) == 1
    town.attack(brin, orc, 2)
    assert len(town.requests("pain")) == 1
    town.attack(brin, orc, 3)
    assert not town.requests("pain")
    town.damage(zoe, orc, 20)
    (request,) = town.requests("pain")
    assert (request["player"]["name"], request["npc_health"], request["hostile"]) == ("Zoe", "75/100", True)
    assert request["attackers"] == [
        {"name": "Zoe", "class": "Wizard", "health": "5/18", "damage": 20},
        {"name": "Brin", "class": "Fighter", "health": "40/40", "damage": 5},
    ]

    zoe.health = 0
    town.advance(6)
    town.damage(brin, orc, 1)
    assert [(each["name"], each["damage"]) for each in town.requests("pain")[0]["attackers"]] == [("Brin", 6)]
    town.advance(31)
    town.damage(brin, orc, 1)
    assert town.requests("pain")[0]["attackers"][0]["damage"] == 1


def test_a_mob_is_cut_to_its_twelve_most_harmful(town):
    dragon = town.creature("Dragon", health=9000, LLM_STRATEGY=2)
    town.start()
    for number in range(1, 31):
        town.damage(town.player(f"Hero {number}"), dragon, number)
    assert [each["damage"] for each in town.requests("pain")[-1]["attackers"]] == list(range(30, 18, -1))


def test_a_monsters_attack_is_reported_only_with_a_player_near(town):
    idol = town.placeable("Idol", LLM_STRATEGY=4)
    town.start()
    town.attack(town.creature("Wolf"), idol, 1)
    assert not town.requests()
    town.player("Brin")
    town.attack(town.creature("Bear"), idol)
    assert town.requests("pain")[0]["player"]["id"] == "creature:bear"


def test_a_killing_blow_is_not_reported(town):
    ada, brin = town.creature("Ada", LLM_STRATEGY=1), town.player("Brin")
    town.start()
    town.damage(brin, ada, 40)
    assert not town.requests("pain")


def test_a_maestro_ignores_players(town):
    bard, brin = town.creature("Bard", faction="hostile", LLM_STRATEGY=3), town.player("Brin")
    town.start()
    town.chat(brin, "Bard!")
    town.attack(brin, bard, 1)
    assert [(each["kind"], each["nearby"], each["hostile"]) for each in town.requests()] == [("sense", [], False)]
