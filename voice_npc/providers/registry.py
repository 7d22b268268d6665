"""From `PROVIDER[:MODEL]`, with commas between fallbacks, to a provider. Nothing is loaded until it is opened."""

import importlib
from collections.abc import Mapping
from typing import Any

from voice_npc.errors import InputError
from voice_npc.providers import defaults
from voice_npc.providers.checked import CheckedChat, CheckedSpeaker
from voice_npc.providers.context import Context
from voice_npc.providers.failover import FailoverChat, FailoverSpeaker
from voice_npc.providers.failover_listening import FailoverRecogniser
from voice_npc.settings import Settings

# Each is a module with `create(model, context)`, which gives a pool of one provider or more.
_MODULES = {
    "stt": {"local": "local.whisper", "deepgram": "remote.deepgram.listen"},
    "llm": {
        "local": "local.llama",
        "openai": "remote.openai_chat",
        "nim": "remote.nim_chat",
        "ollama": "remote.ollama_chat",
        "claude": "remote.claude_chat",
    },
    "tts": {"local": "local.piper", "deepgram": "remote.deepgram.speak"},
    "vision": {
        "local": "local.smolvlm",
        "openai": "remote.openai_chat",
        "nim": "remote.nim_chat",
        "ollama": "remote.ollama_chat",
    },
}
_WRAPPERS: dict[str, Any] = {
    "stt": FailoverRecogniser,
    "llm": FailoverChat,
    "tts": FailoverSpeaker,
    "vision": FailoverChat,
}
_CHECKS: dict[str, Any] = {"llm": CheckedChat, "tts": CheckedSpeaker, "vision": CheckedChat}


def parse(stage: str, choice: str) -> list[tuple[str, str]]:
    """The provider and model of each entry. A model may hold colons of its own."""
    entries = [
        (name.strip().lower(), model.strip()) for name, _, model in (e.partition(":") for e in choice.split(","))
    ]
    for name, _ in entries:
        if name not in _MODULES[stage]:
            raise InputError(f"Unknown {stage.upper()} provider {name!r}. Choose from: {', '.join(_MODULES[stage])}.")
    return entries


def create(stage: str, choice: object, context: Context) -> Any:
    """A builder's own provider object is checked like ours."""

    def checked(provider: Any) -> Any:
        return _CHECKS[stage](provider, context) if stage in _CHECKS else provider

    if not isinstance(choice, str):
        return checked(choice)
    unless_named = defaults.VISION if stage == "vision" else {}
    modules = [
        (f"{__package__}.{_MODULES[stage][name]}", model or unless_named.get(name, ""))
        for name, model in parse(stage, choice)
    ]
    pools = [importlib.import_module(module).create(model, context) for module, model in modules]
    return _WRAPPERS[stage]([list(map(checked, pool)) for pool in pools], stage, context.emit)


def names_in(chosen: Mapping[str, object]) -> set[str]:
    return {name for stage, choice in chosen.items() if isinstance(choice, str) for name, _ in parse(stage, choice)}


def is_frugal(named: set[str]) -> bool:
    """Whether the model may well be reading its prompt on a CPU."""
    return not named & {"openai", "claude", "nim"}


def unused_keys(named: set[str], settings: Settings) -> str:
    """A key alone never sends anything anywhere, which may surprise someone who has brought a .env file."""
    keys = (
        ("deepgram", settings.deepgram_api_key, "DEEPGRAM_API_KEY (--stt deepgram --tts deepgram)"),
        ("openai", settings.openai_api_key, "OPENAI_API_KEY (--llm openai, or --mode realtime)"),
    )
    unused = [hint for name, key, hint in keys if key and name not in named]
    return f"Set but not used without its option: {'; '.join(unused)}." if unused else ""
