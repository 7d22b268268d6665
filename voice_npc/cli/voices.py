"""`voice-npc voices`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from voice_npc.cli import options
from voice_npc.cli.console import note, show
from voice_npc.cli.personas import preview


def voices(
    voice: Annotated[str | None, Argument(metavar="[VOICE]", help="One to hear. Without it, they are listed.")] = None,
    text: Annotated[str | None, Option(metavar="LINE", help="What it says.")] = None,
    tts: options.Tts = None,
    output: Annotated[Path | None, Option(metavar="WAV", help="Write it to a file instead of playing it.")] = None,
) -> None:
    """List each provider's voices with language and licence, or hear one."""
    from voice_npc.providers.voices import PRESETS, listed_voices, speaker_of

    if voice:
        if voice.lower() not in PRESETS:
            speaker_of(voice)  # so that a misspelt voice is not looked for as a persona
        return preview(voice, text, tts=tts, output=output)
    for row in listed_voices():
        show("{:24} {:9} {:5} {}".format(*row))
    note("Any other Piper voice works too. Read its MODEL_CARD first, since many are not free for commercial use.")
