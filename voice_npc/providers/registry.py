"""From `PROVIDER[:MODEL]`, with commas between fallbacks, to a provider. Nothing is loaded until it is opened."""

import functools
import importlib
from collections.abc import Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from voice_npc.errors import InputError, provider_faults
from voice_npc.providers import defaults
from voice_npc.providers.checked import CheckedChat, CheckedSpeaker
from voice_npc.providers.context import Context
from voice_npc.providers.failover import Failover, FailoverChat, FailoverSpeaker
from voice_npc.providers.failover_listening import FailoverRecogniser
from voice_npc.settings import Settings

# Each is a module with `create(model, context)`, which gives a pool of one provider or more.
_MODULES = {
    "stt": {"local": "local.whisper", "deepgram": "remote.deepgram.listen"},
    "llm": {
        "local": "local.chat",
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


@functools.cache
def _installed(stage: str) -> dict[str, EntryPoint]:
    """Other packages' providers. Each is a function of the model's name, and is imported only when it is chosen."""
    return {each.name.lower(): each for each in entry_points(group=f"voice_npc.{stage}")}


def parse(stage: str, choice: str) -> list[tuple[str, str]]:
    """The provider and model of each entry. A model may hold colons of its own."""
    entries = [
        (name.strip().lower(), model.strip()) for name, _, model in (e.partition(":") for e in choice.split(","))
    ]
    for name, _ in entries:
        if name not in _MODULES[stage] and name not in _installed(stage):
            known = ", ".join({**_MODULES[stage], **_installed(stage)})
            raise InputError(f"Unknown {stage.upper()} provider {name!r}. Choose from: {known}.")
    return entries


def _pool(stage: str, name: str, model: str, context: Context) -> list[Any]:
    if name not in _MODULES[stage]:
        with provider_faults(f"The provider {name}"):
            return [_installed(stage)[name].load()(model)]
    model = model or (defaults.VISION.get(name, "") if stage == "vision" else "")
    return list(importlib.import_module(f"{__package__}.{_MODULES[stage][name]}").create(model, context))


def create(stage: str, choice: object, context: Context) -> Any:
    """A builder's own provider object is checked like ours."""
    if isinstance(choice, Failover) or (stage == "stt" and not isinstance(choice, str)):
        return choice
    is_named = isinstance(choice, str)
    pools: list[list[Any]] = (
        [_pool(stage, *entry, context) for entry in parse(stage, str(choice))] if is_named else [[choice]]
    )
    if stage == "stt":
        return FailoverRecogniser(pools, stage, context.emit)
    if stage == "tts":
        speakers = [[CheckedSpeaker(each, context) for each in pool] for pool in pools]
        return FailoverSpeaker(speakers, stage, context.emit) if is_named else speakers[0][0]
    models = [[CheckedChat(each, context) for each in pool] for pool in pools]
    return FailoverChat(models, stage, context, (stage, choice, context.settings) if is_named else None)


def names_in(chosen: Mapping[str, object]) -> set[str]:
    return {name for stage, choice in chosen.items() if isinstance(choice, str) for name, _ in parse(stage, choice)}


def unused_keys(named: set[str], settings: Settings) -> str:
    """A key alone never sends anything anywhere, which may surprise someone who has brought a .env file."""
    keys = (
        ("deepgram", settings.deepgram_api_key, "DEEPGRAM_API_KEY (--stt deepgram --tts deepgram)"),
        ("openai", settings.openai_api_key, "OPENAI_API_KEY (--llm openai, or --mode realtime)"),
    )
    unused = [hint for name, key, hint in keys if key and name not in named]
    return f"Set but not used without its option: {'; '.join(unused)}." if unused else ""
