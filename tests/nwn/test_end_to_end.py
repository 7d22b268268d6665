"""From the compiled scripts through Redis and the bridge, and back into the simulated town."""

import json

import pytest

from tests.support.bridge import bridged
from tests.support.commands import run
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of

pytest_plugins = ["tests.support.nwn.fixtures"]
pytestmark = pytest.mark.shared


@pytest.fixture
async def play(town, town_redis):
    """Has the bridge answer what waits, with this decision, and lets the town act on it."""
    async with bridged(town_redis.url, llm := ScriptedModel()) as game:

        async def play(action=None, target="", seconds=5, **fields):
            decision = {"speech": "Aye.", **({"action": action, "action_target": target} if action else {}), **fields}
            llm.prompts.clear()
            llm.reply = json.dumps(decision)
            await game.settled()
            town.advance(seconds)
            return [text_of(prompt) for prompt in llm.prompts if not prompt.choices]

        yield play
    assert not game.errors


def populated(town, **variables):
    ada = town.creature("Ada", **{"LLM_PERSONA": "A weary innkeeper."} | variables)
    town.start(heartbeats=False)
    return ada, town.player("Brin", at=(2, 0), race="ELF", classes=("WIZARD",), alignment=("CHAOTIC", "EVIL"))


async def test_talk_reaches_those_near_and_the_one_addressed_answers_first(town, play):
    bo = town.creature("Bo", at=(6, 0), LLM_PERSONA="A porter. The café is open.")
    far = town.creature("Far", at=(9, 0), LLM_STRATEGY=1)
    ada, brin = populated(town, LLM_PERSONA="A weary innkeeper. The café is open.")
    town.chat(brin, "Bo, is the café open?")
    prompts = await play(speech="<cÿ\x01\x01>Café’s</c> open 😀", emotion="bow", thought="A fool.")
    assert [(entry.who, entry.detail) for entry in town.log if entry.what == "say"] == [
        (bo, "Café’s open"),
        (ada, "Café’s open"),
    ]
    assert town.did(ada, "animate") == ["FIREFORGET_BOW"] and "fool" not in str(town.log)
    assert all(part in prompts[1] for part in ("innkeeper", "Chaotic Evil Elf Wizard", "café open"))
    assert town.chat(brin, "!tell far Psst") == "" and "Psst" in (await play())[0] and town.said(far) == ["Aye."]


async def test_a_gesture_is_seen_and_a_good_shrine_scorns_an_evil_player(town, play):
    altar = town.placeable("Altar", LLM_PROMPT="You are holy.", LLM_ALIGNMENT="Lawful Good", LLM_QUESTS="penance")
    ada, brin = populated(town, at=(50, 0))
    assert town.chat(brin, "/bow") == ""
    (prompt,) = await play("GIVE_QUEST")
    assert "Brin bows" in prompt and "scorn" in prompt and town.did(altar, "glow")
    assert brin.journal == {"penance": 1} and not town.said(ada)


@pytest.mark.parametrize(
    ("action", "target", "deed"),
    [
        ("WANDER", "", lambda town, ada, brin: town.did(ada, "wander")),
        ("PATROL", "", lambda town, ada, brin: len(town.did(ada, "walk")) > 1),
        ("INTERACT", "brin", lambda town, ada, brin: town.did(ada, "walk") == [brin]),
        (
            "USE_OBJECT",
            "chair",
            lambda town, ada, brin: [seat.name for seat in town.did(ada, "sit")] == ["Wooden Stool"],
        ),
        ("USE_OBJECT", "wine", lambda town, ada, brin: "FIREFORGET_DRINK" in town.did(ada, "animate")),
        ("GO_TO", "the pier", lambda town, ada, brin: ada.area.name == "Docks"),
        ("REST", "", lambda town, ada, brin: town.did(ada, "rest")),
        ("STEALTH", "", lambda town, ada, brin: ada.modes == {"STEALTH"}),
        ("SEARCH", "", lambda town, ada, brin: ada.modes == {"DETECT"}),
        ("ATTACK", "", lambda town, ada, brin: ada.attacking is brin),
        ("OPEN_STORE", "", lambda town, ada, brin: [store.name for store in town.did(brin, "store")] == ["Ales"]),
        ("OPEN_STORE", "vault", lambda town, ada, brin: town.said(ada) and not town.did(brin, "store")),
        ("GIVE_QUEST", "", lambda town, ada, brin: brin.journal == {"rats": 1}),
    ],
)
async def test_an_agents_action_is_carried_out(town, play, action, target, deed):
    town.placeable("Wooden Stool", at=(0, 4)), town.placeable("Wine Cup", at=(0, -4))
    town.store("Ales"), town.store("Vault"), town.waypoint("Pier", area=town.area("Docks"))
    ada, brin = populated(town, LLM_STORES="ales", LLM_QUESTS="rats", LLM_PLACES="pier")
    town.chat(brin, "Go on.")
    await play(action, target, seconds=60)
    assert deed(town, ada, brin)
    town.chat(brin, "!tell ada Come back.")
    ada.in_combat = False
    await play("RETURN_TO_POST", seconds=60)
    assert ada.area is town.square and ada.at == pytest.approx((0, 0), abs=3)


async def test_a_commander_sets_its_minions_on_the_frail_caster_and_then_makes_peace(town, play):
    grunt = town.creature("Grunt", faction="hostile", at=(-9, 0))
    chief, brin = populated(town, faction="hostile", LLM_STRATEGY=2, health=90, max_health=90)
    brin.health = brin.max_health = 14
    town.attack(brin, chief, 12)
    town.attack(town.player("Tank", at=(1, 0), health=80, max_health=80), chief, 15)
    assert "furious" in (await play())[-1] and grunt.attacking is brin
    town.chat(brin, "Mercy!")
    await play("PEACE")
    assert grunt.attacking is None and not chief.hates(brin) and not grunt.hates(brin)


async def test_a_maestro_wakes_for_a_player_senses_its_place_and_banters_with_an_extra(town, play):
    town.square.set(LLM_LOCATION_CONTEXT="The fish market.")
    town.waypoint("Lore", tag="WP_LLM_LORE", at=(9, 0), LLM_LOCATION_CONTEXT="A well stands here.")
    fishwife = town.creature("Fishwife", at=(0, 3), LLM_EXTRA_BANTER="Tosh.")
    bard = town.creature("Bard", LLM_STRATEGY=3)
    town.start()
    town.advance(70)
    assert not await play()
    town.player("Brin", at=(15, 0))
    town.advance(7)
    (sensed,) = await play()
    assert all(part in sensed for part in ("fish market", "well stands", "Fishwife"))
    assert "Tosh." in (await play())[0] and len(town.said(bard)) == 2 and town.said(fishwife)


async def test_a_reply_for_the_dead_is_dropped(town, play):
    ada, brin = populated(town)
    town.chat(brin, "Hello.")
    ada.health = 0
    assert await play() and not town.said(ada)


def test_the_export_command():
    assert "voice_npc.erf" in run("nwn", "export", "out").stdout
