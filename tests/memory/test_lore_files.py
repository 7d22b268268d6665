"""Pages, links, World Info, skipped files, and loads that take long."""

import asyncio
import json
import threading
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import run
from tests.support.typed import Talk
from voice_npc.errors import InputError
from voice_npc.memory.lore import markdown, progress
from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.memory.lore.library import Lore
from voice_npc.memory.lore.passages import split
from voice_npc.memory.lore.progress import Progress

FIELDS = "".join(f"## Field {number}\nBarley grows in field {number}, ploughed in spring.\n" for number in range(100))


class CountingEmbedder:
    name, count = "counting", 0

    async def open(self):
        pass

    async def embed(self, texts):
        self.count += len(texts)
        return np.ones((len(texts), 4), np.float32)


def write(files):
    for name, text in files.items():
        Path("world", name).parent.mkdir(parents=True, exist_ok=True)
        Path("world", name).write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return Path("world")


def read(files):
    return read_lore(files_in([write(files)]))


def lore_of(files, embedder=None):
    return Lore([write(files)], "", embedder or CountingEmbedder(), Path("cache.db"))


@pytest.mark.parametrize(
    ("name", "text", "headings"),
    [
        ("a.md", "# Oakford\n## Overview\n", "Oakford, Overview: "),
        ("a.md", "# Oakford\n## North\n### Mill\n#### Staff\n", "Oakford, North, Mill, Staff: "),
        ("a.md", '---\nTitle: "Oakford"\n---\n# Overview\n', "Oakford, Overview: "),
        ("a.md", "--- \r\ntitle: Oakford \r\n--- \r\n", "Oakford: "),
        ("Oakford.md", "## Overview\n", "Oakford, Overview: "),
        ("Oakford.md", "# History\n# Overview\n", "Oakford, Overview: "),
        ("towns.md", "# Stonebridge\n# Oakford\n## Overview\n", "towns, Oakford, Overview: "),
        ("old_oakford.txt", "", "old oakford: "),
        ("Oakford/index.md", "", "Oakford: "),
        ("Here.md", "", ""),
        ("Her.md", "", "Her: "),
        ("lore.md", "", ""),
    ],
)
def test_a_passage_keeps_its_page(name, text, headings):
    assert list(map(str, read({name: f"{text}400 live here."}).passages)) == [f"{headings}400 live here."]


@pytest.mark.parametrize("name", ["{}.md", "{}/overview.md"])
def test_pages_of_one_title_are_told_apart(name):
    pages = {name.format("Oakford"): "# Overview\n400 live here.", name.format("Stonebridge"): "# Overview\n900 do."}
    assert list(map(str, read(pages).passages)) == [
        "Oakford, Overview: 400 live here.",
        "Stonebridge, Overview: 900 do.",
    ]


@pytest.mark.parametrize(("town", "people"), [("Oakford", 400), ("Stonebridge", 900)])
async def test_the_town_that_is_asked_about_reaches_the_prompt_by_name(town, people):
    page = "# {}\n## Overview\nThe population is {}.\n## Trade\nWool is sold on Fridays.\n"
    write({"a.md": page.format("Oakford", 400), "b.md": page.format("Stonebridge", 900), "c.md": FIELDS[:1500]})
    talk = await Talk.of("assistant", f"How many people live in {town}?", lore="world")
    assert f"{town}, Overview: The population is {people}." in talk.llm.prompts[-1].messages[-1].content


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("See [[Oakford]] and [[Stonebridge|the *other* town]].", "See Oakford and the other town."),
        ("See [[towns/Old_Oakford#Mill]] and [[#Trade]].", "See Old Oakford, Mill and Trade."),
        ("![[map.png|300]]A map.[[File:a.jpg|thumb]][[Category:Towns]]", "A map."),
        ("| Town |\n|---|\n| [[Oakford\\|Oak]] |\n| [[Stonebridge|Stone]] |", "Town. Oak. Stone."),
        ("Old.[[1]](notes.md)", "Old.[1]"),
    ],
)
def test_wiki_links_become_words(written, words):
    assert [passage.text for passage in split(f"# A\n{written}")] == [words]


BLOCKS = [
    "# A",
    "## B",
    "C\n---",
    "Only: x",
    "One.\nTwo.",
    "- a\n- b",
    "[[D|e]]",
    "<!-- a\n\n# b\n" + "c\n" * 40 + "-->",
]


@given(st.lists(st.sampled_from([*BLOCKS, "```\n# a\n\n" + "b\n" * 40 + "```"]), max_size=30), st.integers(40, 200))
def test_passages_do_not_depend_on_where_a_long_file_is_cut(blocks, window):
    whole = split(text := "\n\n".join(blocks))
    with mock.patch.object(markdown, "WINDOW_CHARACTERS", window):
        assert split(text) == whole


@pytest.mark.parametrize("joint", ["\n", " ", "\n- "])
def test_one_endless_block_is_read_in_steps(joint, monkeypatch):
    monkeypatch.setattr(markdown, "WINDOW_CHARACTERS", 100)
    steps = []
    blocks = list(markdown.blocks(joint.join(["word"] * 500), lambda done, total: steps.append(done)))
    assert max(np.diff(steps)) <= 100 and " ".join(text for _, text in blocks).split() == ["word"] * 500


