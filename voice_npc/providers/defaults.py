"""Every default model name, and the names that vendors have retired. They change often, so they stand only here."""

import datetime
import functools
import logging

OPENAI_CHAT = "gpt-6-luna"
OPENAI_REALTIME = "gpt-realtime-2.1-mini"
OPENAI_TRANSCRIPTION = "gpt-transcribe"
DEEPGRAM_LISTEN, DEEPGRAM_LISTEN_MULTILINGUAL = "flux-general-en", "flux-general-multi"
OLLAMA_CHAT = "llama3.2"
CLAUDE_CHAT = "claude-haiku-4-5"
NIM_CHAT = "nvidia/nemotron-3.5-lightning-30b-a3b"
NIM_DIRECTOR = "nvidia/nemotron-3-super-120b-a12b"
VISION = {"nim": "nvidia/nemotron-3-nano-omni-30b-a3b-reasoning", "ollama": "gemma3"}

_RETIRED = {
    **dict.fromkeys(("gpt-4o", "gpt-4o-mini", "gpt-4.1"), ("2027-01-14", OPENAI_CHAT)),
    **dict.fromkeys(("gpt-4o-realtime-preview", "gpt-4o-mini-realtime-preview"), ("2026-05-07", OPENAI_REALTIME)),
    **dict.fromkeys(("gpt-realtime", "gpt-realtime-mini"), ("2027-01-20", OPENAI_REALTIME)),
}


@functools.cache
def warn_once(message: str) -> None:
    """About settings, which many NPCs in one process share."""
    logging.getLogger("voice_npc").warning(message)


def current_model(name: str, variable: str, today: datetime.date | None = None) -> str:
    """The model that a settings file names, or its successor once it has been shut down."""
    family = name.rpartition("-preview")[0] + "-preview" if "-preview" in name else name  # without a snapshot's date
    if family not in _RETIRED:
        return name
    ends, successor = _RETIRED[family]
    if (today or datetime.date.today()).isoformat() < ends:
        warn_once(f"{variable}={name} is shut down on {ends}. Change it to {successor}, which is used from then on.")
        return name
    warn_once(f"{variable}={name} was retired on {ends}; using {successor}. Change the setting to silence this.")
    return successor
