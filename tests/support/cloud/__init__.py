"""Strict loopback stand-ins for the hosted services, built from their documented protocols and limits."""

import asyncio
import contextlib
import itertools
import re
from collections import defaultdict, deque

from aiohttp import web

from tests.support.cloud import chat, deepgram, realtime
from tests.support.cloud.common import KEY
from voice_npc.util.threads import run_in_thread

_call_ids = itertools.count()


class Cloud:
    """`faults[service]` lists what goes wrong with its next requests. A broken rule is noted in `violations`."""

    def __init__(self, language=None, reply="Very well then."):
        self.language, self.reply = language, reply
        self.faults = defaultdict(deque)
        self.requests = defaultdict(list)
        self.violations = []
        self.sessions = []
        self.open_sockets = defaultdict(int)
        self.at_once = self.most_at_once = 0
        self.delay_s = 0.0
        self.late_transcripts = False
        self.script = deque()  # replies ahead of `reply`: each a text, and calls of a name with its JSON arguments
        self.ollama_model = {"capabilities": ["completion"], "model_info": {"general.parameter_count": 3e9}}
        self.written = ""  # what the Realtime model answers in text

    def fault(self, service):
        return self.faults[service].popleft() if self.faults[service] else None

    def next_reply(self, tool_names, usual):
        self.require(all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in tool_names), "a tool's name")
        self.require(len(set(tool_names)) == len(tool_names), "two tools of one name")
        text, calls = self.script.popleft() if self.script else (usual, [])
        return text, [(f"call_{next(_call_ids)}", *call) for call in calls if tool_names]

    def require(self, condition, rule):
        if not condition:
            self.violations.append(rule)
        return condition

    @property
    def environment(self):
        keys = dict.fromkeys(("OPENAI_API_KEY", "DEEPGRAM_API_KEY", "ANTHROPIC_API_KEY", "NVIDIA_NIM_API_KEY"), KEY)
        return keys | {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "NVIDIA_NIM_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "OLLAMA_HOST": self.url.removeprefix("http://"),
            "DEEPGRAM_API_ENDPOINT": self.url.replace("http", "ws"),
        }

    async def __aenter__(self):
        application = web.Application()
        application.add_routes([*chat.routes(self), *deepgram.routes(self), *realtime.routes(self)])
        self._runner = web.AppRunner(application, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def stop(self):
        await self._runner.cleanup()

    async def __aexit__(self, *exception):
        await self.stop()
        await asyncio.sleep(0)
        assert not self.violations


@contextlib.contextmanager
def chat_server(reply):
    """For a command in another process: gives the environment that points at it. `reply` None never answers."""
    cloud = Cloud(reply=reply)
    cloud.faults["openai"].extend(["silent"] * 9 * (reply is None))
    with run_in_thread(cloud):
        yield {name: value for name, value in cloud.environment.items() if name.startswith("OPENAI")}