def test_world_info_is_lore():
    entries = [
        {"key": ["mill", "/\\b(wheel|race)s?\\b/i"], "comment": "The mill", "content": "{{user}} may grind there."},
        {"key": "law, rule", "content": "No swords.", "constant": 1, "useProbability": True, "probability": "100"},
        {"comment": "Old", "content": "Gone.", "disable": True},
        {"comment": "Raid", "content": "At dawn.", "characterFilter": {"names": ["Orla"], "isExclude": False}},
        {"comment": "Luck", "content": "Rain.", "useProbability": True, "probability": 5},
    ]
    reading = read({"Oakford.JSON": {"entries": dict(enumerate(entries))}})
    mill, law, raid, _ = reading.passages
    assert (str(mill), mill.keywords) == ("Oakford, The mill: the visitor may grind there.", ("mill", "wheel", "race"))
    assert law.always and not mill.always and raid.is_for(["Orla"]) and not raid.is_for(["Ada"])
    assert reading.remarks == [
        "Left out the lorebook entry 'Old', which is switched off.",
        "The lorebook entry 'Luck' is used without its probability.",
    ]


@pytest.mark.parametrize(
    ("decorators", "always", "remark"),
    [
        ("@@activate", [True], ""),
        ("@@dont_activate", [], "@@dont_activate"),
        ("@@dont_activate\r\n@@activate", [True], ""),
        ("@@unknown 4\n@@@dont_activate", [], "@@dont_activate"),
        ("@@is_greeting 0\n@@@dont_activate", [False], ""),
        ("@@is_greeting 2", [], "another greeting"),
        ("@@activate_only_after 3", [False], "without its @@activate_only_after"),
        ("@@dont_activate_after_match", [False], "without its @@dont_activate_after_match"),
    ],
)
def test_decorators(decorators, always, remark):
    reading = read({"a.json": {"spec": "lorebook_v3", "data": {"entries": [{"content": f"{decorators}\nRain."}]}}})
    assert [(each.text, each.always) for each in reading.passages] == [("Rain.", each) for each in always]
    assert [remark in each for each in reading.remarks] == [True] * bool(remark)


@pytest.mark.parametrize("line", ["```", "<!--", "<script>", "# x", "===", "Only: x", "- **Only**: x", "[x]: y"])
def test_an_entry_s_text_is_never_taken_for_markup(line):
    entries = [{"name": "A", "content": f"Rain.\n\n{line}\nWind."}, {"name": "B", "content": "Snow."}]
    first, second = read({"a.json": {"entries": entries}}).passages
    assert (first.title, first.only, second.title, second.text) == ("A", (), "B", "Snow.")
    assert "Wind" in first.text and ("x" in line) == ("x" in first.text)


async def test_skipped_files_are_named_once(caplog):
    lore = lore_of({"a.md": "Rain.", "map.pdf": "", "sub/tiles.json": [1], "bad.json": "{", ".DS_Store": ""})
    write({"blank.md": "\n"})
    await lore.load()
    write({"a.md": "More rain."})
    await lore.load()
    (warning,) = caplog.messages
    assert all(name in warning for name in ("map.pdf", "tiles.json", "bad.json", "blank.md"))
    assert "DS_Store" not in warning
    assert lore.standing(()) == "a: More rain."
    Path("tom.toml").write_text('name = "Tom"\ndescription = "d"\nlore = ["world"]')
    checked = run("personas", "check", "tom.toml")
    assert checked.returncode == 0 and warning in checked.stdout


async def test_a_load_tells_what_it_leaves_out_of_world_info(caplog):
    await lore_of({"a.json": {"entries": [{"content": "Gone.", "disable": True}] * 25}}).load()
    (warning,) = caplog.messages
    assert warning.count("is switched off") == 20 and "There are 5 more" in warning


async def test_json_is_an_error_if_it_was_asked_for_or_an_edit_broke_it():
    lore = lore_of({"lore.json": {"entries": [{"name": "Rain", "content": "Rain falls."}]}})
    await lore.load()
    write({"lore.json": "{"})
    with pytest.raises(InputError, match="not valid JSON"):
        await lore.load()
    assert lore.standing(()) == "Rain falls."
    with pytest.raises(InputError, match="not World Info"):
        await Lore([write({"b.json": {}}) / "b.json"], "", CountingEmbedder(), Path("cache.db")).load()


async def test_a_slow_load_tells_of_each_stage(caplog, monkeypatch):
    monkeypatch.setattr(progress, "REPORT_EVERY_S", 0)
    await lore_of({"a.md": FIELDS}).load()
    expected = {"Lore: reading file 1 of 1, 0%.", "Lore: embedding 100 passages, 32%.", "Lore: indexing, 50%."}
    assert expected <= set(caplog.messages)


@pytest.mark.parametrize("stage", ["reading", "collecting", "preparing", "indexing"])
async def test_a_cancelled_load_ends_its_thread_at_the_next_step(stage, monkeypatch):
    loop, reached, cancelled = asyncio.get_running_loop(), asyncio.Event(), threading.Event()
    at, steps = Progress.at, []

    def held(self, name, done, total):
        if name.startswith(stage):
            steps.append(done)
            loop.call_soon_threadsafe(reached.set)
            cancelled.wait()
        at(self, name, done, total)

    monkeypatch.setattr(Progress, "at", held)
    loading = asyncio.create_task(lore_of({"a.md": FIELDS}).load())
    await reached.wait()
    loading.cancel()
    await asyncio.wait([loading])
    cancelled.set()
    await loop.shutdown_default_executor()
    assert len(steps) == 1


async def test_a_load_that_was_stopped_while_embedding_goes_on_from_there():
    class Stopping(CountingEmbedder):
        async def embed(self, texts):
            if self.count == 64 and not loading.done():
                loading.cancel()
                await asyncio.sleep(0)
            return await super().embed(texts)

    lore = lore_of({"a.md": FIELDS}, embedder := Stopping())
    await asyncio.wait([loading := asyncio.create_task(lore.load())])
    assert loading.cancelled() and not lore.is_searched(())
    await lore.load()
    assert lore.is_searched(()) and embedder.count == 100
