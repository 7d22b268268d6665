"""`voice-npc doctor`"""

from voice_npc.cli import options
from voice_npc.cli.console import show

_STYLES = {"ok": "green", "note": "yellow", "problem": "red"}


def doctor(
    stt: options.Stt = None,
    llm: options.Llm = None,
    tts: options.Tts = None,
    mode: options.Mode = "cascade",
    data_dir: options.DataDir = None,
) -> None:
    """Check devices, models, keys and endpoints. A remote language model is asked for one word."""
    from voice_npc.cli.running import run
    from voice_npc.doctor import examine
    from voice_npc.settings import load_settings

    levels = []

    async def report() -> None:
        async for finding in examine(load_settings(data_dir), mode, {"stt": stt, "llm": llm, "tts": tts}):
            show(f"{finding.level:8}{finding.subject}: {finding.detail}", _STYLES[finding.level])
            levels.append(finding.level)

    run(report())
    if "problem" in levels:
        raise SystemExit(1)
