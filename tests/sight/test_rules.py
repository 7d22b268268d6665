"""What holds whatever a model says."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.stand_ins import ScriptedModel
from voice_npc.arena.game import CHART, PLAYER, ROLES, THINGS, Game
from voice_npc.language.commands import addressed
from voice_npc.language.replies import Sighting
from voice_npc.sight import Agent, Troupe
from voice_npc.sight.chart import MOVES, Pose
from voice_npc.sight.commands import Command, command_in
from voice_npc.sight.conduct import STATES, Directive, StateMachine, checked
from voice_npc.sight.director import read_orders
from voice_npc.sight.looking import read_look

HERE = (1, 2)
OPEN_POINTS = st.tuples(st.floats(-11, 11), st.floats(-11, 11)).filter(CHART.has_room)


def understood(text):
    names, words = addressed(text, list(ROLES))
    command = command_in(words, CHART.places, HERE)
    return command and (names, command.verb, command.point)


@pytest.mark.parametrize(
    ("text", "names", "verb", "point"),
    [
        ("ally come here", ["ally"], "come", HERE),
        ("Allie, could you come over here please?", ["ally"], "come", HERE),
        ("hostile go to blue zone", ["hostile"], "go", (-9, 9)),
        ("Head for the pink one, hostel!", ["hostile"], "go", (9, -9)),
        ("Wander, dance.", ["wanderer"], "dance", None),
        ("hostile run away", ["hostile"], "flee", HERE),
        ("Ally and wanderer, back off", ["ally", "wanderer"], "flee", HERE),
        ("everyone stop", list(ROLES), "stop", None),
        ("Freeze, all of you!", list(ROLES), "stop", None),
    ],
)
def test_commands(text, names, verb, point):
    assert understood(text) == (names, verb, point)


@pytest.mark.parametrize(
    "text", ["Ally, do you like to dance?", "hostile don't run away", "Where is the blue zone?", "ally", "go to hell"]
)
def test_other_speech_is_no_command(text):
    assert understood(text) is None


@pytest.mark.parametrize(
    "answer",
    [
        '```json\n{"Scene": "A red figure on the left, no coin, a blue zone ahead.", "action": "Pick up"}\n```',
    ],
)
def test_both_forms_of_answer(answer):
    look = read_look(answer, THINGS)
    assert look.move == "pick_up"
    assert look.sightings == (Sighting("red figure", "left"), Sighting("blue zone", "ahead"))


@given(st.text() | st.lists(st.sampled_from([*'{}[]":,| \\', '"scene"', '"action"', "left", "1"])).map("".join))
def test_any_answer_gives_a_valid_move_or_none_and_orders_stay_in_range(answer):
    assert read_look(answer, THINGS).move in (*MOVES, None)
    assert read_orders(f"ally: EVADE 9999 9 Run{answer}", ["ally"])["ally"].priority == 5


def test_a_state_lasts_two_frames_and_a_strong_order_beats_fear():
    machine, calm = StateMachine(), Directive()
    states = [machine.advance(calm, threatened=threat, tempted=False) for threat in (True, False, False, True, True)]
    assert states == ["EVADE", "EVADE", "EXPLORE", "EXPLORE", "EVADE"]
    assert StateMachine().advance(Directive("DEFEND", priority=4), threatened=True, tempted=True) == "DEFEND"


def test_the_check_blocks_only_what_contradicts_the_state():
    left = [Sighting("red figure", "left")]
    assert {checked(move, "EVADE", left) for move in MOVES} == {"back", "right"}
    assert checked("forward", "IDLE", []) == "stop" and checked("left", "COLLECT", left) == "left"
    assert all(checked(None, state, []) in MOVES for state in STATES)


@given(OPEN_POINTS, st.integers(0, 359), OPEN_POINTS)
def test_steering_finds_its_way_round_the_pillars(start, heading, goal):
    pose = Pose(*start, heading)
    for _ in range(40):
        pose = CHART.after(pose, CHART.towards(pose, goal))
        assert CHART.has_room(pose.point)
    assert math.dist(pose.point, goal) <= 1.5


@pytest.mark.parametrize(
    ("text", "names", "meaning"),
    [
        ("hostile stop chasing me", ["hostile"], "keep away"),
        ("ally come here, thanks", ["ally"], "come here"),
        ("ally pick up the coin", ["ally"], "pick up a coin"),
        ("nobody move", [], "stop"),
        ("tell ally to come here", ["ally"], "come here"),
        ("go to the pink stone", [], "go to the pink zone"),
        ("wanderer, what is behind that wall?", ["wanderer"], None),
        ("what is behind that wall?", [], None),
        ("hostile don't run away", ["hostile"], None),
        ("where is the ally going?", [], None),
    ],
)
async def test_commands_in_any_words(text, names, meaning):
    async with Troupe(
        [Agent(name, None, None) for name in ROLES], vision=ScriptedModel(), director=False, chart=CHART
    ) as troupe:
        named, command = await troupe.understand(text, HERE)
    assert (named, command and command.meaning) == (names, meaning)


def test_a_move_and_an_order_are_read_in_a_models_own_words():
    assert [read_look(f"a wall | {each}", THINGS).move for each in ("Turn left.", "not left", "left or right")] == [
        "left",
        None,
        None,
    ]
    order = read_orders("ally: COLLECT, 20 seconds, priority 3, Get coins.", ["ally"])
    assert order == {"ally": Directive("COLLECT", "Get coins.", 20, 3)}


@pytest.mark.parametrize("away_m", [1.6, 2.2, 3.1, 4.6])
def test_an_agent_that_is_called_stops_short_of_the_player(away_m):
    agent = Agent("ally", None, None)
    agent.pose = Game().poses[PLAYER]
    player = agent.pose.ahead(away_m)
    agent.obey(Command("come", player), math.inf)
    for _ in range(10):
        agent.pose = CHART.after(agent.pose, agent.commanded_move(CHART))
    assert 0.8 <= math.dist(agent.pose.point, player) <= 2.3


def test_the_director_can_be_switched_off_by_its_variable(monkeypatch):
    monkeypatch.setenv("VOICE_NPC_DIRECTOR", "Off")
    assert Troupe([Agent("ally", None, None)], vision=ScriptedModel()).director is None
