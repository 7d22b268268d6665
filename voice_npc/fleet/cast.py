"""The cast file: who stands where, under which account, on which providers."""

import os
from collections import Counter
from pathlib import Path
from typing import Literal

from dotenv import dotenv_values
from pydantic import Field

from voice_npc.errors import InputError
from voice_npc.transports.rp1.login import is_guest_address
from voice_npc.util.documents import Table, read_toml, validate

MAX_NPCS = 1000


class Providers(Table):
    """As the options of the same names. At the top of the file they hold for every NPC that has none of its own."""

    stt: str | None = None
    llm: str | None = None
    tts: str | None = None
    mode: str | None = None
    lore: tuple[Path, ...] = ()


class Role(Providers):
    persona: str = Field(min_length=1)
    at: str | None = None
    email: str | None = None
    password_variable: str | None = None
    """The name of a variable in the environment or in `.env`, so that the file holds no secret."""
    avatar: str | None = None

    def password(self) -> str | None:
        if self.password_variable is None:
            return None
        variables = {
            name.upper(): value for name, value in {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}.items()
        }
        if not (password := variables.get(self.password_variable.upper())):
            raise InputError(f"{self.password_variable}, the password of {self.email}, is not set.")
        return password


class Cast(Providers):
    version: Literal[1] = 1
    world: str | None = None
    memory: str | bool | None = Field(default=None, repr=False)
    npcs: tuple[Role, ...] = Field(min_length=1, max_length=MAX_NPCS)

    @classmethod
    def read(cls, path: Path) -> "Cast":
        """Each role comes back complete, with its paths taken from the file's folder."""
        cast, roles = validate(cls, read_toml(path, "cast file"), path), []
        for number, role in enumerate(cast.npcs, 1):
            is_member = role.email is not None and not is_guest_address(role.email)
            if is_member != (role.password_variable is not None):
                raise InputError(f"{path}: npcs.{number} needs both email and password_variable, or neither.")
            mode = role.mode or cast.mode or "cascade"
            shared = {} if mode.lower() == "realtime" else {key: getattr(cast, key) for key in ("stt", "llm", "tts")}
            beside = [
                each for each in (path.parent / role.persona, path.parent / "personas" / role.persona) if each.exists()
            ]
            filled = {key: getattr(role, key) or value for key, value in shared.items()} | {
                "mode": mode,
                "lore": tuple((path.parent / each.expanduser()).resolve() for each in (*cast.lore, *role.lore)),
                "persona": str(beside[0].resolve()) if beside else role.persona,
            }
            roles.append(role.model_copy(update=filled))
        accounts = Counter(role.email.lower() for role in roles if role.email and role.password_variable)
        if twice := next((email for email, count in accounts.items() if count > 1), None):
            raise InputError(f"{path}: {twice} is given to two NPCs. Each avatar needs its own account.")
        return cast.model_copy(update={"npcs": tuple(roles)})
