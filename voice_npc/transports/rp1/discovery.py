"""From what a user calls a world to the address of its socket."""

import ipaddress
import json
import re
from urllib.parse import urlsplit

import aiohttp

from voice_npc.errors import InputError, TransportError

PUBLIC_WORLD = "https://cdn.rp1.com/res/apps/persona.msf.json"
MAX_DOCUMENT_BYTES = 1_000_000
_DEADLINE_S = 10


def parse_connect_string(text: str) -> dict[str, str]:
    pairs = re.findall(r"((?:\\.|[^\\;=])*)=((?:\\.|[^\\;])*)", text)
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


async def discover(world: str) -> str:
    """The URL of the socket. One that would carry a password in the clear is refused."""
    world = PUBLIC_WORLD if world.strip().lower() == "rp1" else world.strip()
    if re.match(r"(?i)https?://", world):
        url = socket_url(parse_connect_string(await _fetch_connect_string(world)))
    elif re.match(r"(?i)wss?://", world):
        url = world
    elif "=" in world:
        url = socket_url(parse_connect_string(world))
    else:
        raise InputError(f"Unknown world {world!r}. Give rp1, an MSF URL, a connect string or a ws(s):// URL.")
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0 or parts.username:
            raise ValueError("it needs a host and a usable port, and no user name")
    except ValueError as error:
        raise InputError(f"The world's address is not valid: {error}.") from None
    if parts.scheme == "ws" and not is_local(url):
        raise InputError(f"Refusing to send a password to {parts.hostname} over plain ws://. Use wss://.")
    return parts._replace(path=parts.path.rstrip("/") or "/WS").geturl()


async def _fetch_connect_string(url: str) -> str:
    document = b""
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_DEADLINE_S), trust_env=not is_local(url)) as http,
            http.get(url, headers={"Accept": "application/json"}) as response,
        ):
            if response.status != 200:
                raise TransportError(f"{url} answered {response.status} instead of a world's MSF document.")
            async for part in response.content.iter_any():
                if len(document := document + part) > MAX_DOCUMENT_BYTES:
                    raise TransportError(f"{url} is too large to be a world's MSF document.")
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        raise TransportError(f"Could not fetch {url}: {str(error) or 'no answer'}.") from None
    try:
        return str(json.loads(document)["primary"]["connect"])
    except (ValueError, LookupError, TypeError):
        raise TransportError(f"{url} is not an MSF document: it has no primary.connect.") from None
