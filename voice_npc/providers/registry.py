"""From `PROVIDER[:MODEL]` to a provider. Nothing is loaded or contacted until it is opened."""

import importlib
from typing import Any

from voice_npc.errors import InputError
from voice_npc.providers.protocols import LanguageModel, SpeechToText, TextToSpeech
from voice_npc.settings import Settings

_PROVIDERS = {
    "stt": {"local": "local.whisper.LocalRecogniser"},
    "llm": {"local": "local.llama.LocalChat", "openai": "openai_chat.OpenAIChat"},
    "tts": {"local": "local.piper.LocalSpeaker"},
}


def _create(stage: str, choice: str, settings: Settings) -> Any:
    name, _, model = choice.strip().partition(":")
    known = _PROVIDERS[stage]
    if name.lower() not in known:
        raise InputError(f"Unknown {stage.upper()} provider {name!r}. Choose from: {', '.join(known)}.")
    module, _, class_name = known[name.lower()].rpartition(".")
    return getattr(importlib.import_module(f"{__package__}.{module}"), class_name)(model.strip(), settings)


def speech_to_text(choice: str | SpeechToText | None, settings: Settings) -> SpeechToText:
    choice = choice or settings.voice_npc_stt
    return _create("stt", choice, settings) if isinstance(choice, str) else choice


def language_model(choice: str | LanguageModel | None, settings: Settings) -> LanguageModel:
    choice = choice or settings.voice_npc_llm
    return _create("llm", choice, settings) if isinstance(choice, str) else choice


def text_to_speech(choice: str | TextToSpeech | None, settings: Settings) -> TextToSpeech:
    choice = choice or settings.voice_npc_tts
    return _create("tts", choice, settings) if isinstance(choice, str) else choice
