"""The page's sockets and its guards, without a browser."""

import asyncio
import contextlib
import json

import aiohttp
import numpy as np
import pytest

from tests.support.plaza import until
from voice_npc.errors import InputError
from voice_npc.transports.rp1.geography import START
from voice_npc.web.page import serve_page
from voice_npc.web.visiting import MAX_VISITORS
from voice_npc.world.port import Port

TOKEN = "a-token-of-some-length"
ENTER = {"do": "enter", "name": "Brin", "secret": "s" * 16}


class Operator:
    def __init__(self, socket):
        self.socket, self.status, self.events, self.audio, self.replies = socket, {}, [], [], asyncio.Queue()

    @classmethod
    async def of(cls, plaza):
        page = await plaza.enter_async_context(serve_page(plaza.npcs, world=False))
        http = await plaza.enter_async_context(aiohttp.ClientSession())
        operator = cls(await http.ws_connect(f"{page.url}operate"))
        plaza.start(operator._read())
        return operator

    async def order(self, do, **fields):
        """Returns the refusal, if any."""
        await self.socket.send_json({"do": do, **fields})
        reply = {} if do == "watch" else await self.replies.get()
        await asyncio.sleep(0.3)
        return reply.get("message")

    async def _read(self):
        async for message in self.socket:
            if isinstance(message.data, bytes):
                self.audio.append(np.frombuffer(message.data, "<i2").reshape(-1, 2))
            elif (fields := json.loads(message.data))["type"] == "status":
                self.status, self.events = fields, self.events + fields["events"]
            elif fields["type"] != "choices":
                self.replies.put_nowait(fields)


def test_an_operator_listens_in_mutes_and_blocks(in_plaza):
    @in_plaza
    async def _(plaza):
        await plaza.npc("Ada")
        operator, brin = await Operator.of(plaza), await plaza.person("Brin", START.moved(2), facing=START)
        await operator.order("watch", on=True)
        await plaza.turn(brin, "any rope?")
        assert [event["type"] for event in operator.events] == ["heard", "timing", "said"]
        assert (np.concatenate(operator.audio).max(axis=0) > 2000).all() and operator.status["timing"]["response_ms"]

        await operator.order("mute")
        assert await plaza.turn(brin, "any rope?") == [] and "muted" in await operator.order("say", text="Hello.")
        await operator.order("mute", on=False)
        (near,) = operator.status["nearby"]
        await operator.order("block", text=near["id"])
        assert await plaza.turn(brin, "Ada, any rope?") == [] and operator.status["blocked"] == {near["id"]: "Brin"}
        await operator.order("block", text=near["id"], on=False)
        await asyncio.sleep(1)
        assert await plaza.turn(brin, "any rope?") == ["Ada"]


def test_an_operator_changes_persona_mode_and_place(in_plaza):
    @in_plaza
    async def _(plaza):
        npc = await plaza.npc("Ada")
        operator = await Operator.of(plaza)
        assert await operator.order("persona", text="quest_giver") is None and operator.status["cast"] == ["Maren"]
        assert "neither built in" in await operator.order("persona", text="../quest_giver.toml")
        assert "OPENAI_API_KEY" in await operator.order("mode", text="realtime")
        assert await operator.order("mode", text="echo") is None and operator.status["mode"] == "echo"
        assert await operator.order("say", text="Still here.") is None
        assert operator.events[-1]["text"] == "Still here."

        assert "Unknown place" in await operator.order("teleport", place="Atlantis")
        await operator.order("teleport", place="10,20,90")
        await operator.order("save_spot", text="My stall")
        await npc.despawn()
        assert str((await plaza.npc("Wren", "my stall")).controller.body.avatar.spot) == "10.0000000,20.0000000,90"


@contextlib.asynccontextmanager
async def served(port=0):
    async with serve_page(port=port) as page, aiohttp.ClientSession() as http:
        yield page.url, http


@pytest.mark.parametrize("path", ["", "static/visit.js", "visit", "operate", "WS", "world.msf.json"])
@pytest.mark.parametrize("header", [{"Host": "elsewhere.invalid"}, {"Origin": "http://elsewhere.invalid"}])
async def test_a_foreign_host_or_origin_is_refused(path, header):
    async with served() as (url, http), http.get(url + path, headers=header) as response:
        assert response.status == 403 and "Host or Origin" in await response.text()


async def test_off_loopback_a_token_is_needed_and_the_visitors_one_does_not_operate(monkeypatch):
    with pytest.raises(InputError, match="needs a token"):
        Port(0, "0.0.0.0")
    # A second loopback address stands in for a public one.
    monkeypatch.setattr("voice_npc.world.port.is_loopback", lambda host: host == "127.0.0.1")
    async with served(port := Port(0, "127.0.0.2", TOKEN)) as (url, http):
        visitors = port.visitors_url.partition("?")[2]
        for path, status in (("about", 401), ("WS?token=wrong", 401), (f"about?{visitors}", 200)):
            assert (await http.get(url + path)).status == status
        entry = await http.get(f"{url}?token={TOKEN}", allow_redirects=False)
        assert entry.headers["Location"] == "/" and "HttpOnly" in entry.headers["Set-Cookie"]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (['{"do": "stand", "x": NaN, "y": 0, "heading": 0}'], "x: "),
        (["[" * 5000], "json_invalid"),
        ([json.dumps({"do": "type", "text": "x" * 4001})], "too_long"),
        ([bytes(20_000)], "samples at once"),
        ([b""] * 5000, "messages a second"),
    ],
)
async def test_a_visitor_who_breaks_a_limit_is_dropped(messages, cause, caplog):
    async with served() as (url, http), http.ws_connect(f"{url}visit") as socket:
        await socket.send_json(ENTER)
        with contextlib.suppress(ConnectionError):
            for message in messages:
                await (socket.send_str(message) if isinstance(message, str) else socket.send_bytes(message))
        await until(lambda: cause in caplog.text, deadline_s=20)


async def test_connections_are_limited():
    async with served() as (url, http):
        sockets = [await http.ws_connect(f"{url}visit") for _ in range(MAX_VISITORS)]
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
            await http.ws_connect(f"{url}visit")
        await asyncio.gather(*(socket.close() for socket in sockets))


def test_a_client_that_never_reads_holds_nobody_up(in_plaza, monkeypatch):
    async def stuck(self, *arguments):
        await asyncio.Event().wait()

    @in_plaza
    async def _(plaza):
        page = await plaza.enter_async_context(serve_page())
        plaza.world = type("World", (), {"url": page.world})
        await plaza.npc("Ada")
        http = await plaza.enter_async_context(aiohttp.ClientSession())
        monkeypatch.setattr(aiohttp.web.WebSocketResponse, "send_str", stuck)  # as with full buffers
        socket = await http.ws_connect(f"{page.url}visit")
        await socket.send_json(ENTER | {"name": "Slow"})
        brin = await plaza.person("Brin", START.moved(1, 1), facing=START)
        for _ in range(3):
            assert await plaza.turn(brin, "any rope?") == ["Ada"]
