"""The Realtime model as a plain language model, for what must be written and not spoken, such as choosing an action."""

import asyncio
import dataclasses
from collections.abc import AsyncGenerator

from voice_npc.errors import ProviderError
from voice_npc.providers.protocols import Prompt
from voice_npc.providers.remote.budget import Budget
from voice_npc.providers.remote.chat import HOSTED
from voice_npc.providers.remote.openai_chat import openai_client
from voice_npc.providers.remote.realtime.model import RENEW_AFTER_S
from voice_npc.providers.remote.realtime.socket import Socket, as_functions, as_items
from voice_npc.providers.remote.service import Service
from voice_npc.providers.transcripts import Transcripts
from voice_npc.providers.voices import fitting_voice


class RealtimeWriter:
    """A session of its own, opened on first use. Each request brings its whole context and leaves none behind."""

    reasoning_gap_s, capabilities = 0, dataclasses.replace(HOSTED, concurrency=1)

    def __init__(self, service: Service, budget: Budget) -> None:
        self.service, self._budget = service, budget
        self._socket: Socket | None = None
        self._turn = asyncio.Lock()

    async def open(self) -> None:
        _, self._client = await openai_client(self.service)
        await asyncio.to_thread(getattr, self._client, "realtime")  # imported on first use

    async def close(self) -> None:
        await self._drop_session()
        await self._client.close()

    async def prepare(self, prompt: Prompt) -> None:
        """A paid request is not worth a warm cache."""

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        system, *messages = prompt.messages
        async with self._turn:
            await self._budget.spend(requests=1)
            try:
                response = await (await self._session()).respond(
                    conversation="none",
                    output_modalities=["text"],
                    instructions=system.content,
                    input=[item for message in messages for item in as_items(message)],
                    tools=as_functions(prompt.tools),
                )
                try:
                    while delta := await response.next_delta():
                        yield delta.text
                    prompt.report_calls(response.calls)
                finally:
                    response.settle([])
            except ProviderError:
                await self._drop_session()
                raise

    async def _session(self) -> Socket:
        socket = self._socket
        if not socket or socket.fault or asyncio.get_running_loop().time() - socket.opened_at > RENEW_AFTER_S:
            await self._drop_session()
            socket = self._socket = Socket(self.service, Transcripts(), fitting_voice(None, "openai"))
            try:
                await socket.open(self._client, "Each request has its own instructions.")
            except BaseException:
                await self._drop_session()
                raise
        return socket

    async def _drop_session(self) -> None:
        if self._socket:
            socket, self._socket = self._socket, None
            await socket.close()
