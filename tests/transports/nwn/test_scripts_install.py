"""Installing into a module, and the queues."""

import pytest

from tests.support.nwn.town import REPLIES, REQUESTS

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared


@pytest.fixture
def ada(town):
    return town.creature("Ada", LLM_PERSONA="An innkeeper.")


@pytest.fixture
def brin(town):
    return town.player("Brin", at=(2, 0))


def test_existing_event_scripts_run_once_even_after_a_second_install(town, ada, brin):
    town.script("old_chat", "void main() { SpeakString(GetPCChatMessage()); }")
    town.script("old_beat", 'void main() { SpeakString("beat"); }')
    town.script("old_attacked", "void main() { SpeakString(GetName(GetLastAttacker())); }")
    town.script("old_damaged", "void main() { SpeakString(IntToString(GetTotalDamageDealt())); }")
    town.module.scripts = {"MODULE_ON_PLAYER_CHAT": "old_chat", "MODULE_ON_HEARTBEAT": "old_beat"}
    ada.scripts = {"CREATURE_ON_MELEE_ATTACKED": "old_attacked", "CREATURE_ON_DAMAGED": "old_damaged"}
    town.start()
    town.run("llm_install")
    town.advance(6)
    town.requests()
    town.chat(brin, "Hello.")
    town.attack(brin, ada, 3)
    assert town.said(town.module) == ["beat", "Hello."]
    assert town.said(ada) == ["Brin", "3"]
    assert [request["kind"] for request in town.requests()] == ["chat", "pain", "pain"]


def test_a_line_hidden_by_the_modules_own_script_is_not_heard(town, ada, brin):
    town.script("mute", 'void main() { SetPCChatMessage(""); }')
    town.module.scripts["MODULE_ON_PLAYER_CHAT"] = "mute"
    town.start()
    town.chat(brin, "Hello.")
    assert not town.requests("chat")


def test_without_nwnx_the_module_is_left_alone(town, ada, brin):
    town.plugin.available = False
    town.start()
    town.advance(10)
    assert not town.module.scripts and not ada.scripts
    assert "NWNX:EE is not running" in town.did(town.module, "log")[0]


@pytest.mark.parametrize("found_by", ["heartbeat", "chat", "llm_adopt"])
def test_a_creature_spawned_later_feels_pain(town, brin, found_by):
    town.start()
    town.advance(1)
    ghost = town.creature("Ghost", LLM_PROMPT="You are a ghost.")
    if found_by == "heartbeat":
        town.advance(6)
    elif found_by == "chat":
        town.chat(brin, "Boo.")
    else:
        town.run("llm_adopt", ghost)
    town.attack(brin, ghost)
    assert len(town.requests("pain")) == 1


def test_a_large_module_installs_within_the_instruction_limit(town):
    for number in range(4):
        area = town.area(f"Ward {number}")
        for _ in range(1500):
            town.placeable("Crate", area=area)
    last = town.placeable("Idol", area=area, LLM_STRATEGY=4)
    town.start()
    town.advance(1)
    assert last.scripts["PLACEABLE_ON_DAMAGED"] == "llm_on_damaged"


def test_an_area_too_full_to_search_is_reported_and_chat_still_works_there(town, brin):
    for _ in range(4000):
        town.placeable("Crate", at=(90, 90))
    town.placeable("Idol", LLM_STRATEGY=4)
    town.start()
    town.chat(brin, "Hello.")
    assert town.did(town.module, "log") == ["voice-npc: square has too many objects to search."]
    assert len(town.requests("chat")) == 1


def test_one_loop_polls_four_times_a_second_and_a_heartbeat_revives_it(town):
    def polls_in(seconds):
        town.redis.config_resetstat()
        town.advance(seconds)
        return town.redis.info("commandstats").get("cmdstat_lpop", {"calls": 0})["calls"]

    town.start()
    town.run("llm_install")
    assert polls_in(13) == 52
    town.lose_delayed_commands()
    assert polls_in(4) == 0
    town.advance(7)
    assert polls_in(10) == 40


def test_a_full_queue_takes_no_more_and_the_player_sees_a_busy_gesture(town, ada, brin):
    town.redis.rpush(REQUESTS, *["{}"] * 4999)
    town.start()
    town.chat(brin, "Hello?")
    town.chat(brin, "Hello!")
    assert town.redis.llen(REQUESTS) == 5000
    assert town.did(ada, "animate") == ["FIREFORGET_PAUSE_SCRATCH_HEAD"] * 2
    assert len(town.did(town.module, "log")) == 1


def test_the_scripts_outlive_redis(town, town_redis, ada, brin):
    town.start()
    town.chat(brin, "Hello.")
    town_redis.stop()
    town.chat(brin, "Hello?")
    town.advance(1)
    assert town.did(ada, "animate") == ["FIREFORGET_PAUSE_SCRATCH_HEAD"]
    town_redis.start()
    (kept,) = town.requests("chat")
    town.reply(kept, speech="Back.")
    town.advance(0.25)
    assert town.said(ada) == ["Back."]


def test_rubbish_strays_and_repeats_are_dropped_without_holding_up_the_rest(town, ada, brin):
    town.start()
    town.chat(brin, "Hello.")
    (request,) = town.requests("chat")
    town.redis.rpush(REPLIES, "{", "[1]", "null", '"text"', "{}", b"\xff\x81")
    for wrong in ({"boot": "old"}, {"v": 2}, {"id": "999"}, {"id": ""}, {"object": f"{brin.id:x}"}):
        town.reply(request, speech="Wrong.", **wrong)
    town.reply(request, speech="Right.")
    town.reply(request, speech="Again.")
    town.advance(0.25)
    assert [entry.detail for entry in town.log] == ["Right."]


def test_a_reply_from_before_a_restart_is_dropped(town, ada, brin):
    town.start()
    town.chat(brin, "Hello.")
    (request,) = town.requests("chat")
    town.run("llm_install")
    town.reply(request, speech="Too late.")
    town.advance(1)
    assert not town.log


@pytest.mark.parametrize("change", [{"health": 0}, {"possessed": True}, {"valid": False}])
def test_a_dead_possessed_or_destroyed_character_neither_answers_nor_hears(town, ada, brin, change):
    town.start()
    town.chat(brin, "Hello.")
    (request,) = town.requests("chat")
    vars(ada).update(change)
    town.reply(request, speech="Boo.", action="WANDER")
    town.chat(brin, "Hello?")
    town.advance(40)
    assert not town.log and not town.requests()
