"""Writes the files that a server owner adds to a module."""

import struct
from importlib import resources
from pathlib import Path

from voice_npc.errors import InputError

_ERF_HEADER = struct.Struct("<8s9I116x")
_ERF_KEY = struct.Struct("<16sIH2x")
_ERF_EXTENT = struct.Struct("<II")
_SCRIPT_SOURCE_TYPE = 2009
_NO_DESCRIPTION = 0xFFFFFFFF
_BUILD_DATE = (2026 - 1900, 0)  # year and day, fixed so that the same scripts always make the same archive

_COMPOSE = """\
# Redis and an NWNX:EE server. Put the module in server/modules/ and name it in NWN_MODULE.
services:
  redis:
    image: redis:7
    restart: unless-stopped
    # NWNX cannot send a password, so only this machine may reach Redis.
    ports: ["127.0.0.1:6380:6379"]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s
  nwserver:
    image: nwnxee/unified:build8193.37.17
    depends_on:
      redis:
        condition: service_healthy
    stdin_open: true
    tty: true
    ports: ["5121:5121/udp"]
    volumes: ["./server:/nwn/home"]
    environment:
      NWN_MODULE: ${NWN_MODULE:-mymodule}  # without .mod
      NWNX_REDIS_SKIP: "n"
      NWNX_REDIS_HOST: redis
      NWNX_REDIS_PORT: "6379"
"""


def export(folder: Path) -> list[Path]:
    """Writes the scripts, an ERF of them and a compose file into `folder`, and returns their paths.

    If any of them is there already with other content, nothing is written.
    """
    scripts = _scripts()
    contents = {**scripts, "voice_npc.erf": _erf(scripts), "compose.yaml": _COMPOSE.encode()}
    files = {folder / name: content for name, content in contents.items()}
    try:
        present = [path for path in files if path.exists() or path.is_symlink()]
        if changed := [path.name for path in present if not path.is_file() or path.read_bytes() != files[path]]:
            raise InputError(
                f"{folder} already has a different {', '.join(changed)}. Nothing was written: choose another folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            if path not in present:
                path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return list(files)


def _scripts() -> dict[str, bytes]:
    found = (resources.files("voice_npc.transports.nwn") / "scripts").iterdir()
    return dict(sorted((file.name, file.read_bytes()) for file in found if file.name.endswith(".nss")))


def _erf(scripts: dict[str, bytes]) -> bytes:
    """An ERF V1.0 archive: a header, a table of names, a table of extents, then the data."""
    keys_at = _ERF_HEADER.size
    extents_at = keys_at + _ERF_KEY.size * len(scripts)
    data_at = extents_at + _ERF_EXTENT.size * len(scripts)
    header = _ERF_HEADER.pack(
        b"ERF V1.0", 0, 0, len(scripts), keys_at, keys_at, extents_at, *_BUILD_DATE, _NO_DESCRIPTION
    )
    keys, extents = [], []
    for number, (name, source) in enumerate(scripts.items()):
        keys.append(_ERF_KEY.pack(name.removesuffix(".nss").encode("ascii"), number, _SCRIPT_SOURCE_TYPE))
        extents.append(_ERF_EXTENT.pack(data_at, len(source)))
        data_at += len(source)
    return b"".join([header, *keys, *extents, *scripts.values()])
