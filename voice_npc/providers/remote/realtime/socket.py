"""One Realtime session. It holds one visitor's conversation in one voice; for any other there is another session."""

import asyncio
import base64
import contextlib
import dataclasses
import json
from collections import deque
from collections.abc import AsyncIterator, Sequence
from typing import Any

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.errors import ProviderError
from voice_npc.language import languages
from voice_npc.providers import defaults
from voice_npc.providers.protocols import Message, Tool, TurnReport
from voice_npc.providers.remote.realtime import Event
from voice_npc.providers.remote.realtime.response import Response, fault_of
from voice_npc.providers.remote.realtime.turn_reporter import TurnReporter
from voice_npc.providers.remote.service import Service
from voice_npc.providers.transcripts import Transcripts
from voice_npc.util.tasks import stop, task_group

_FORMAT = {"type": "audio/pcm", "rate": SAMPLE_RATE_HZ}
_TURN_DETECTION = {
    "type": "server_vad",
    "silence_duration_ms": 300,
    "create_response": False,
    "interrupt_response": False,
}
_HARMLESS = ("response_cancel_not_active", "input_audio_buffer_commit_empty")
_MAX_UNSENT_AUDIO, _MAX_UNSENT_EVENTS = 64, 1024


def as_items(message: Message) -> list[Event]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.calls[0].id, "output": message.content}]
    content = [{"type": "input_text" if message.role == "user" else "output_text", "text": message.content}]
    calls = [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments} for c in message.calls
    ]
    return [*[{"type": "message", "role": message.role, "content": content}] * bool(message.content), *calls]


def as_functions(tools: Sequence[Tool]) -> list[Event]:
    return [{"type": "function", **dataclasses.asdict(tool)} for tool in tools]


class Socket:
    def __init__(self, service: Service, transcripts: Transcripts, voice: str) -> None:
        self.voice, self.language = voice, languages.current()
        self.thread: str | None = None
        """Whose conversation the server holds. None while it holds nobody's."""
        self.reporter = TurnReporter(transcripts)
        self.fault: ProviderError | None = None
        self.opened_at = asyncio.get_running_loop().time()
        self._service = service
        self._unsent: asyncio.Queue[Event] = asyncio.Queue(_MAX_UNSENT_EVENTS)
        self._instructed: tuple[str, Sequence[Tool]] | None = None
        self._acknowledged = asyncio.Event()
        self._response: Response | None = None
        self._earlier_ids: deque[str | None] = deque([None], maxlen=16)
        self._task: asyncio.Task[None] | None = None

    async def open(self, client: Any, instructions: str) -> None:
        options = {"close_timeout": 0.2}
        try:
            async with self._service.deadline():
                connecting = client.realtime.connect(model=self._service.model, websocket_connection_options=options)
                self._connection = await connecting.enter()
        except InvalidStatus as error:
            body = bytes(error.response.body).decode(errors="replace")
            raise self._service.refused(error.response.status_code, body, error.response.headers) from None
        except (OSError, WebSocketException):
            raise self._service.unreachable() from None
        self._task = asyncio.create_task(self._run())
        hint = {} if self.language.is_english else {"languages": [self.language.code]}
        audio = {
            "input": {
                "format": _FORMAT,
                "transcription": {"model": defaults.OPENAI_TRANSCRIPTION, **hint},
                "turn_detection": _TURN_DETECTION,
            },
            "output": {"format": _FORMAT, "voice": self.voice},
        }
        await self.instruct(instructions, output_modalities=["audio"], audio=audio)

    async def close(self) -> None:
        self._fail(self._service.cut_off())
        if self._task:
            task, self._task = self._task, None
            await stop(task)
            await self._connection.close()

    async def instruct(self, instructions: str, tools: Sequence[Tool] = (), **settings: Any) -> None:
        """Waits for the acknowledgement: a rejected update leaves the socket open, with nobody's instructions."""
        if (instructions, tools) != self._instructed and not self.fault:
            self._acknowledged.clear()
            settings |= {"type": "realtime", "instructions": instructions, "tools": as_functions(tools)}
            self.post({"type": "session.update", "session": settings})
            async with self._service.deadline():
                await self._acknowledged.wait()
            self._instructed = instructions, tools
        if self.fault:
            raise self.fault

    def add(self, message: Message) -> None:
        for item in as_items(message):
            self.post({"type": "conversation.item.create", "item": item})

    async def respond(self, **overrides: Any) -> Response:
        if self._response:
            async with self._service.deadline():  # the server makes one response at a time
                await self._response.done.wait()
            self._earlier_ids.append(self._response.id)
        if self.fault:
            raise self.fault
        self._response = Response(self.post, self._service)
        self.post({"type": "response.create", **({"response": overrides} if overrides else {})})
        return self._response

    def post(self, event: Event) -> None:
        if self._unsent.full():
            self._fail(self._service.silent())
        elif not self.fault:
            self._unsent.put_nowait(event)

    async def send(self, pcm: bytes) -> None:
        while self._unsent.qsize() > _MAX_UNSENT_AUDIO and not self.fault:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        self.post({"type": "input_audio_buffer.append", "audio": base64.b64encode(pcm).decode()})

    async def force_end(self) -> None:
        self.post({"type": "input_audio_buffer.commit"})

    async def reports(self) -> AsyncIterator[TurnReport | None]:
        while report := await self.reporter.next_report():
            yield report
        assert self.fault is not None
        raise self.fault

    async def _run(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            async with task_group() as group:
                group.create_task(self._write())
                while True:
                    # Raw, since the SDK gives events that it does not know the class of one that it does.
                    data = await self._connection.recv_bytes()
                    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
                        self._take(json.loads(data))
        self._fail(self._service.cut_off())

    async def _write(self) -> None:
        while True:
            await self._connection.send_raw(json.dumps(await self._unsent.get()))

    def _take(self, event: Event) -> None:
        kind = event["type"]
        if kind == "session.updated":
            self._acknowledged.set()
        elif kind.startswith(("input_audio_buffer.", "conversation.item.input_audio_transcription.")):
            self.reporter.take(event)
        elif kind.startswith("response.") and self._response:
            self._response.take(event, self._earlier_ids)
        elif kind == "error" and event["error"].get("code") not in _HARMLESS:
            # After any other, the server's conversation may differ from ours. A new session is the sure way back.
            self._fail(fault_of(event["error"], self._service))

    def _fail(self, fault: ProviderError) -> None:
        self.fault = self.fault or fault
        self._acknowledged.set()
        self.reporter.close()
        if self._response:
            self._response.end(self.fault)
