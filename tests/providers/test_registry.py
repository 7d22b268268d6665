import pytest

from tests.support.cloud import Cloud
from tests.support.stand_ins import ScriptedModel
from voice_npc import SmartNPC
from voice_npc.errors import InputError, ProviderError
from voice_npc.providers import registry


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (info := tmp_path / "parrot-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: parrot\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        f"[voice_npc.llm]\nParrot = {ScriptedModel.__module__}:ScriptedModel\nlame = gone:it\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    registry._installed.cache_clear()
    yield
    registry._installed.cache_clear()


async def test_another_package_adds_a_provider_by_entry_point(installed):
    async with SmartNPC("assistant", llm="parrot:Pieces of eight.") as npc:
        assert (await npc.ask("Hello")).text == "Pieces of eight."
    with pytest.raises(InputError, match=r"Choose from: local, .*parrot"):
        SmartNPC("assistant", llm="crow")
    with pytest.raises(ProviderError, match=r"lame failed: .*gone"):
        SmartNPC("assistant", llm="lame")


async def test_npcs_share_a_model_a_store_and_their_lore_until_the_last_one_leaves(monkeypatch):
    async with Cloud() as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        async with SmartNPC("assistant", llm="openai:gpt-6-astra") as second:
            async with SmartNPC("assistant", llm="openai:gpt-6-astra") as first:
                await first.ask("Hello", speaker="Brin")
                assert [entry.users for entry in first._runtime.shared._entries.values()] == [2, 2, 2, 1]
            learning = len(cloud.requests["openai"])
            await second.ask("Hello", speaker="Brin")
            assert learning == 3 and len(cloud.requests["openai"]) == 4
        assert not second._runtime.shared._entries
