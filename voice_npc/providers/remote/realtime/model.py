"""The Realtime model as a recogniser and as a maker of replies, over whichever session is current."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass

from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.errors import ProviderError
from voice_npc.language import languages
from voice_npc.providers import defaults
from voice_npc.providers.protocols import Message, Recognition, Tool, TurnReport
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.openai_chat import openai_client, openai_services
from voice_npc.providers.remote.realtime.response import Response
from voice_npc.providers.remote.realtime.socket import Socket
from voice_npc.providers.remote.streamed import StreamedRecognition, StreamSource
from voice_npc.providers.transcripts import Transcripts
from voice_npc.providers.voices import fitting_voice
from voice_npc.scene import without_markup
from voice_npc.settings import Settings

RENEW_AFTER_S = 55 * 60  # the server ends a session at 60 minutes, even in the middle of a word
_STALLED_AFTER_S = 3.0


@dataclass(frozen=True)
class Briefing:
    """Everything that a new session must be told."""

    thread: str
    instructions: str
    history: tuple[Message, ...]
    voice: str | None
    tools: tuple[Tool, ...] = ()


class RealtimeModel:
    def __init__(self, settings: Settings) -> None:
        configured = settings.openai_realtime_model or defaults.OPENAI_REALTIME
        model = defaults.current_model(configured, "OPENAI_REALTIME_MODEL")
        self.briefing = Briefing("", "Wait for instructions.", (), None)
        self.transcripts = Transcripts()
        self._budget = Budget(settings)
        self.service = openai_services(model, settings)[0][0]
        self._default_voice = settings.openai_realtime_voice
        self._socket: Socket | None = None
        self._connecting = asyncio.Lock()

    async def open(self) -> None:
        """Connects at once, so that a wrong key shows at the start. A session costs nothing until audio is sent."""
        _, self._client = await openai_client(self.service)
        try:
            await asyncio.to_thread(getattr, self._client, "realtime")  # imported on first use
            await self._session(any_thread=True)
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        await self.drop_session()
        await self._client.close()

    async def drop_session(self) -> None:
        if self._socket:
            socket, self._socket = self._socket, None
            await socket.close()

    def listen(self, report: Callable[[TurnReport], None], names: Sequence[str]) -> Recognition:
        source = StreamSource(self.service, self._budget, SAMPLE_RATE_HZ, _STALLED_AFTER_S, self._stream)
        return StreamedRecognition(source, report)

    async def answer(self, briefing: Briefing, turn: str, line: str = "") -> Response:
        """Starts the reply to a turn, which is `line` if that is given.

        Whatever of the turn this session has not heard as audio is given as text.
        """
        socket = await self._briefed(briefing)
        for part in sorted(socket.reporter.unanswered, key=len, reverse=True):
            turn = turn.replace(part, "", 1)
        await self.transcripts.wait_for(turn)
        if unheard := self.transcripts.fill_in(turn):
            socket.add(Message("user", without_markup(unheard)))
            socket.reporter.unanswered.append(turn.strip())
        if not line:
            return await socket.respond()
        return await socket.respond(instructions=f"Say exactly this, in character, and nothing else: {line}", tools=[])

    async def go_on(self, results: Sequence[Message], *, respond: bool) -> Response | None:
        """Answers the last response's calls."""
        if (socket := self._socket) is None:
            raise self.service.cut_off()
        for result in results:
            socket.add(result)
        if not respond:
            return None
        await self._budget.spend(requests=1)
        return await socket.respond()

    def note_answered(self, turn: str) -> None:
        if self._socket:
            for part in [part for part in self._socket.reporter.unanswered if part in turn]:
                self._socket.reporter.unanswered.remove(part)

    def forget(self, turn: str) -> None:
        """Takes other people's talk out of the server's conversation."""
        if self._socket:
            for item_id in self._socket.reporter.take_items(turn):
                self._socket.post({"type": "conversation.item.delete", "item_id": item_id})
            self.note_answered(turn)

    async def charge_audio(self, seconds: float) -> None:
        with contextlib.suppress(ProviderError):  # it has been made already; the next turn is the one to refuse
            await self._budget.spend(audio_s=seconds)

    async def _briefed(self, briefing: Briefing) -> Socket:
        await self._budget.spend(requests=1)
        self.briefing = briefing
        socket = await self._session(any_thread=False)
        socket.thread = briefing.thread
        await socket.instruct(briefing.instructions, briefing.tools)
        return socket

    @contextlib.asynccontextmanager
    async def _stream(self) -> AsyncIterator[Socket]:
        socket = await self._session(any_thread=True)
        try:
            yield socket
        except ProviderError:
            if socket is self._socket:
                await self.drop_session()
            raise

    async def _session(self, *, any_thread: bool) -> Socket:
        """Listening can use anybody's session, since nothing is generated from it until a reply is asked for."""
        async with self._connecting:
            briefing, socket = self.briefing, self._socket
            voice = fitting_voice(briefing.voice, "openai", self._default_voice)
            if socket and not socket.fault and (socket.voice, socket.language) == (voice, languages.current()):
                fits = (
                    any_thread or socket.thread == briefing.thread or (socket.thread is None and not briefing.history)
                )
                if fits and asyncio.get_running_loop().time() - socket.opened_at < RENEW_AFTER_S:
                    return socket
            await self.drop_session()
            socket = self._socket = Socket(self.service, self.transcripts, voice)
            try:
                await socket.open(self._client, briefing.instructions)
            except BaseException:
                await self.drop_session()
                raise
            for message in briefing.history:
                socket.add(message)
            socket.thread = briefing.thread if briefing.history else None
            return socket
