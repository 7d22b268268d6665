"""From what a user calls a world to the addresses of its socket and its side services."""

import contextlib
import ipaddress
import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

import aiohttp

from voice_npc.errors import InputError, TransportError

PUBLIC_WORLD = "https://cdn.rp1.com/res/apps/persona.msf.json"
PUBLIC_DESTINATIONS = "https://cdn.rp1.com/res/misc/demo2-teleport-destinations.json"
LOCAL_MSF_PATH = "/world.msf.json"
MAX_DOCUMENT_BYTES = 1_000_000
_DEADLINE_S = 10


@dataclass(frozen=True)
class NameService:
    url: str
    namespace: str
    needs_token: bool


@dataclass(frozen=True)
class Address:
    url: str
    """Of the socket."""
    names: NameService | None = None
    destinations: str | None = None
    document: str | None = None
    """The MSF URL that gave all this, and may give something else later."""

    @property
    def key(self) -> str:
        """Scopes avatars' indices and saved spots, which mean something else in another world."""
        return "local" if is_local(self.url) else str(urlsplit(self.url).hostname)


def parse_connect_string(text: str) -> dict[str, str]:
    pairs = re.findall(r"((?:\\.|[^\\;=]){0,80}+)=((?:\\.|[^\\;])*)", text)
    return {_unescape(key).lower(): _unescape(value) for key, value in pairs}


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text).strip()


def socket_url(pairs: dict[str, str]) -> str:
    server = re.fullmatch(r"(\[[\da-fA-F:]+\]|[\w.-]+)(?::(\d+))?", pairs.get("server", ""))
    if not server:
        raise InputError("The connect string needs server=HOST or server=HOST:PORT.")
    scheme, default_port = ("wss", "443") if pairs.get("secure") == "true" else ("ws", "80")
    return f"{scheme}://{server[1]}:{pairs.get('port') or server[2] or default_port}/WS"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname)


async def locate(world: str) -> Address:
    """An address that would carry a password in the clear is refused."""
    world = PUBLIC_WORLD if world.strip().lower() == "rp1" else world.strip()
    if re.match(r"(?i)https?://", world):
        return await _read_msf(world)
    if not re.match(r"(?i)wss?://", world) and "=" not in world:
        raise InputError(f"Unknown world {world!r}. Give rp1, an MSF URL, a connect string or a ws(s):// URL.")
    url = _checked(world if re.match(r"(?i)wss?://", world) else socket_url(parse_connect_string(world)))
    if url.startswith("ws:"):  # on this machine, so most likely a local world, which says more about itself
        with contextlib.suppress(TransportError, InputError):
            found = await _read_msf(urljoin(f"http{url[2:]}", LOCAL_MSF_PATH))
            return Address(url, found.names, found.destinations)
    return Address(url)


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0 or parts.username:
            raise ValueError("it needs a host and a usable port, and no user name")
    except ValueError as error:
        raise InputError(f"The world's address is not valid: {error}.") from None
    if parts.scheme == "ws" and not is_local(url):
        raise InputError(f"Refusing to send a password to {parts.hostname} over plain ws://. Use wss://.")
    return parts._replace(path=parts.path.rstrip("/") or "/WS").geturl()


async def _read_msf(url: str) -> Address:
    document = await fetch_json(url, "a world's MSF document")
    try:
        primary = document["primary"]
        socket = _checked(socket_url(parse_connect_string(str(primary["connect"]))))
    except (LookupError, TypeError):
        raise TransportError(f"{url} is not an MSF document: it has no primary.connect.") from None
    names = None
    with contextlib.suppress(LookupError, TypeError, InputError):  # names are optional, and a token needs TLS too
        service = primary["services"]["persona_cache"]
        base = _checked(socket_url(parse_connect_string(str(service["connect"])))).removesuffix("WS")
        names = NameService(f"http{base[2:]}", str(service["namespace"]), bool(service.get("bAuth")))
    own_list = urljoin(url, "/destinations.json") if document.get("destinations") is True else None
    return Address(socket, names, PUBLIC_DESTINATIONS if url == PUBLIC_WORLD else own_list, url)


async def fetch_json(url: str, kind: str, post: Any = None, headers: dict[str, str] | None = None) -> Any:
    document, headers = b"", {"Accept": "application/json", **(headers or {})}
    options: dict[str, Any] = {"json": post, "headers": headers, "allow_redirects": post is None}
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_DEADLINE_S), trust_env=not is_local(url)) as http,
            http.request("GET" if post is None else "POST", url, **options) as response,
        ):
            if response.status != 200:
                raise TransportError(f"{url} answered {response.status} instead of {kind}.")
            async for part in response.content.iter_any():
                if len(document := document + part) > MAX_DOCUMENT_BYTES:
                    raise TransportError(f"{url} is too large to be {kind}.")
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise TransportError(f"Could not fetch {url}: {str(error) or 'no answer'}.") from None
    try:
        return json.loads(document)
    except (ValueError, RecursionError):
        raise TransportError(f"{url} is not {kind}: it is not JSON.") from None
