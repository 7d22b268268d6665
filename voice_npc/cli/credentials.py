"""Asking for what a remote world's login needs."""

import sys
from collections.abc import AsyncIterator

import typer

from voice_npc.cli.console import note
from voice_npc.errors import InputError


def credentials() -> tuple[str, str | None]:
    from voice_npc.settings import load_settings
    from voice_npc.transports.rp1.login import is_guest_address

    settings = load_settings()
    email, secret = settings.rp1_email, settings.rp1_password
    if not (is_guest_address(email) or (email and secret) or sys.stdin.isatty()):
        raise InputError("This world needs an account. Set RP1_EMAIL and RP1_PASSWORD, or try --guest.")
    if is_guest_address(email := email or typer.prompt("RP1 e-mail address")):
        return email, None
    return email, secret.get_secret_value() if secret else typer.prompt("RP1 password", hide_input=True)


class CodePrompt:
    """Reads second factors from standard input, while the socket stays alive."""

    def __init__(self) -> None:
        self._lines: AsyncIterator[str] | None = None

    async def __call__(self, question: str) -> str:
        from voice_npc.cli.keyboard import typed_lines
        from voice_npc.transports.rp1.login import LoginRefused

        self._lines = self._lines or typed_lines()
        note(f"{question}:", "bold")
        if (code := await anext(self._lines, None)) is None:
            raise LoginRefused("The account needs a second factor. Give it once to `voice-npc doctor --world`.")
        return code
