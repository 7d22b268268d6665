"""Making, importing, installing and hearing personas."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support.commands import run
from tests.support.data import ROOT, SHARED, manifest
from voice_npc.errors import InputError
from voice_npc.personas.authoring import import_card, new_persona
from voice_npc.personas.files import load_persona

CARD = {
    "name": "Tam",
    "description": "{{char}} herds goats for {{USER}}.",
    "first_mes": '*waves* "Morning, {{user}}!"',
    "mes_example": "<START>\n{{user}}: Goats?\n<BOT>: Forty.",
    "creator_notes": "Not for the prompt.",
}


def test_new_check_list_and_show():
    assert run("personas", "new", "Old Tom").returncode == 0
    assert (
        "old_tom" in run("personas", "list").stdout and "You are Old Tom" in run("personas", "show", "old_tom").stdout
    )
    assert run("personas", "check").returncode == 0
    again = run("personas", "new", "old_tom")
    assert again.returncode == 2 and "already exists" in again.stderr
    Path("personas/typo.toml").write_text('name = "T"\ndescription = "d"\ngreting = "Hi"')
    checked = run("personas", "check")
    assert checked.returncode == 2 and "typo.toml: unknown key 'greting'. Did you mean 'greeting'?" in checked.stderr


def test_a_copy_of_a_template_keeps_its_rules():
    copy = load_persona(new_persona("Bo", Path("cast"), "shopkeeper_ada"))
    assert copy.name == "Bo" and copy.shop == load_persona("shopkeeper_ada").shop


def test_the_example_cast_is_sound():
    shutil.copytree(ROOT / "personas", "personas")
    checked = run("personas", "check")
    assert checked.returncode == 0 and "brannoc: ok." in checked.stdout


@pytest.mark.parametrize("card", [CARD, {"spec": "chara_card_v3", "name": "Stale", "data": CARD}], ids=["V1", "V3"])
def test_a_card_is_a_persona_as_it_is(card):
    Path("tam.JSON").write_text(json.dumps(card), encoding="utf-8-sig")
    tam = load_persona("tam.JSON")
    assert (tam.description, tam.greeting) == ("Tam herds goats for the visitor.", "Morning, friend!")
    assert tam.examples[0].reply == "Forty." and "Not for" not in str(tam)


@pytest.mark.parametrize(("name", "content"), [("a.json", b"[1]"), ("a.json", b"{"), ("a.png", b"GIF89a")])
def test_what_is_not_a_card_is_refused_and_leaves_nothing(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        import_card(Path(name), Path("personas"))
    assert not Path("personas").exists()


@pytest.mark.shared
def test_real_cards_import_with_their_lorebooks():
    for item in manifest("cards"):
        card = SHARED / "data" / "cards" / item["file"]
        direct, imported = load_persona(card), load_persona(import_card(card, Path("personas")))
        assert imported.name == item["labels"]["name"] and "{{" not in str(imported)
        assert (imported.description, imported.examples) == (direct.description, direct.examples)
        lore = "".join(file.read_text(encoding="utf-8") for folder in imported.lore for file in folder.iterdir())
        assert lore.strip() == direct.lore_text and bool(lore) == bool(item["labels"]["lorebook_entries"])


def test_a_persona_installed_through_an_entry_point(monkeypatch):
    new_persona("ferry_folk", Path("site"))
    Path("site/ferry_folk/__init__.py").touch()
    (info := Path("site/ferry_folk-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: ferry-folk\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[voice_npc.personas]\nferryman = ferry_folk\n")
    monkeypatch.syspath_prepend(Path("site").resolve())
    assert load_persona("ferryman").name == "Ferry Folk"


def test_pace_and_pitch_change_the_voice_apart_from_each_other():
    def preview(*options):
        line = "All along the lane the lemon blossom was in bloom, and we were well on our way."
        run("personas", "preview", "en_US-john-medium", "--text", line, "--output", "a.wav", *options)
        speech, rate = soundfile.read("a.wav")
        frames = [frame for frame in speech[: len(speech) // 960 * 960].reshape(-1, 960) if frame.std() > 0.05]
        periods = [60 + np.correlate(frame, frame, "full")[960 + 59 : 960 + 340].argmax() for frame in frames]
        return len(speech) / rate, rate / np.median(periods)

    (length_s, pitch_hz), fast, high = preview(), preview("--pace", "1.8"), preview("--pitch", "7")
    assert fast[0] < 0.8 * length_s and fast[1] == pytest.approx(pitch_hz, rel=0.2)
    assert high[0] == pytest.approx(length_s, rel=0.25) and high[1] > 1.3 * pitch_hz
