"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from voice_npc.errors import InputError

PROVIDER = "PROVIDER[:MODEL]"

Stt = Annotated[
    str | None, Option(metavar=PROVIDER, help="Speech recognition: local (default), deepgram. Commas list fallbacks.")
]
Llm = Annotated[
    str | None,
    Option(
        metavar=PROVIDER,
        help="Language model: local (default), local:large, local:fast, local:tiny, openai, ollama, claude, nim.",
    ),
]
Tts = Annotated[str | None, Option(metavar=PROVIDER, help="Speech synthesis: local (default), deepgram.")]
Mode = Annotated[
    str, Option("--mode", metavar="MODE", help="cascade, realtime (OpenAI), or echo to repeat what was heard.")
]
Output = Annotated[Path | None, Option(metavar="WAV", help="Record: left is what the NPC heard, right what it said.")]
Events = Annotated[Path | None, Option(metavar="FILE", help="Write the events as JSON Lines.")]
Inputs = Annotated[
    list[Path] | None, Option("--input", metavar="FILE", help="A recording to say to the NPC. Repeat for more.")
]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="Where memory, reports and counts of use are kept.")]
Lore = Annotated[
    list[Path] | None, Option(metavar="PATH", help="A Markdown or text file, or a folder. Repeat for more.")
]
Memory = Annotated[
    str | None, Option(metavar="on|off|URL", help="Remember visitors: in the data folder, or PostgreSQL.")
]
Port = Annotated[int | None, Option(min=0, max=65535, metavar="N", help="The page's port. Default: 8765.")]
Host = Annotated[str, Option(metavar="ADDRESS", help="Where to listen. Off loopback it needs VOICE_NPC_TOKEN.")]
Cert = Annotated[Path | None, Option(metavar="PEM", help="A certificate with its key, to serve HTTPS.")]
World = Annotated[str | None, Option(metavar="ADDRESS", help="rp1, an MSF URL, a connect string or a ws(s):// URL.")]
Avatar = Annotated[str | None, Option(metavar="NAME", help="Which of the account's avatars. Default: its usual one.")]
Guest = Annotated[bool, Option("--guest", help="Log in as a guest, with no account.")]

DEFAULT_PORT = 8765


def refuse_overwriting(inputs: Iterable[Path] | None, *outputs: Path | None) -> None:
    taken = {path.resolve() for path in inputs or ()}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Choose another file.")
        taken.add(path.resolve())
