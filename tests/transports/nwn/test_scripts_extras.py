"""Townsfolk with canned lines, and their exchanges with characters."""

import pytest

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared


@pytest.fixture
def fishwife(town):
    return town.creature("Fishwife", at=(3, 0), LLM_EXTRA_LINE="Fresh eels!", LLM_EXTRA_BANTER="Tosh. | Never!")


def converse(town, seconds, **fields):
    """Answers every request at once, and returns the lines that were sent as chat."""
    lines = []
    for _ in range(seconds):
        for request in town.requests():
            town.reply(request, **{"speech": "Indeed."} | fields)
            lines += [request] * (request["kind"] == "chat")
        town.advance(1)
    return lines


def test_an_extra_says_its_lines_in_turn_with_pauses_and_no_model(town):
    guard = town.creature("Guard", LLM_EXTRA_LINE="Move along.|Quiet night.")
    brin, far = town.player("Brin", at=(4, 0)), town.player("Far", at=(6, 0))
    town.start()
    town.chat(far, "Guard!")
    town.chat(brin, "/bow")
    assert not town.said(guard)
    for line in ("Hello.", "Hello again.", "You, guard!"):
        town.chat(brin, line)
    assert town.said(guard) == ["Move along.", "Quiet night."]
    town.advance(10)
    town.chat(brin, "Hello.")
    assert town.said(guard)[2:] == ["Move along."]
    assert not town.requests()


def test_a_shopkeeper_opens_its_store_for_each_friendly_player_without_pestering(town, fishwife):
    fishwife.set(LLM_EXTRA_STORE="stall")
    stall = town.store("Stall")
    brin, zoe, thief = town.player("Brin"), town.player("Zoe"), town.player("Thief")
    fishwife.feelings[thief] = "enemy"
    town.start()
    for player, line in ((brin, "Hi."), (brin, "Nice day."), (zoe, "Hi."), (zoe, "Fishwife!"), (thief, "Hi.")):
        town.chat(player, line)
    assert [town.did(player, "store") for player in (brin, zoe, thief)] == [[stall], [stall, stall], []]


@pytest.mark.parametrize("action", ["NONE", "INTERACT"])
def test_banter_with_a_maestro_ends_after_three_rounds(town, fishwife, action):
    town.creature("Bard", LLM_STRATEGY=3)
    town.player("Brin", at=(15, 0))
    town.start()
    lines = converse(town, 55, action=action, action_target="Fishwife")
    assert [line["message"] for line in lines] == town.said(fishwife) == ["Tosh.", "Never!", "Tosh."]
    assert lines[0]["player"] == {"id": "extra:fishwife", "name": "Fishwife", "extra": True}
    assert len(converse(town, 55, action=action, action_target="Fishwife")) == 3


def test_a_character_walks_over_to_a_distant_extra_to_talk(town, fishwife):
    town.creature("Bard", at=(12, 0), LLM_STRATEGY=3)
    town.player("Brin")
    town.start()
    assert converse(town, 4, action="INTERACT", action_target="Fishwife") == []
    assert len(converse(town, 30)) == 3


def test_banter_stops_when_the_last_player_leaves(town, fishwife):
    town.creature("Bard", LLM_STRATEGY=3)
    brin = town.player("Brin")
    town.start()
    assert len(converse(town, 4)) == 1
    brin.at = (25, 0)
    assert converse(town, 120) == []


def test_an_extra_keeps_out_of_a_players_conversation(town, fishwife):
    ada, brin = town.creature("Ada", LLM_STRATEGY=1), town.player("Brin", at=(-4, 0))
    town.start()
    town.answer(brin, speech="Good day.")
    town.advance(10)
    assert (town.said(ada), town.said(fishwife)) == (["Good day."], [])
