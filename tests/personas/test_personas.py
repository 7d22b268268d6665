from pathlib import Path

import pytest

from tests.support.stand_ins import ScriptedModel
from voice_npc import SmartNPC
from voice_npc.errors import InputError
from voice_npc.personas.files import available, load_persona
from voice_npc.personas.visitor_state import MAX_HISTORY_MESSAGES

CLEAN = 'name = "Zoë"\ndescription = """\nA guide.\nKind."""\n[[examples]]\nvisitor = "Hi"\nreply = "Hello."\n'


def load(content):
    Path("zoe.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_persona("zoe.toml")


def test_a_file_as_people_save_it_reads_the_same():
    saved = "\ufeff\r\n" + CLEAN.replace("name", "Name").replace("reply", "REPLY").replace("\n", "\r\n")
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("description", "descripton"), "unknown key 'descripton'. Did you mean 'description'"),
        (CLEAN.replace("reply", "replay"), "'examples.1.replay'. Did you mean 'reply'"),
        (CLEAN + 'voice = "x"', "must stand above"),
        ("", "'name' is required"),
        ("version = 99\nwings = 2\n" + CLEAN, "version 99"),
        ('version = "1"\n' + CLEAN, "without quotes"),
        ("patience_s = -1\n" + CLEAN, "patience_s: .* greater than"),
        ('NAME = "Bo"\n' + CLEAN, "given twice"),
        ("name = Zoe", "not valid TOML.*line 1"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(content, cause):
    with pytest.raises(InputError, match=rf"zoe\.toml.*{cause}"):
        load(content)


def test_names_are_built_in_or_in_the_personas_folder():
    assert all(persona.examples or persona.phases for persona in map(load_persona, available()))
    Path("personas").mkdir()
    Path("personas/Assistant.TOML").write_text(CLEAN, encoding="utf-8")
    assert (load_persona("assistant").name, load_persona("Shopkeeper_Ada").name) == ("Zoë", "Ada")


async def test_history_is_per_visitor_and_the_situation_is_told_when_it_changes():
    llm = ScriptedModel("I *nods* see.")
    async with SmartNPC("assistant", llm=llm) as npc:
        assert (await npc.ask("My code is 71.", speaker="Brin", situation="Dusk.")).text == "I see."
        await npc.ask("What is the code?", speaker="Cass")
        await npc.ask("And now?", speaker="brin", situation="Dusk.")
    _, stranger, again = ([message.content for message in prompt.messages] for prompt in llm.prompts)
    assert "71" not in str(stranger) and "Cass" in str(stranger)
    assert again[-3:] == ["[Dusk.]\nMy code is 71.", "I see.", "And now?"]


async def test_prompts_only_grow_except_when_a_block_of_history_is_trimmed():
    llm = ScriptedModel()
    async with SmartNPC("assistant", llm=llm) as npc:
        for turn in range(40):
            await npc.ask(f"Line {turn}.")
    prompts = [prompt.messages for prompt in llm.prompts]
    trims = sum(after[: len(before)] != before for before, after in zip(prompts, prompts[1:], strict=False))  # noqa: RUF007
    assert 0 < trims <= 8 and max(map(len, prompts)) <= len(prompts[0]) + MAX_HISTORY_MESSAGES
    assert all(messages[: len(prompts[0]) - 1] == prompts[0][:-1] for messages in prompts)
