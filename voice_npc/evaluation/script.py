"""An evaluation script: a persona, what its world offers, and cases."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from voice_npc.errors import InputError
from voice_npc.personas.actions import NO_ACTION, folded
from voice_npc.personas.files import load_persona
from voice_npc.personas.persona import Persona
from voice_npc.personas.phases.schema import Pattern
from voice_npc.util.documents import Table, read_toml, validate

SHIPPED = Path(__file__).parent / "scripts"


class Case(Table):
    skill: str = "other"
    say: tuple[str, ...] = Field(min_length=1)
    situation: str = ""
    action: str | None = None
    target: str | None = None
    reply_has: tuple[Pattern, ...] = ()
    reply_lacks: tuple[Pattern, ...] = ()

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.action or self.reply_has or self.reply_lacks):
            raise ValueError("a case needs action, reply_has or reply_lacks")
        return self


class Script(Table):
    version: Literal[1] = 1
    persona: Persona | None = None
    actions: dict[str, str] = Field(default_factory=dict)
    nearby: tuple[str, ...] = ()
    cases: tuple[Case, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _expects_what_is_offered(self) -> Self:
        offered = {*map(folded, self.actions), NO_ACTION}
        for number, case in enumerate(self.cases, 1):
            if case.action and folded(case.action) not in offered:
                raise ValueError(f"case {number} expects {case.action!r}, which is not in [actions]")
        return self


def load_scripts(name_or_path: str, persona: str | None = None) -> dict[str, Script]:
    """A file, a folder of them, or the name of a shipped set. `persona` takes the place of each script's own."""
    path = Path(name_or_path)
    path = path if path.exists() or path.suffix else SHIPPED / name_or_path.lower()
    files = [path] if path.suffix else sorted(file for file in path.glob("*") if file.suffix.lower() == ".toml")
    if not files:
        shipped = ", ".join(sorted(folder.name for folder in SHIPPED.iterdir()))
        raise InputError(f"There is no script in {name_or_path!r}. Give a TOML file, a folder, or one of: {shipped}.")
    return {file.stem: _read(file, persona) for file in files}


def _read(file: Path, persona: str | None) -> Script:
    table = read_toml(file, "evaluation script")
    if isinstance(own := table.get("persona"), str) and not persona:
        table["persona"] = load_persona(file.parent / own if (file.parent / own).exists() else own)
    script = validate(Script, table | ({"persona": load_persona(persona)} if persona else {}), file)
    if script.persona is None:
        raise InputError(f"{file} names no persona. Add one, or give --persona.")
    return script
