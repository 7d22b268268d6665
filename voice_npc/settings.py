"""Settings from the environment and from `.env` in the working directory."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from voice_npc.errors import InputError


class Settings(BaseSettings):
    """Each field is the variable of the same name in upper case."""

    model_config = SettingsConfigDict(
        env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore", frozen=True
    )

    voice_npc_stt: str = "local"
    voice_npc_llm: str = "local"
    voice_npc_tts: str = "local"
    voice_npc_models_dir: Path = platformdirs.user_cache_path("voice-npc", appauthor=False) / "models"
    voice_npc_threads: int | None = Field(default=None, ge=1)

    rp1_email: str | None = None
    rp1_password: SecretStr | None = None

    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None
    openai_api_endpoint: str | None = None
    openai_model_default: str | None = None


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may be a secret.
        problem = error.errors()[0]
        raise InputError(f"{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
    except UnicodeDecodeError:
        raise InputError(".env is not UTF-8 text. Save it as UTF-8.") from None
