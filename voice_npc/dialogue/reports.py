"""Keeps each session's Markdown report on disk, so that it is there however the program ends."""

import asyncio
import datetime
import functools
import re
from pathlib import Path

from cachetools import FIFOCache

from voice_npc.errors import InputError
from voice_npc.events import Error, EventLog, Report
from voice_npc.personas.persona import Persona
from voice_npc.personas.phases.flow import Position
from voice_npc.personas.phases.report import report
from voice_npc.personas.steps import State
from voice_npc.util.tasks import in_thread

_MAX_SESSIONS = 1000


class Reports:
    """`file` is for the first session; later ones are numbered. Without it, they go into `folder`."""

    def __init__(self, file: Path | None, folder: Path, log: EventLog) -> None:
        if file and (file.is_dir() or not file.parent.is_dir()):
            raise InputError(f"Cannot write the report {file}: name a file in a folder that exists.")
        self._file, self._folder, self._log = file, folder, log
        self._paths = FIFOCache[str, Path](_MAX_SESSIONS)
        self._count = 0
        self._unwritten: dict[str, tuple[Persona, Position]] = {}  # the newest state of each session
        self._writing: asyncio.Task[None] | None = None

    def update(self, persona: Persona, state: State) -> None:
        position = Position.model_validate(state)
        if any(line.by_visitor for line in position.lines):
            self._unwritten[position.session] = persona, position
            if self._writing is None or self._writing.done():
                self._writing = asyncio.create_task(self._write_all())

    async def flush(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])

    async def _write_all(self) -> None:
        while self._unwritten:
            session, (persona, position) = self._unwritten.popitem()
            path = self._paths.get(session) or self._new_path(persona, session)
            try:
                await in_thread(functools.partial(_write, path, persona, position))
            except OSError as error:
                self._log.emit(Error(message=f"Cannot write the report {path}: {error.strerror}.", source="report"))
                continue
            if session not in self._paths:
                self._paths[session], self._count = path, self._count + 1
                self._log.emit(Report(path=str(path)))

    def _new_path(self, persona: Persona, session: str) -> Path:
        if self._file:
            return self._file.with_stem(f"{self._file.stem}-{self._count + 1}") if self._count else self._file
        name = "-".join(re.findall(r"\w+", persona.name.lower()))
        return self._folder / f"{datetime.datetime.now():%Y-%m-%d-%H%M}-{name}-{session}.md"


def _write(path: Path, persona: Persona, position: Position) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f"{path.name}.new")
    staged.write_text(report(persona.phases, position, persona.name), encoding="utf-8", errors="replace")
    staged.replace(path)
