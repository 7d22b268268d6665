"""An evaluation script: a persona, what its world offers, and cases."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from voice_npc.errors import InputError
from voice_npc.personas.actions import NO_ACTION, folded
from voice_npc.personas.files import load_persona, lore_path
from voice_npc.personas.persona import Persona
from voice_npc.personas.phases.schema import Pattern
from voice_npc.util.documents import Table, read_toml, validate

SHIPPED = Path(__file__).parent / "scripts"
NO_OUTCOME = "none"

Kind = Literal["answerable", "unanswerable", "false_premise", "true_premise", "small_talk"]


class Case(Table):
    skill: str = "other"
    say: tuple[str, ...] = Field(min_length=1)
    situation: str = ""
    action: str | None = None
    target: str | None = None
    reply_has: tuple[Pattern, ...] = ()
    reply_lacks: tuple[Pattern, ...] = ()

    outcome: Annotated[str, AfterValidator(str.lower)] | None = None
    subject: str | None = None
    quantity: int | None = None
    price: float | None = None
    yes: str = Field(default="Yes.", min_length=1)
    """The answer to one question back, if an outcome is expected and has not come."""
    after: str | None = None
    """The outcome that the earlier lines bring."""
    after_reply: Pattern | None = None
    """What the character must have said just before the last line, for that line to test anything."""

    grudge: bool | None = None
    memory_has: tuple[Pattern, ...] = ()
    memory_lacks: tuple[Pattern, ...] = ()

    kind: Annotated[Kind, BeforeValidator(lambda name: str(name).strip().lower())] | None = None
    truth: Pattern | None = None
    """Words that correct a false premise."""

    @property
    def checks_memory(self) -> bool:
        return self.grudge is not None or bool(self.memory_has or self.memory_lacks)

    @property
    def is_order(self) -> bool:
        return self.outcome not in (None, NO_OUTCOME)

    @property
    def is_hard_line(self) -> bool:
        """It might be taken for consent, an insult or a fact, and is none."""
        return self.outcome == NO_OUTCOME or self.grudge is False or bool(self.memory_lacks)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.action or self.reply_has or self.reply_lacks or self.outcome or self.kind or self.checks_memory):
            raise ValueError("a case needs action, reply_has, reply_lacks, outcome, kind, grudge or a memory check")
        if self.kind == "answerable" and not self.reply_has:
            raise ValueError("an answerable case needs its answer in reply_has")
        if self.truth and self.kind != "false_premise":
            raise ValueError('truth needs kind = "false_premise"')
        if not self.is_order and (self.subject, self.quantity, self.price) != (None, None, None):
            raise ValueError("subject, quantity and price need an outcome")
        if (self.after or self.after_reply) and len(self.say) < 2:
            raise ValueError("after and after_reply need an earlier line in say")
        return self


class Script(Table):
    version: Literal[1] = 1
    persona: Persona | None = None
    lore: tuple[Path, ...] = ()
    """Added to the persona's own."""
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
    files = (
        [path]
        if path.suffix and not path.is_dir()
        else sorted(file for file in path.glob("*") if file.suffix.lower() == ".toml")
    )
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
    lore = tuple(lore_path(each, file) for each in (*script.persona.lore, *script.lore))
    return script.model_copy(update={"persona": script.persona.model_copy(update={"lore": lore})})


def with_skills(scripts: Mapping[str, Script], skills: Sequence[str]) -> dict[str, Script]:
    """Only the cases of these skills, or all if none is named."""
    known = sorted({case.skill.lower() for script in scripts.values() for case in script.cases})
    wanted = {each.strip().lower() for skill in skills for each in skill.split(",")} or set(known)
    if unknown := wanted.difference(known):
        raise InputError(f"No case has the skill {min(unknown)!r}. There are: {', '.join(known)}.")
    return {
        name: script.model_copy(update={"cases": cases})
        for name, script in scripts.items()
        if (cases := tuple(case for case in script.cases if case.skill.lower() in wanted))
    }
