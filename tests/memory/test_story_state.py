import asyncio
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.memory.test_remembering import stored
from tests.support.commands import run
from tests.support.stand_ins import ScriptedModel
from tests.support.virtual_time import run_virtual
from tests.support.written import changes, written
from voice_npc import SmartNPC, Visitor
from voice_npc.cli.app import app
from voice_npc.errors import InputError, StoreError
from voice_npc.memory.story.store import StoryStore

GATE = """
[[topics]]
asks = ["Is the gate open?"]
when = "gate or visitor.key"
say = "It is."
otherwise = "It is shut."

[[topics]]
asks = ["Pull the lever."]
say = "Done."
sets = { gate = true }
"""


def guard(name="Ola", **options):
    return SmartNPC(written(name, GATE), llm=ScriptedModel(), **options)


def command(*arguments):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout.strip()


async def test_values_keep_their_type_and_owner_across_restarts_and_every_change_is_one_event(store):
    values = {"flag": True, "off": False, "one": 1, "share": 1.0, "text": "1\0'; --é"}
    async with guard() as npc:
        for name, value in (*values.items(), ("flag", True), ("gone", 3), ("GONE", None)):
            await npc.story.set(name, value)
        await npc.story.set("flag", "own", visitor="Brin")
    assert [each[:2] for each in await changes(npc)] == [*values.items(), ("gone", 3), ("gone", None), ("flag", "own")]
    async with guard("Bo") as npc:
        assert repr({name: await npc.story.get(name) for name in values}) == repr(values)
        assert [await npc.story.get("flag", visitor=who) for who in (" BRIN", "Cass")] == ["own", None]
        assert await npc.story.get("gone") is None


def test_no_sum_is_lost_between_processes(store):
    async def count():
        async with SmartNPC(persona, llm=ScriptedModel()) as npc:
            return [await npc.story.add("bells") for _ in range(15)]

    async def race():
        return await asyncio.gather(*(asyncio.to_thread(asyncio.run, count()) for _ in range(2)))

    command("story", "set", "bells", "0")
    persona = written("Ola", GATE)  # once, or one thread could read it while the other writes it
    assert sorted(total for totals in asyncio.run(race()) for total in totals) == list(range(1, 31))


def test_a_change_from_elsewhere_is_obeyed_and_reported_once(store):
    async def play():
        async with guard() as ola, guard("Bo") as bo:
            assert run("story", "set", "Key", "--visitor", "Brin").stdout.strip() == "text:brin key = true"
            replies = [(await bo.ask("Is the gate open?", speaker=who)).text for who in ("Brin", "Cass")]
            await bo.ask("Pull the lever.")
            await asyncio.sleep(3)
        assert replies == ["It is.", "It is shut."]
        assert [await changes(ola), await changes(bo)] == [[("key", True, "text:brin")], [("gate", True, None)]]

    run_virtual(play())


async def test_with_memory_off_characters_still_share_it_and_nothing_is_written():
    async with guard(memory=False) as ola, guard("Bo", memory=False) as bo:
        await ola.ask("Pull the lever.")
        assert (await bo.ask("Is the gate open?")).text == "It is." and await bo.story.add("n", 2, "Brin") == 2
    assert not Path("data").exists()


async def test_an_uncertain_speaker_has_not_the_values_of_whom_they_are_taken_for():
    async with guard() as npc:
        await npc.story.set("key", True, visitor="Brin")
        assert (await npc.ask("Is the gate open?", speaker=Visitor("text:brin", "Brin"))).text == "It is shut."


def test_characters_go_on_while_the_store_is_away_and_a_game_is_told(monkeypatch):
    def locked(*_):
        raise StoreError("The memory store is locked.")

    async def play():
        async with guard() as npc:
            with monkeypatch.context() as patch:
                patch.setattr(StoryStore, "write", locked)
                await npc.ask("Pull the lever.")
                await asyncio.sleep(10)
                assert (await npc.ask("Is the gate open?")).text == "It is."
                with pytest.raises(StoreError, match="locked"):
                    await npc.story.set("other", 1)
            await asyncio.sleep(5)
        assert [each.type async for each in npc.events() if each.type in ("error", "story")] == ["error", "story"]

    run_virtual(play())
    assert command("story", "list") == "gate = true"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("gate open", 1), "cannot be a name"),
        (("not", 1), "its own use"),
        (("a" * 81, 1), "the limit is 80"),
        (("a", [1]), "not a list"),
        (("a", float("nan")), "must be a number"),
        (("a", "x" * 4001), "the limit is 4,000"),
        (("visitor.a", 1), "belongs to a visitor"),
        (("trust", "high", "Brin"), "needs a number"),
    ],
)
async def test_bad_input_is_named(arguments, message):
    async with guard(memory=False) as npc:
        with pytest.raises(InputError, match=message):
            await npc.story.set(*arguments)


async def test_the_commands_link_export_forget_and_reset(store):
    async with guard() as npc:
        await npc.ask("Hello.", speaker="Brin")
    for arguments in (
        ["set", "mayor", "Old Tom"],
        ["add", "debt", "-2"],
        ["set", "key", "TRUE", "--visitor", "game:B"],
    ):
        command("story", *arguments)
    command("story", "set", "key", "--visitor", "Cass")
    command("memory", "link", "text:brin", "game:b")
    assert [json.loads(command("story", "get", name)) for name in ("mayor", "debt", "key")] == ["Old Tom", -2, None]
    assert stored(store)[0]["story"] == {"key": True}
    command("memory", "forget", "Brin"), command("memory", "forget", "Cass")
    assert command("story", "list") == 'debt = -2\nmayor = "Old Tom"'
    assert command("story", "reset", "--all") == "Cleared 2 values." and not command("story", "list")
