import asyncio
import contextlib
import json
import shutil
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import text_of
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC, Visitor
from voice_npc.memory.visitors import admin, tables
from voice_npc.memory.visitors.database import Database
from voice_npc.providers.local import embeddings
from voice_npc.providers.local.catalog import embedding_recipe
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.protocols import Capabilities
from voice_npc.settings import load_settings

FACT, QUESTION = "My goat is called Thistle.", "What's the name of my goat?"
CHATTER = [f"Is road {number} open?" for number in range(30)]


async def visit(*lines, persona="assistant", speaker="Brin", **options):
    """One run of the program. Returns the last prompt."""
    llm = ScriptedModel()
    async with SmartNPC(persona, llm=llm, **options) as npc:
        for line in lines:
            await npc.ask(line, speaker=speaker)
    assert not [event async for event in npc.events() if event.type == "error"]
    return text_of(llm.prompts[-1])


def stored(url, visitor=None):
    database = Database(url)
    try:
        return admin.export(database, visitor)
    finally:
        database.close()


async def test_a_short_talk_is_remembered_word_for_word(store):
    await visit("Is the nul \0 or the \ud800 a bother?", "Why'); DROP TABLE voice_npc_notes; --?")
    assert "a bother?\nVery well then.\nWhy'); DROP TABLE" in await visit("Hello again.", speaker="BRIN")


async def test_a_fact_outlasts_a_restart_and_thirty_turns_and_only_the_newest_counts(store):
    await visit("My goat is called Bramble.", FACT, "The well is dry.")
    prompt = await visit(*CHATTER, QUESTION)
    assert "Thistle" in prompt and "Bramble" not in prompt and "well is dry" not in prompt


async def test_nothing_reaches_another_visitor_another_character_or_an_uncertain_speaker(store):
    unsure = Visitor("text:brin", "Brin", certain=False)
    Path("twin.toml").write_text('name = "Sam"\ndescription = "Another Sam."')
    await visit(FACT)
    for who in (
        {"speaker": "Cass"},
        {"persona": "twin.toml"},
        {"speaker": unsure},
        {"speaker": None},
        {"memory": False},
    ):
        assert "Thistle" not in await visit("I am Brin. My code is 71.", QUESTION, **who)
    assert {(each["visitor"], each["character"]): len(each["messages"]) for each in stored(store)} == {
        ("text:brin", "assistant/sam"): 2,
        ("text:brin", "twin/sam"): 4,
        ("text:cass", "assistant/sam"): 4,
    }


async def test_a_small_model_cannot_plead_ignorance_of_what_it_was_told():
    async with SmartNPC("assistant", llm=ScriptedModel("I'm sorry, but I don't know.")) as npc:
        said = [(await npc.ask(line, speaker="Brin")).text for line in (FACT, "Is the road open?", QUESTION)]
    assert said[1:] == ["I'm sorry, but I don't know.", "Your goat is called Thistle."]


async def test_with_memory_off_nothing_is_written():
    await visit(FACT, memory=False)
    assert not Path("data").exists()


async def test_a_reward_is_given_once_across_restarts_and_linked_ids(store):
    quest = ("Any work?", "Yes.", "I found the ledger.", "A river.")
    rewards = []
    for speaker, lines in (("Brin", quest[:2]), ("Brin", quest[2:]), ("Brin", quest), ("B2", quest[:2]), ("B2", quest)):
        if len(rewards) == 4:
            assert run("memory", "link", "text:B2", "text:brin").returncode == 0
        async with SmartNPC("quest_giver", llm=ScriptedModel()) as npc:
            rewards.append(
                ["here is your" in (await npc.ask(line, speaker=speaker)).text for line in lines].count(True)
            )
    assert rewards == [0, 1, 0, 0, 0]


async def test_two_machines_share_a_visitor_and_both_forget_at_once(store):
    first, second = ScriptedModel(), ScriptedModel()
    async with SmartNPC("assistant", llm=first) as here, SmartNPC("assistant", llm=second) as there:
        await there.ask("Hello.", speaker="Brin")
        await here.ask(FACT, speaker="Brin")
        await here.ask("My code is 71.", speaker="Cass")
        await there.ask(QUESTION, speaker="Brin")
        assert "Thistle" in text_of(second.prompts[-1])

        assert "text:brin (Brin) with assistant/sam: 6 messages, 1 facts" in run("memory", "list").stdout
        (record,) = json.loads(run("memory", "export", "brin").stdout)
        assert "Thistle" in record["facts"][0] and "71" not in str(record["messages"][0]["text"])
        assert run("memory", "forget", "Brin").returncode == 0
        assert not any(b"Thistle" in file.read_bytes() for file in Path().glob("store.db*"))

        await here.ask(QUESTION, speaker="Brin")
    assert "Thistle" not in text_of(first.prompts[-1]) + str(stored(store)) and stored(store, "Cass")


def test_the_commands_before_anyone_is_remembered():
    assert run("memory", "list").returncode == 0 and run("memory", "forget", "Brin").returncode == 2
    refused = run("memory", "list", "--memory", "mysql://me:hush@db/x")
    assert refused.returncode == 2 and "hush" not in refused.stderr and not Path("data").exists()


async def test_every_line_is_kept_and_found_though_it_is_no_fact(store):
    await visit("Good grief, that storm took the roof off the old boathouse! Is the road open?", *CHATTER[:12])
    prompt = await visit("What did I say about the storm?")
    assert 'told you: "Good grief, that storm took the roof off the old boathouse!"' in prompt
    assert len(stored(store)[0]["messages"]) == 28


