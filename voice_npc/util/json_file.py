"""A small JSON file in the data folder that only its owner can read. Several processes may share it."""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from voice_npc.errors import InputError, StoreError
from voice_npc.util.documents import read_text

_VERSION = 1
_LOCK_DEADLINE_S = 5
_MAX_BYTES = 20_000_000

Entries = dict[str, Any]


class JsonFile:
    """It has a section for each world. Both methods block."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, world: str) -> Entries:
        return dict(self._worlds().get(world, {}))

    def change(self, world: str, edit: Callable[[Entries], object]) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=_LOCK_DEADLINE_S):
                worlds = self._worlds()
                edit(worlds.setdefault(world, {}))
                descriptor, staged = tempfile.mkstemp(dir=self.path.parent, suffix=".new")  # private from the start
                with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                    json.dump({"version": _VERSION, "worlds": worlds}, file, indent=2)
                Path(staged).replace(self.path)
        except OSError as error:
            raise StoreError(f"Cannot write {self.path}: {error.strerror or 'it is locked'}.") from None

    def _worlds(self) -> dict[str, Entries]:
        if not self.path.exists():
            return {}
        try:
            document = json.loads(read_text(self.path, "data file", _MAX_BYTES))
            if document["version"] != _VERSION:
                raise InputError(f"{self.path} is from a newer voice-npc.")
            return {world: dict(entries) for world, entries in document["worlds"].items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{self.path} is damaged. Mend it, or delete it to start afresh.") from None
