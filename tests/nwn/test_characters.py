"""What a creature is told, and what it may do."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.bridge import bridged, request
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of
from voice_npc.transports.nwn.messages import CODE_PAGES, Wording

ALLOWED = {
    1: "WANDER PATROL INTERACT USE_OBJECT GO_TO RETURN_TO_POST REST STEALTH SEARCH ATTACK PEACE OPEN_STORE GIVE_QUEST",
    2: "ATTACK COMMAND RETREAT PEACE REST",
    3: "WANDER PATROL INTERACT USE_OBJECT GO_TO RETURN_TO_POST REST",
    4: "GIVE_QUEST",
}


def deciding(action, target="", speech="So be it."):
    return json.dumps({"thought": "Hm.", "speech": speech, "action": action, "action_target": target})


async def test_a_character_is_made_of_variables_and_sees_the_player(server):
    variables = {"profession": "brewer", "mood": "glum", "secret": "You water the ale.", "routine": "You sweep."}
    player = {
        "id": "9f",
        "name": "Brin",
        "race": "Elf",
        "alignment": "Lawful Evil",
        "class": "Wizard",
        "health": "9/30",
    }
    async with bridged(server.url, llm := ScriptedModel("Aye.")) as game:
        npc = variables | {"race": "Dwarf", "gender": "Male"}
        reply = await game.ask(npc=npc, player=player, location_context="The docks.", npc_health="2/40", hostile=True)
        await game.ask(
            npc={"id": "altar", "strategy": 4, "alignment": "Good", "prompt": "You are holy."}, player=player
        )
        await game.ask("How much is the rope?", npc={"id": "ada", "name": "Bo", "file": "Shopkeeper_Ada"})
    cache, shrine, shop = (text_of(prompt) for prompt in llm.prompts if not prompt.choices)
    expected = (
        "innkeeper",
        "brewer",
        "glum",
        "water",
        "sweep",
        "male dwarf",
        "Evil Elf Wizard, badly wounded",
        "docks",
    )
    assert all(part in cache for part in (*expected, "near death", "furious"))
    assert "holy" in shrine and "scorn" in shrine and "innkeeper" not in shrine and "scorn" not in cache
    assert "You are Bo" in shop and "rope for 5" in shop
    assert (reply["v"], reply["boot"], reply["object"], reply["action"]) == (1, "b41c", "1a2b", "NONE")


async def test_a_strategy_limits_the_actions_whatever_the_model_says(server):
    everything, done = {*" ".join(ALLOWED.values()).split(), "DESTROY"}, {}
    async with bridged(server.url, llm := ScriptedModel(), memory=False) as game:
        for strategy in ALLOWED:
            for action in everything:
                llm.reply = deciding(action, "Brin" if action != "GIVE_QUEST" else "")
                reply = await game.ask(kind="sense", npc={"strategy": strategy})
                done.setdefault(strategy, set()).add(reply["action"])
    assert done == {strategy: {*names.split(), "NONE"} for strategy, names in ALLOWED.items()}


@pytest.mark.parametrize(
    ("action", "target", "npc", "expected"),
    [
        ("OPEN_STORE", "", {"stores": ["ale_store"]}, ("OPEN_STORE", "ale_store")),
        ("OPEN_STORE", "dm_store", {"stores": ["ale_store"]}, ("NONE", "")),
        ("OPEN_STORE", "", {"stores": []}, ("NONE", "")),
        ("GIVE_QUEST", "RATS", {"quests": "wolves, rats"}, ("GIVE_QUEST", "rats")),
        ("USE_OBJECT", "chair", {}, ("USE_OBJECT", "Wooden Stool")),
        ("COMMAND", "defend me", {"strategy": 2}, ("COMMAND", "DEFEND_ME")),
    ],
)
async def test_a_target_is_one_that_is_there_or_listed(server, action, target, npc, expected):
    async with bridged(server.url, ScriptedModel(deciding(action, target))) as game:
        reply = await game.ask(npc=npc, nearby=["Wine Cup", "Wooden Stool"])
    assert (reply["action"], reply["action_target"]) == expected


async def test_a_commander_goes_for_the_frail_caster_and_retreats_near_death(server):
    attackers = [
        {"name": "Tank", "class": "Fighter", "health": "90/95", "damage": 30},
        {"name": "Mira", "class": "Sorcerer", "health": "18/22", "damage": 24},
    ]
    async with bridged(server.url, llm := ScriptedModel("Get them!")) as game:
        fight = {"kind": "pain", "player": "Tank", "npc": {"strategy": 2}, "attackers": attackers}
        replies = [await game.ask(npc_health=health, **fight) for health in ("60/80", "9/80")]
    assert [(reply["action"], reply["action_target"]) for reply in replies] == [("COMMAND", "Mira"), ("RETREAT", "")]
    assert "Mira (Sorcerer, wounded) has dealt you 24 damage" in text_of(llm.prompts[0])


async def test_a_maestro_ignores_players_and_answers_extras(server):
    extra = request(npc={"strategy": 3}, player={"id": "extra:cook", "name": "Cook", "extra": True})
    async with bridged(server.url, ScriptedModel()) as game:
        await game.send(*(request(kind=kind, npc={"strategy": 3}) for kind in ("chat", "emote", "pain")), extra)
        assert [reply["id"] for reply in await game.drained()] == [extra["id"]]


async def test_empty_speech_becomes_a_small_gesture(server):
    async with bridged(server.url, ScriptedModel("*shrugs*")) as game:
        reply = await game.ask()
    assert (reply["speech"], reply["emotion"]) == ("", "NOD")


async def test_a_player_is_remembered_after_a_restart_with_ten_messages_verbatim(server):
    async with bridged(server.url, ScriptedModel()) as game:
        for line in ("My goat is called Thistle.", *(f"Is road {number} open?" for number in range(8))):
            await game.ask(line)
    async with bridged(server.url, llm := ScriptedModel()) as game:
        for player in ("Brin", {"id": "other", "name": "Brin"}):
            await game.ask("What is my goat called?", player=player, npc={"object": "77", "mood": "new"}, boot="c0de")
    brin, namesake = (text_of(prompt) for prompt in llm.prompts if not prompt.choices)
    assert "Thistle" in brin and "road 3" in brin and "road 2" not in brin and "Thistle" not in namesake


@given(st.text(st.sampled_from("<c>/ÿ\x01 a.é＜Ж’őﬁ😀\n"), max_size=80), st.sampled_from(CODE_PAGES))
def test_any_text_fits_the_code_page_and_length_with_no_token(text, code_page):
    fitted = Wording(code_page, 20).fit(text)
    assert len(fitted.encode(code_page)) <= 20 and "<" not in fitted and fitted.isprintable()


def test_what_the_code_page_lacks_is_simplified_and_a_long_reply_ends_with_a_sentence():
    assert Wording(max_characters=30).fit("<cÿ\x01\x01>Café</c> Erdős 😀. And so on, and on and on.") == "Café Erdos ."
