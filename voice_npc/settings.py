"""Settings from the environment and from `.env` in the working directory."""

from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from voice_npc.errors import InputError


class Settings(BaseSettings):
    """Each field is the variable of the same name in upper case."""

    model_config = SettingsConfigDict(
        env_file=".env",
        str_strip_whitespace=True,
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
    )

    voice_npc_stt: str = "local"
    voice_npc_llm: str = "local"
    voice_npc_tts: str = "local"
    voice_npc_vision: str = "local"
    voice_npc_director: str | None = None
    voice_npc_embeddings: str | None = None
    voice_npc_memory: SecretStr = SecretStr("on")
    voice_npc_memory_days: float | None = Field(default=None, gt=0, le=100_000)
    voice_npc_models_dir: Path = platformdirs.user_cache_path("voice-npc", appauthor=False) / "models"
    voice_npc_data_dir: Path = platformdirs.user_data_path("voice-npc", appauthor=False)
    voice_npc_device: Annotated[Literal["auto", "cpu", "gpu"], BeforeValidator(lambda name: name.strip().lower())] = (
        "auto"
    )
    voice_npc_threads: int | None = Field(default=None, ge=1)
    voice_npc_seed: int | None = Field(default=None, ge=0, lt=2**31)
    voice_npc_deadline_s: float | None = Field(default=None, gt=0)
    voice_npc_token: SecretStr | None = None
    voice_npc_max_requests: int = Field(default=3, ge=1)
    voice_npc_tools: bool = True
    voice_npc_daily_requests: int | None = Field(default=None, ge=0)
    voice_npc_daily_audio_minutes: float | None = Field(default=None, ge=0)

    rp1_email: str | None = None
    rp1_password: SecretStr | None = None
    rp1_avatar: str | None = None

    deepgram_api_key: SecretStr | None = None
    deepgram_api_endpoint: str | None = None
    deepgram_model_default: str | None = None
    deepgram_encoding_default: str = "linear16"
    deepgram_sample_rate_default: int = 16_000
    deepgram_eot_threshold_default: float = Field(default=0.7, ge=0.5, le=1)
    deepgram_eot_timeout_ms_default: int = Field(default=5000, ge=500, le=60_000)
    deepgram_tts_endpoint: str | None = None
    deepgram_tts_model_default: str | None = None
    deepgram_tts_sample_rate_default: int = 24_000

    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None
    openai_api_endpoint: str | None = None
    openai_model_default: str | None = None
    openai_max_history_default: int = Field(default=20, ge=2)
    openai_temperature_default: float = Field(default=0.7, ge=0, le=2)
    openai_extra_body: SecretStr | None = None
    openai_realtime_model: str | None = None
    openai_realtime_voice: str | None = None

    ollama_host: str = ""
    ollama_keep_alive: str = "30m"
    ollama_extra_body: SecretStr | None = None
    anthropic_extra_body: SecretStr | None = None
    anthropic_api_key: SecretStr | None = None
    anthropic_base_url: str = "https://api.anthropic.com"
    nvidia_nim_extra_body: SecretStr | None = None
    nvidia_nim_api_key: SecretStr | None = None
    nvidia_nim_base_url: str = "https://integrate.api.nvidia.com/v1"

    def choice(self, stage: str) -> str:
        return {"stt": self.voice_npc_stt, "llm": self.voice_npc_llm, "tts": self.voice_npc_tts}[stage]

    def memory_store(self, choice: bool | str | None) -> str | Path | None:
        """A database's URL or file, or None if memory is off."""
        given = self.voice_npc_memory.get_secret_value() if choice is None else str(choice).strip()
        if given.lower() in ("off", "false", "no", "0"):
            return None
        return self.voice_npc_data_dir / "memory.db" if given.lower() in ("on", "true", "yes", "1") else given


def load_settings(data_dir: str | Path | None = None) -> Settings:
    try:
        return Settings() if data_dir is None else Settings(voice_npc_data_dir=Path(data_dir))
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may be a secret.
        problem = error.errors()[0]
        raise InputError(f"{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
    except UnicodeDecodeError:
        raise InputError(".env is not UTF-8 text. Save it as UTF-8.") from None
