from pathlib import Path

import pytest
from pydantic import TypeAdapter, ValidationError

from voice_npc.server.cast import personas_named
from voice_npc.server.functions import Schema


@pytest.mark.parametrize("name", [".", "persona.toml"])
def test_a_persona_is_served_by_its_folders_name_from_inside_it(name, monkeypatch):
    (folder := Path("tom")).mkdir()
    (folder / "persona.toml").write_text('name = "Tom"\ndescription = "You fish."')
    monkeypatch.chdir(folder)
    assert list(personas_named([name])) == ["tom"]


def test_a_folder_with_a_dot_in_its_name_keeps_all_of_it():
    (folder := Path("dr.tom")).mkdir()
    (folder / "persona.toml").write_text('name = "Tom"\ndescription = "You fish."')
    assert list(personas_named(["dr.tom"])) == ["dr.tom"]


@pytest.mark.parametrize("number", [0, 3])
def test_a_fractional_bound_holds_for_an_integer(number):
    checker = TypeAdapter(Schema(type="integer", minimum=0.5, maximum=2.5).annotation("count", 0))
    assert checker.validate_python(2) == 2
    with pytest.raises(ValidationError):
        checker.validate_python(number)
