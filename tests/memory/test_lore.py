import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.data import ROOT
from tests.support.stand_ins import ScriptedModel
from tests.support.typed import Talk, text_of
from voice_npc import Scene, SmartNPC
from voice_npc.errors import InputError
from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.memory.lore.passages import MAX_PASSAGE_CHARACTERS, split
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.settings import load_settings

TOWN = """# Saltmere
Always: yes

A herring town.

## The Gullspire
Keywords: beacon

Old Pellam keeps the lamp of the tower on the north mole.

## The Eel Market
Eels are sold by the bucket, for two coppers, from midnight on.

## Plans
**Only:** the Watch, Orla

### The raid
The chapel will be searched for contraband at the new moon.
"""
FILLER = "".join(
    f"\n## Field {number}\nBarley grows in field {number}, which is ploughed each spring.\n" for number in range(30)
)


@pytest.fixture
def town(tmp_path_factory):
    Path("data").mkdir()
    Path("data/lore-cache.db").symlink_to(tmp_path_factory.getbasetemp() / "lore-cache.db")  # embedded once for all
    Path("world").mkdir()
    Path("world/town.md").write_text(TOWN + FILLER)
    return Path("world")


async def injected(*lines, persona="assistant", **options):
    return (await Talk.of(persona, *lines, lore="world", **options)).llm.prompts[-1].messages[-1].content


def test_sections_become_passages_and_an_audience_holds_for_subsections():
    town, spire, _, raid = split(TOWN + "\n<!-- a note\n# to self -->\n")
    assert town.always and not spire.always and spire.keywords == ("beacon",)
    assert str(raid) == "Saltmere, Plans, The raid: The chapel will be searched for contraband at the new moon."
    assert raid.is_for(["WATCH"]) and raid.is_for(["orla"]) and not raid.is_for(["Ada"]) and spire.is_for(["Ada"])
    assert not split("# A\nOnly: watch\n---\nText.")[0].is_for(["Ada"])
    assert not split("---\nonly: [watch]\n---\n# A\nText.")[0].is_for(["Ada"])


def test_a_file_as_people_save_it_reads_the_same():
    Path("saved").mkdir()
    saved = "\ufeff\n" + TOWN.replace("Only:", "ONLY:").replace("\n## ", "\n\n\n##\xa0")
    Path("saved/TOWN.MD").write_bytes(saved.replace("\n", "\r\n").encode())
    assert read_lore(files_in([Path("saved")])).passages == split(TOWN)


@given(st.lists(st.tuples(st.sampled_from([" ", ". ", "\n", "\n\n", "\n- "]), st.integers(1, 90)), max_size=20))
def test_no_word_is_lost_and_no_passage_is_long(runs):
    text = "".join(
        joint + " ".join(f"w{run}x{word}" for word in range(count)) for run, (joint, count) in enumerate(runs)
    )
    passages = split(f"# Title\n\nStart{text}")
    assert all(len(passage.text) <= MAX_PASSAGE_CHARACTERS for passage in passages)
    assert " ".join(passage.text for passage in passages).count("x") == text.count("x")


@pytest.mark.parametrize(
    "asked", ["What is the Gullspire?", "Tell me of the gull spire.", "Who tends the lighthouse lamp?", "The beacon?"]
)
async def test_a_passage_is_found_by_name_or_by_meaning(town, asked):
    found = await injected(asked)
    assert "Pellam" in found and "Barley" not in found


async def test_the_large_model_is_asked_only_when_the_small_one_finds_no_clear_winner(town, monkeypatch):
    await injected("Hello.")
    asked, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, texts: asked.append(self.name) or embed(self, texts))
    assert "Pellam" in await injected("What is the Gullspire?") and not any("mpnet" in name for name in asked)
    await injected("Which crop do they sow?")
    assert any("mpnet" in name for name in asked)


async def test_the_large_model_as_converted_knows_a_paraphrase():
    embedder = Embedder(load_settings(), large=True)
    texts = ["The sick go to the herbalist.", "The ferry goes at noon.", "Who is the miller?"]
    right, *wrong = await embedder.likeness(["Who can cure my fever?"], texts)
    await embedder.close()
    assert right > max(wrong) + 0.15


async def test_the_last_exchange_and_the_place_say_what_is_meant(town):
    assert "two coppers" in await injected("What can I buy here?", situation=Scene(place="the Eel Market"))
    talk = await Talk.of("assistant", "Hello.", "When does it open?", model="Try the Eel Market.", lore=town)
    assert "midnight" in talk.llm.prompts[-1].messages[-1].content


async def test_nothing_relevant_means_nothing_injected(town):
    assert await injected("Good morning, how are you?") == "Good morning, how are you?"


async def test_a_limited_passage_reaches_only_its_audience(town):
    shutil.copytree(ROOT / "personas", "personas")
    for persona, knows in (("assistant", False), ("orla", True), ("brannoc", True)):
        talk = await Talk.of(persona, "When is the chapel searched for contraband?", lore=town)
        assert ("for contraband at the new moon" in text_of(talk.llm.prompts[0])) == knows


async def test_small_lore_and_what_always_holds_stay_in_the_prefix(town):
    large = (await Talk.of("assistant", "Hello.", lore=town)).llm.prompts[0].messages[0].content
    (town / "town.md").write_text(TOWN)
    system, *_, turn = (await Talk.of("assistant", "The Gullspire?", lore=town)).llm.prompts[0].messages
    assert "herring" in large and "Pellam" not in large
    assert "Pellam" in system.content and turn.content == "The Gullspire?"


async def test_an_edit_is_picked_up_and_only_what_changed_is_embedded_again(town, monkeypatch):
    await injected("Hello.")
    embedded, embed, llm = [], Embedder.embed, ScriptedModel()
    monkeypatch.setattr(Embedder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts))
    async with SmartNPC("assistant", llm=llm, lore=town) as npc:
        (town / "town.md").write_text(TOWN.replace("Old Pellam", "Young Isk") + FILLER)
        while not llm.prompts or "Young Isk" not in text_of(llm.prompts[-1]):
            await npc.ask("Who keeps the Gullspire?")
        (town / "town.md").write_bytes(TOWN.encode("utf-16"))
        for _ in range(2):
            await npc.ask("Who keeps the Gullspire?", speaker="Cass")
    assert len({text for text in embedded if "?" not in text}) == 1 and "Young Isk" in text_of(llm.prompts[-1])
    assert ["Save it as UTF-8" in event.message async for event in npc.events() if event.type == "error"] == [True]


@pytest.mark.parametrize(("path", "cause"), [("missing.md", "No such file"), ("map.pdf", "not Markdown or text")])
async def test_lore_that_cannot_be_read_is_refused_at_the_start(path, cause):
    Path("map.pdf").touch()
    with pytest.raises(InputError, match=f"{path}.*{cause}"):
        await Talk.of("assistant", lore=path)
