import io
import re

import pytest
from nwn import erf

from tests.support.nwn.compiler import SCRIPTS, compile_script
from voice_npc.errors import InputError
from voice_npc.transports.nwn.export import export

SOURCES = {file.name: file.read_bytes() for file in sorted(SCRIPTS.iterdir())}


def test_the_folder_and_the_archive_hold_every_script(tmp_path):
    folder = tmp_path / "new" / "folder"
    written = export(folder)
    assert sorted(written) == sorted(folder.iterdir())
    assert {path.name: path.read_bytes() for path in written if path.suffix == ".nss"} == SOURCES
    archive = erf.Reader(io.BytesIO((folder / "voice_npc.erf").read_bytes()))
    assert archive.file_type == b"ERF "
    assert {name: archive.read_file(name) for name in archive.filenames} == SOURCES


def test_only_the_game_port_is_published_beyond_loopback(tmp_path):
    export(tmp_path)
    ports = re.findall(r"ports: (.*)", (tmp_path / "compose.yaml").read_text())
    assert ports == ['["127.0.0.1:6380:6379"]', '["5121:5121/udp"]']


def test_exporting_again_restores_what_is_missing(tmp_path):
    first = export(tmp_path)
    first[0].unlink()
    assert export(tmp_path) == first
    assert first[0].exists()


def test_an_edited_file_stops_the_export_before_anything_is_written(tmp_path):
    (tmp_path / "compose.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"different compose\.yaml"):
        export(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("compose.yaml", "mine")]


def test_a_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write to"):
        export(tmp_path / "file" / "inside")


def test_the_scripts_suit_the_toolset():
    for name, source in SOURCES.items():
        assert re.fullmatch(r"llm_[a-z_]{1,12}\.nss", name)
        assert source.isascii(), name


@pytest.mark.shared
@pytest.mark.parametrize("name", [name.removesuffix(".nss") for name in SOURCES])
def test_every_script_compiles_and_every_include_stands_alone(name):
    if name.startswith("llm_inc_"):
        code = compile_script("probe", f'#include "{name}"\nvoid main() {{}}')
    else:
        code = compile_script(name)
    assert code.startswith(b"NCS V1.0")
