"""The store's schema, and what happens when it or the program fails."""

import asyncio
import contextlib
import sqlite3
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.memory.test_remembering import FACT, QUESTION, stored, visit
from tests.support.cloud import chat_server
from tests.support.commands import run, started, wait_for_text
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of
from voice_npc import SmartNPC
from voice_npc.errors import InputError
from voice_npc.language.statements import statements_in
from voice_npc.memory.visitors import database, tables
from voice_npc.memory.visitors.database import Database
from voice_npc.memory.visitors.facts import Note, facts_in

FILE = Path("data/memory.db")


def test_the_migrations_make_the_schema_that_the_code_expects(store):
    with contextlib.closing(Database(store)) as opened, opened.transaction(writing=False) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": tables.VERSION_TABLE})
        assert context.get_current_revision() == tables.VERSION and not compare_metadata(context, tables.metadata)


@pytest.mark.parametrize("version", ["0002", "0003"])
async def test_the_facts_of_an_earlier_schema_are_filed_anew_with_their_sources(store, version, monkeypatch):
    lines = "My horse is called Ash. My favourite flower is heather. I promise to pay five coppers. I live in Thrum."
    facts = facts_in(statements_in(lines, "I promise to give you shelter."))
    old = ["called:hors", "is:favorit flow", "promise:copp pay promis", "home", "promise:giv"]
    topics = old if version == "0002" else [fact.topic for fact in facts]
    notes, upgrade = (
        sa.table(tables.notes.name, *map(sa.column, ("relation", "topic", "text", "at"))),
        ScriptDirectory._upgrade_revs,
    )
    with monkeypatch.context() as patch, contextlib.closing(Database(store)) as opened:
        patch.setattr(ScriptDirectory, "_upgrade_revs", lambda self, _, at: upgrade(self, version, at))
        with opened.transaction(writing=True) as connection:
            visitor = {"character": "assistant/sam", "visitor": "text:brin", "last_seen": 0, "revision": "r"}
            connection.execute(tables.relations.insert().values(id=1, states={}, **visitor))
            for topic, text in (*zip(topics, (fact.text for fact in facts), strict=True), ("own:odd", "Unreadable?")):
                connection.execute(notes.insert().values(relation=1, topic=topic, text=text, at=0))
    with contextlib.closing(Database(store)) as opened, opened.transaction(writing=False) as connection:
        *refiled, odd = connection.execute(sa.select(tables.notes).order_by("id"))
    assert [Note(each.topic, each.text, each.who, each.source) for each in refiled] == facts and odd.topic == "own:odd"
    assert "called Ash" in await visit("What is my horse called?")


async def test_a_store_from_a_newer_version_is_refused_untouched(store):
    await visit(FACT)
    with contextlib.closing(Database(store)) as opened, opened.transaction(writing=True) as connection:
        connection.execute(sa.text(f"UPDATE {tables.VERSION_TABLE} SET version_num = '0099'"))
    before = {file: file.read_bytes() for file in Path().glob("store.db*")}
    with pytest.raises(InputError, match=r"newer voice-npc \(schema 0099"):
        await visit("Hello.")
    assert run("memory", "forget", "Brin").returncode == 2
    assert before == {file: file.read_bytes() for file in Path().glob("store.db*")}


def test_a_kill_loses_no_finished_turn(store):
    options = ("--text", "--llm", "openai", "--speaker", "Brin", "--events", "events.jsonl")
    with chat_server("Aye.") as llm, started("talk", *options, **llm) as process:
        process.stdin.write("".join(f"Line {number}?\n" for number in range(2000)).encode())
        process.stdin.flush()
        wait_for_text("Line 7?", "events.jsonl")
        process.kill()
        process.wait()
    finished = Path("events.jsonl").read_text().count('"said"')
    assert finished >= 7 and len(stored(store)[0]["messages"]) >= 2 * finished


async def talk_through(fault, cause, url):
    """The NPC answers during the fault, reports it, and stores those turns afterwards."""
    async with SmartNPC("assistant", llm=(llm := ScriptedModel()), memory=url) as npc:
        await npc.ask("Hello.", speaker="Brin")
        with fault:
            for line in (FACT, QUESTION):
                assert (await npc.ask(line, speaker="Brin")).text == "Very well then."
        assert "Thistle" in text_of(llm.prompts[-1])
        while len((await asyncio.to_thread(stored, url))[0]["messages"]) < 6:
            await asyncio.sleep(0.2)
    errors = [event.message async for event in npc.events() if event.type == "error"]
    assert 1 <= len(errors) <= 2 and cause in errors[0] and "Thistle" not in str(errors)


async def test_a_locked_store():
    @contextlib.contextmanager
    def locked():
        with contextlib.closing(sqlite3.connect(FILE)) as other:
            other.execute("BEGIN EXCLUSIVE")
            yield

    await talk_through(locked(), "database is locked", f"sqlite:///{FILE}")


async def test_a_full_disk(monkeypatch):
    limit = {"pages": 1 << 30}

    def limited(connection, *_):
        connection.execute(f"PRAGMA max_page_count={limit['pages']}")

    @contextlib.contextmanager
    def full():
        limit["pages"] = 1  # SQLite then grows no further, and fails as on a full disk
        monkeypatch.setattr("voice_npc.memory.visitors.store.storable", lambda text: text + " " * 9000 * (text == FACT))
        yield
        limit["pages"] = 1 << 30

    sa.event.listen(sa.pool.Pool, "checkout", limited)
    try:
        await talk_through(full(), "disk is full", f"sqlite:///{FILE}")
    finally:
        sa.event.remove(sa.pool.Pool, "checkout", limited)


async def test_a_server_that_goes_away(postgres_server):
    @contextlib.contextmanager
    def stopped():
        postgres_server.stop()
        try:
            yield
        finally:
            postgres_server.start()

    await talk_through(stopped(), "cannot be used", postgres_server.new_database())


async def test_a_turn_taken_while_the_record_cannot_be_read_does_not_undo_a_reward(postgres_server):
    url = postgres_server.new_database()
    await visit("Hello.", "Any work?", "Yes.", "I found the ledger.", "A river.", persona="quest_giver", memory=url)
    async with SmartNPC("quest_giver", llm=ScriptedModel(), memory=url) as npc:
        postgres_server.stop()
        await npc.ask("Any work?", speaker="Brin")
        postgres_server.start()
    (record,) = stored(url)
    assert record["states"]["quest"]["rewarded"] and len(record["messages"]) == 12


def test_a_damaged_store_is_reported_and_left_as_it_is():
    FILE.parent.mkdir()
    FILE.write_bytes(damage := b"Not a database. " * 500)
    with chat_server("Aye.") as llm:
        done = run("talk", "--text", "--llm", "openai", "--speaker", "Brin", stdin=b"Hello\nAgain\n", **llm)
    assert done.returncode == 0 and done.stdout.count("Aye.") == 2
    assert done.stderr.count("file is not a database") == 1 and FILE.read_bytes() == damage


def test_every_migration_is_known_to_the_version():
    assert max(file.name[:4] for file in database.MIGRATIONS.glob("*.py")) == tables.VERSION
