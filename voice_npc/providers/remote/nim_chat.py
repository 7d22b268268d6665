"""NVIDIA's hosted models. A NIM of your own is `openai` with a base URL."""

from voice_npc.errors import InputError
from voice_npc.providers import defaults
from voice_npc.providers.context import Context
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.chat import DEADLINE_S, RemoteChat, extra_body
from voice_npc.providers.remote.openai_chat import OpenAIDialect
from voice_npc.providers.remote.service import Service, checked_url, secret

_KEY = "NVIDIA_NIM_API_KEY"


def create(model: str, context: Context) -> list[RemoteChat]:
    settings = context.settings
    if not (key := secret(settings.nvidia_nim_api_key, _KEY)):
        raise InputError(f"The provider nim needs {_KEY}.")
    url, deadline_s = checked_url(settings.nvidia_nim_base_url, "NVIDIA_NIM_BASE_URL"), settings.voice_npc_deadline_s
    service = Service("NIM", url, model or defaults.NIM_CHAT, deadline_s or DEADLINE_S, key, _KEY)
    extra = extra_body(settings.nvidia_nim_extra_body, "NVIDIA_NIM_EXTRA_BODY")
    dialect = OpenAIDialect(service, settings.openai_temperature_default, extra, thinks=True)
    return [RemoteChat(dialect, settings.voice_npc_max_requests, Budget(settings), context)]
