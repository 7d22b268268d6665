"""Opening any of Deepgram's sockets."""

import asyncio
import contextlib
import warnings
from collections.abc import AsyncIterator, Callable
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import WebSocketException

from voice_npc.errors import InputError
from voice_npc.providers.remote.service import Service, checked_url, secret
from voice_npc.settings import Settings

_URL = "wss://api.deepgram.com"
_DEADLINE_S = 6.0
_CLOSE_DEADLINE_S = 0.1


def deepgram_service(endpoint: str | None, variable: str, model: str, settings: Settings) -> Service:
    """An endpoint may be given whole. The SDK adds the path that suits the model, so it is taken off here."""
    if not (key := secret(settings.deepgram_api_key, "DEEPGRAM_API_KEY")):
        raise InputError("The provider deepgram needs DEEPGRAM_API_KEY.")
    parts = urlsplit(checked_url(endpoint or _URL, variable))
    path = parts.path.rstrip("/").removesuffix("/listen").removesuffix("/speak").removesuffix("/v1").removesuffix("/v2")
    url = f"{parts.scheme.replace('http', 'ws')}://{parts.netloc}{path}"
    return Service("Deepgram", url, model, settings.voice_npc_deadline_s or _DEADLINE_S, key, "DEEPGRAM_API_KEY")


async def deepgram_api(service: Service, choose: Callable[[Any], Any]) -> Any:
    """The part of the SDK's client that `choose` picks. Each part is imported on first use, hence the thread."""

    def build() -> Any:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # it imports websockets.legacy
            from deepgram import AsyncDeepgramClient, DeepgramClientEnvironment

            http_url = service.url.replace("ws", "http", 1)
            hosts = DeepgramClientEnvironment(
                base=http_url, production=service.url, agent=service.url, agent_rest=http_url
            )
            return choose(AsyncDeepgramClient(api_key=service.key, environment=hosts))

    return await asyncio.to_thread(build)


@contextlib.asynccontextmanager
async def deepgram_socket(api: Any, service: Service, **query: Any) -> AsyncIterator[Any]:
    from deepgram.core.api_error import ApiError

    async with contextlib.AsyncExitStack() as stack:
        try:
            async with service.deadline():
                socket = await stack.enter_async_context(api.connect(model=service.model, encoding="linear16", **query))
        except ApiError as error:  # its own text holds the request's headers, and so the key
            headers = getattr(error.__context__, "headers", {})
            raise service.refused(error.status_code or 500, headers.get("dg-error", ""), headers) from None
        except (OSError, WebSocketException):
            raise service.unreachable() from None
        # The SDK has no option for this, and its ten seconds would hold up Ctrl-C.
        socket._websocket.close_timeout = _CLOSE_DEADLINE_S
        yield socket


def field(message: Any, name: str) -> Any:
    """Of a message that the SDK may have parsed as the wrong class, as a plain dictionary, or not at all."""
    return message.get(name) if isinstance(message, dict) else getattr(message, name, None)
