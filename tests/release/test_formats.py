"""Persona files and Neverwinter Nights messages of version 1."""

import asyncio
import json
import shutil
import tomllib
from pathlib import Path

import pytest
from redis.asyncio import Redis

from tests.release.plugins import Model, npc_of
from tests.support.commands import started
from tests.support.redis_server import redis_server

HERE = Path(__file__).parent
PINNED = json.loads((HERE / "surface.json").read_bytes())
PERSONAS = sorted((HERE / "personas").glob("*.toml"))
BUILT_IN = [file.stem for file in PERSONAS if not file.stem.startswith(("every_", "template"))]


def leaves(value, key="persona", place=()):
    """Each value under its pinned key and its own place."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(
                inner, key if key.endswith("options") and "words" in inner else f"{key} > {name}", (*place, name)
            )
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for index, inner in enumerate(value):
            yield from leaves(inner, key, (*place, index))
    else:
        yield (key, place), value.strip() if isinstance(value, str) else value


def written(file):
    return dict(leaves(tomllib.loads(file.read_text(encoding="utf-8"))))


def test_the_kept_personas_use_every_key():
    keys = {key for key in PINNED if key.startswith("persona > ")}
    tables = {key.rpartition(" > ")[0] for key in keys}
    assert {key for file in PERSONAS for key, _ in written(file)} == keys - tables


@pytest.mark.parametrize("file", PERSONAS, ids=lambda file: file.stem)
def test_a_persona_is_read_as_it_was_written(file, command):
    assert ": ok." in command("personas", "check", file)
    shown = dict(leaves(tomllib.loads(command("personas", "show", file))))
    for (key, place), value in written(file).items():
        if key == "persona > lore":
            value = [str((file.parent / each).resolve()) for each in value]
        assert shown.get((key, place), PINNED[key].get("default")) == value, place


@pytest.mark.parametrize("file", PERSONAS, ids=lambda file: file.stem)
async def test_a_persona_talks(file, monkeypatch):
    monkeypatch.setenv("VOICE_NPC_EMBEDDINGS", "Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx")
    async with npc_of(file, memory=False) as npc:
        await npc.greet()
        assert (await npc.ask("Fine weather today.")).text
    assert not [event async for event in npc.events() if event.type == "error"]


def test_the_built_in_personas_keep_their_names(command):
    assert {line.split()[0] for line in command("personas", "list").splitlines()} >= set(BUILT_IN)


@pytest.mark.parametrize("home", ["personas/old_tom", "site/old_tom"])
async def test_a_persona_is_shared_as_a_folder_or_a_package(home, monkeypatch):
    monkeypatch.setenv("VOICE_NPC_EMBEDDINGS", "Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx")
    Path(home, "lore").mkdir(parents=True)
    shutil.copy(HERE / "personas" / "assistant.toml", Path(home, "persona.toml"))
    shutil.copy(HERE / "lore.md", Path(home, "lore"))
    if home.startswith("site"):
        Path(home, "__init__.py").touch()
        (info := Path("site/old_tom-1.dist-info")).mkdir()
        (info / "METADATA").write_text("Name: old-tom\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[voice_npc.personas]\nold_tom = old_tom\n")
        monkeypatch.syspath_prepend(Path("site").resolve())
    async with npc_of("old_tom", llm=(llm := Model()), memory=False) as npc:
        await npc.ask("Who keeps the lighthouse?")
    assert npc.name == "Sam" and "Old Pellam" in llm.read


async def test_a_scenario_file_and_its_report():
    Path("cv.txt").write_text("Ten years on a children's ward.")
    Path("scenario.toml").write_text(
        'name = "Dana"\nscenario = "an interview"\nrole = "the head nurse"\ntone = "formal"\ndifficulty = "hard"\n'
        'challenge = "I ramble"\nturns = 8\nbackground = "Night shifts."\nbackground_files = ["cv.txt"]'
    )
    async with npc_of("scenario_coach", llm=(llm := Model()), scenario="scenario.toml", report="report.md") as coach:
        await coach.greet()
        for line in ("I led a team of six.", "Stop the roleplay."):
            await coach.ask(line)
        assert (await coach.ask("No, thank you.")).ended
    assert [event.phase async for event in coach.events() if event.type == "phase"][-3:] == [
        "roleplay",
        "feedback",
        "complete",
    ]
    assert all(given in llm.read for given in ("head nurse", "children's ward", "Night shifts"))
    assert "team of six" in Path("report.md").read_text(encoding="utf-8")


async def test_the_bridge_answers_each_kind_of_message_and_remembers_the_player(folder, cloud):
    with redis_server() as server, started("nwn", "run", "--redis", server.url):
        async with Redis.from_url(server.url) as redis, asyncio.timeout(200):
            for case in json.loads((HERE / "nwn_messages.json").read_bytes()):
                await redis.rpush("nwn_to_llm", json.dumps(case["request"]))
                while not (popped := await redis.blpop("llm_to_nwn", 1)):
                    assert not await redis.lrange("nwn_to_llm:rejected", 0, -1)
                reply, asked = json.loads(popped[1]), json.dumps(cloud.requests["openai"], ensure_ascii=False)
                assert reply.items() >= case["reply"].items()
                assert reply.keys() >= {"thought", "speech", "emotion", "action", "action_target"}
                assert [words for words in case["prompt_has"] if words not in asked] == []