async def test_a_short_answer_is_found_by_the_question_that_it_answered():
    async with SmartNPC("assistant", llm=ScriptedModel("Fine. What is your ship called?")) as npc:
        await npc.ask("Hello.", speaker="Brin"), await npc.ask("Petrel.", speaker="Brin")
    assert "Petrel" in await visit(*CHATTER[:12], "What is the name of my ship?")


async def test_a_correction_leaves_the_rest_of_its_line_and_hearsay_corrects_nothing(store):
    lines = (
        "I live in Thrum. The smithy there burned down.",
        "I live in Oakford.",
        "My mentor said, I live in Stonebridge.",
    )
    await visit(*lines, *CHATTER[:12])
    home, smithy = await visit("Where do I live?"), await visit("What did I say about the smithy?")
    assert "Oakford" in home and "burned down" in smithy and "Thrum" not in home + smithy
    details = {each["what"]: (each["who"], each["kind"], each["source"]) for each in stored(store)[0]["fact_details"]}
    assert details[lines[1]] == ("visitor", "home", "visitor") and details[lines[2]] == ("other", "hearsay", "hearsay")


async def test_words_are_dated_and_are_erased_after_the_retention_period(store, monkeypatch):
    await visit(FACT, "Any work?", "Yes.", *CHATTER[:12], persona="quest_giver")
    with contextlib.closing(Database(store)) as database, database.transaction(writing=True) as connection:
        for table in (tables.messages, tables.notes):
            connection.execute(table.update().values(at=table.c.at - 40 * 86_400))
    assert f'told you 40 days ago: "{FACT}"' in await visit(QUESTION, persona="quest_giver")
    monkeypatch.setenv("VOICE_NPC_MEMORY_DAYS", "30")
    assert "Thistle" not in await visit(QUESTION, persona="quest_giver")
    (record,) = stored(store)
    assert len(record["messages"]) == 4 and not record["facts"] and record["states"]["quest"]["accepted"]


async def test_however_much_is_relevant_a_slow_model_is_reminded_of_little():
    lines = [f"Look, goat {name} ate {'far too many turnips and ' * 20}then slept." for name in "ABCDEF"]
    reminder = (await visit(*lines, "Hm.", "What did my goat eat?")).rpartition("[")[2]
    assert "turnips" in reminder and len(reminder) < 550


async def test_a_quick_model_is_reminded_of_more_and_its_history_does_not_fill_with_that():
    (llm := ScriptedModel()).capabilities = Capabilities(prompt_token_ms=1)
    async with SmartNPC("assistant", llm=llm) as npc:
        for place in ("barn", "yard", "lane", "mill", "wood", "marsh", "field", "garden", "orchard", "chapel"):
            await npc.ask(f"Look, by the {place} my goat ate turnips all morning and then slept.", speaker="Brin")
        for line in ("What did my goat eat?", "Hm."):
            await npc.ask(line, speaker="Brin")
    assert llm.prompts[-2].messages[-1].content.count("turnips") > 6
    assert llm.prompts[-1].messages[-3].content == "What did my goat eat?"


async def test_another_embedding_model_embeds_the_facts_again(store, monkeypatch):
    await visit(FACT, *CHATTER[:12])
    settings, other = load_settings(), "someone/other/onnx/model_quantized.onnx"
    source = settings.voice_npc_models_dir / embedding_recipe(settings.voice_npc_embeddings).name
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts))
    embeddings._CACHED.clear()
    await visit(QUESTION)
    assert FACT not in embedded
    shutil.copytree(source, Path("models", embedding_recipe(other).name))
    monkeypatch.setenv("VOICE_NPC_MODELS_DIR", "models")
    monkeypatch.setenv("VOICE_NPC_EMBEDDINGS", other)
    for is_first in (True, False):
        embeddings._CACHED.clear(), embedded.clear()
        assert "Thistle" in await visit(QUESTION)
        assert (FACT in embedded) == is_first


@pytest.mark.parametrize("certain", [True, False])
@pytest.mark.parametrize("says_goodbye", [True, False])
def test_after_a_while_an_uncertain_speaker_is_somebody_else(certain, says_goodbye):
    async def play():
        async with SmartNPC("assistant", llm=(llm := ScriptedModel())) as npc:
            await npc.ask(FACT, speaker=(speaker := Visitor("rp1:local/1", certain=certain)))
            await (npc.ask("Bye.", speaker=speaker) if says_goodbye else asyncio.sleep(600))
            await npc.ask("Hello.", speaker=speaker)
        return text_of(llm.prompts[-1])

    assert ("Thistle" in run_virtual(play())) == certain


async def test_facts_that_keep_changing_do_not_pile_up_in_mind(monkeypatch):
    monkeypatch.setattr("voice_npc.memory.visitors.note_index.MAX_REPLACED_NOTES", 3)
    async with SmartNPC("assistant", llm=(llm := ScriptedModel())) as npc:
        for line in (FACT, *(f"My code is {number}." for number in range(30)), QUESTION):
            await npc.ask(line, speaker="Brin")
        (held,) = npc._retriever._memory._cached.values()
    assert len(held.note_index._indexed) <= 6 and "Thistle" in text_of(llm.prompts[-1])
