"""`npc.story`: how a game reads and changes the story."""

from collections.abc import Callable

from voice_npc.dialogue.runner import TurnRunner
from voice_npc.errors import InputError
from voice_npc.events import EventLog
from voice_npc.language import languages
from voice_npc.scene import Visitor, scene_for
from voice_npc.story.values import TRUST, VISITOR, Change, Value, check_change, check_name


class Story:
    """Flags, counters and texts. They are the world's, unless `visitor` names somebody as `speaker` does for `ask`.

    The name `trust` is this character's trust in a visitor.
    """

    def __init__(self, runner: TurnRunner, log: EventLog, require_open: Callable[[], None]) -> None:
        self._runner, self._log, self._require_open = runner, log, require_open

    async def get(self, name: str, visitor: str | Visitor | None = None) -> Value | None:
        """None if it was never set."""
        name, who = self._resolve(name, visitor)
        if name == TRUST:
            return await self._move_trust(who)
        return (await (await self._runner.retriever.story.opened()).read(who, surely=True)).get(name)

    async def set(self, name: str, value: Value | None, visitor: str | Visitor | None = None) -> None:
        """None clears it. Returns once it is stored."""
        name, who = self._resolve(name, visitor)
        await self._change(who, check_change(name, value))

    async def add(self, name: str, amount: float = 1, visitor: str | Visitor | None = None) -> Value | None:
        """Returns the sum. No addition is lost, however many processes count at once."""
        name, who = self._resolve(name, visitor)
        return await self._change(who, check_change(name, amount, adds=True))

    def _resolve(self, name: str, visitor: str | Visitor | None) -> tuple[str, Visitor]:
        self._require_open()
        name = check_name(name)
        if visitor is None:
            if name == TRUST or name.startswith(VISITOR):
                raise InputError(f"{name} belongs to a visitor. Say whose with visitor=NAME.")
            return name, Visitor()
        return check_name(f"{VISITOR}{name.removeprefix(VISITOR)}"), scene_for("text", visitor, "").speaker

    async def _change(self, visitor: Visitor, change: Change) -> Value | None:
        if change.name == TRUST:
            return await self._move_trust(visitor, change)
        return await (await self._runner.retriever.story.opened()).write(visitor, change, self._log)

    async def _move_trust(self, visitor: Visitor, *changes: Change) -> Value:
        engine, retriever = self._runner.engine, self._runner.retriever
        with languages.speaking(engine.persona.language):
            await retriever.load_visitor(engine, visitor)
        before = engine.visitor_state(visitor).states
        for event in engine.move_trust(visitor, changes):
            retriever.file_states(engine, visitor, before)
            self._log.emit(event)
        await self._log.released()
        return engine.story_of(visitor)[TRUST]
