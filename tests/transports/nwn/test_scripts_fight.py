"""Attacks, orders and peace."""

import pytest

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared


@pytest.fixture
def chief(town):
    chief = town.creature("Chief", faction="hostile", LLM_STRATEGY=2)
    town.start()
    return chief


@pytest.fixture
def grunts(town):
    return [town.creature("Grunt", faction="hostile", at=(-10, number)) for number in range(2)]


@pytest.fixture
def brin(town, chief):
    return town.player("Brin", at=(2, 0))


@pytest.mark.parametrize("target", ["", "brin"])
def test_an_attack_falls_on_the_player_concerned_rather_than_a_namesake(town, target):
    ada = town.creature("Ada", LLM_STRATEGY=1)
    namesake, brin = town.player("Brin", at=(1, 0)), town.player("Brin", at=(3, 0))
    town.start()
    town.answer(brin, action="ATTACK", action_target=target)
    assert ada.attacking is brin
    assert ada.hates(brin) and not ada.hates(namesake)


def test_a_command_sends_only_the_minions_on_the_field(town, chief, grunts, brin):
    zoe = town.player("Zoe", at=(25, 0))
    town.creature("Cow")
    for details in ({"at": (50, 0)}, {"health": 0}, {"possessed": True}, {"at": (9, 9), "LLM_STRATEGY": 2}):
        town.creature("Other", faction="hostile", **details)
    town.answer(brin, action="COMMAND", action_target="Zoe")
    assert {entry.who: entry.detail for entry in town.log if entry.what == "attack"} == dict.fromkeys(grunts, zoe)


@pytest.mark.parametrize("details", [{"at": (45, 0)}, {"health": 0}, {"is_dm": True}])
def test_the_distant_the_dead_and_dms_are_not_attacked(town, grunts, brin, details):
    town.player("Zoe", **details)
    for action in ("ATTACK", "COMMAND"):
        town.answer(brin, action=action, action_target="Zoe")
    assert not town.log


def test_minions_retreat_on_command_and_the_commander_on_its_own(town, chief, grunts, brin):
    town.answer(brin, action="COMMAND", action_target="RETREAT")
    assert [town.did(each, "flee") for each in (chief, *grunts)] == [[], [brin], [brin]]
    town.answer(brin, action="RETREAT")
    assert town.did(chief, "flee") == [brin]


def test_defenders_run_to_the_commander_and_then_attack(town, chief, grunts, brin):
    town.answer(brin, action="COMMAND", action_target="DEFEND_ME")
    town.advance(10)
    for grunt in grunts:
        assert grunt.distance(chief) == pytest.approx(2)
        assert town.did(grunt, "attack") == [brin]


def test_peace_stands_everyone_down_until_the_next_attack(town, chief, grunts, brin):
    wolf = town.creature("Wolf", faction="players", master=brin)
    town.attack(brin, chief, 5)
    town.attack(wolf, grunts[0])
    town.answer(brin, action="COMMAND")
    town.answer(brin, action="PEACE")
    for each in (chief, *grunts, brin, wolf):
        assert not (each.in_combat or each.attacking or each.actions), each
    assert not any(each.hates(foe) for each in (chief, *grunts) for foe in (brin, wolf))
    town.chat(brin, "Friends?")
    (request,) = town.requests("chat")
    assert (request["hostile"], request["attackers"]) == (False, [])
    town.reply(request, action="ATTACK")
    town.advance(1)
    assert chief.hates(brin)
