"""`voice-npc doctor`"""

from typing import Annotated

from typer import Argument

from voice_npc.cli import options
from voice_npc.cli.console import show

_STYLES = {"ok": "green", "note": "yellow", "problem": "red"}


def doctor(
    persona: Annotated[str | None, Argument(metavar="[PERSONA]", help="Check for its language too.")] = None,
    stt: options.Stt = None,
    llm: options.Llm = None,
    tts: options.Tts = None,
    mode: options.Mode = "cascade",
    data_dir: options.DataDir = None,
    world: options.World = None,
    avatar: options.Avatar = None,
    guest: options.Guest = False,
) -> None:
    """Check devices, models, keys and endpoints, and with --world a login. A remote model is asked for one word."""
    from voice_npc.cli.credentials import CodePrompt
    from voice_npc.cli.running import run
    from voice_npc.doctor import Finding, examine, examine_language, examine_login
    from voice_npc.language import languages
    from voice_npc.personas.files import load_persona
    from voice_npc.settings import load_settings

    settings, levels = load_settings(data_dir), []
    character = load_persona(persona) if persona else None

    def tell(finding: Finding) -> None:
        show(f"{finding.level:8}{finding.subject}: {finding.detail}", _STYLES[finding.level])
        levels.append(finding.level)

    async def report() -> None:
        with languages.speaking(character.language if character else languages.ENGLISH):
            async for finding in examine(settings, mode, {"stt": stt, "llm": llm, "tts": tts}):
                tell(finding)
        for finding in examine_language(character, settings, mode, llm) if character else ():
            tell(finding)
        if world:
            await examine_login(settings, world, "guest" if guest else None, avatar, CodePrompt(), tell)

    run(report())
    if "problem" in levels:
        raise SystemExit(1)
