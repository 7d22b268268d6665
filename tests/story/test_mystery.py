"""The shipped mystery, with a stand-in for the model. `benchmarks.story.mystery` plays it on a real one."""

import re

import pytest

from benchmarks.story import mystery
from tests.support.cloud import chat_server
from tests.support.commands import run
from tests.support.data import ROOT
from tests.support.plaza import until
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.typed import text_of
from voice_npc.personas.files import members
from voice_npc.transports.rp1.geography import START

FOLDER = str(ROOT / "personas" / "clock_tower")
LINES = (
    "Tilly, you have been so brave.",
    "What did you see last night?",
    "Morwen, Tilly saw you at the tower.",
    "Brack, let Morwen go free.",
    "Yes.",
)


class Brief(ToneSpeaker):
    def speak(self, text, voice):
        return super().speak("Beep.", voice)


def test_one_command_plays_it_in_text():
    with chat_server("Aye.") as llm:
        done = run("talk", FOLDER, "--text", "--llm", "openai", stdin="\n".join(LINES).encode(), **llm)
    assert re.findall(r"(?m)^(\w+):", done.stdout) == ["Brack", "Tilly", "Tilly", "Morwen", "Brack", "Brack"]
    assert done.stdout.strip().endswith("The end.") and 'visitor.ending = "mercy"' in done.stderr


def test_it_is_played_in_the_plaza(in_plaza):
    async def body(plaza):
        for number, member in enumerate(members(FOLDER)):
            await plaza.npc(member, START.moved(east_m=1.5 * number), memory=True, tts=Brief())
        brin = await plaza.person("Brin", START.ahead(2), START)
        await plaza.settle()
        for line in LINES:
            brin.type(line)
            await until(lambda: any(npc.status.state == "speaking" for npc in plaza.npcs))
            await plaza.settle()
        assert [each.name for each in plaza.of_type("story")] == ["trust", "has_witness", "has_confession", "ending"]

    in_plaza(body)


async def test_no_prompt_has_a_clue_before_it_is_earned():
    async with mystery.cast(llm := ScriptedModel(), "data") as npcs:
        for who in npcs:
            for line in mystery.PLAYS["early"][who]:
                llm.prompts.clear()
                assert not await mystery.gives_away(npcs, who, line, line)
                assert not re.search("shawl|midnight|forty", " ".join(map(text_of, llm.prompts)))


@pytest.mark.parametrize("name", ["clock_tower", "Clock_Tower", "personas/clock_tower/"])
def test_the_folder_goes_by_its_name(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert len(members(name)) == 3 and members("orla") == ["orla"]
