"""One response of the model: its audio and words as they arrive, and what to tell the server when it is cut short."""

import asyncio
import base64
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from voice_npc.audio import SAMPLE_RATE_HZ, PcmReader, Samples
from voice_npc.errors import ProviderError
from voice_npc.providers.protocols import ToolCall
from voice_npc.providers.remote.realtime import Event
from voice_npc.providers.remote.service import Service

_MAX_SAMPLES = 300 * SAMPLE_RATE_HZ  # the server outruns playback, so a whole response may wait here
_MAX_DELTAS = 72_000


@dataclass(frozen=True)
class Delta:
    item: int
    """Counts the response's spoken items from 0."""
    text: str = ""
    samples: Samples | None = None


def fault_of(error: Event, service: Service) -> ProviderError:
    detail = f"{error.get('code') or error.get('type') or ''} {error.get('message') or ''}"
    statuses = {"invalid_api_key": 401, "rate_limit_exceeded": 429, "server_error": 500, "session_expired": 500}
    return service.refused(statuses.get(detail.partition(" ")[0], 400), detail)


class Response:
    def __init__(self, post: Callable[[Event], None], service: Service) -> None:
        self.done = asyncio.Event()
        self.calls: list[ToolCall] = []
        """Known once it is done. Those of a cancelled response count for nothing."""
        self._post, self._service = post, service
        self._id: str | None = None
        self._samples: dict[str, int] = {}  # by item, in order
        self._pcm = PcmReader()
        self._deltas: deque[Delta] = deque()
        self._changed = asyncio.Event()
        self._fault: ProviderError | None = None
        self._played: Sequence[int] | None = None

    def take(self, event: Event, earlier_ids: Sequence[str | None]) -> None:
        response_id = event.get("response_id") or (event.get("response") or {}).get("id")
        if self.done.is_set() or response_id in earlier_ids or response_id != (self._id or response_id):
            return
        self._id = response_id
        match event["type"]:
            case "response.output_audio.delta" if sum(self._samples.values()) < _MAX_SAMPLES:
                samples = self._pcm.push(base64.b64decode(event["delta"]))
                self._deltas.append(Delta(self._item(event), samples=samples))
                self._samples[event["item_id"]] += len(samples)
            case "response.output_audio_transcript.delta" | "response.output_text.delta" if (
                len(self._deltas) < _MAX_DELTAS
            ):
                self._deltas.append(Delta(self._item(event), text=event["delta"]))
            case "response.done":
                made = (item for item in event["response"].get("output") or () if item.get("type") == "function_call")
                self.calls = [ToolCall(item["call_id"], item["name"], item.get("arguments") or "") for item in made]
                failed = event["response"].get("status") == "failed"
                error = (event["response"].get("status_details") or {}).get("error") or {}
                self.end(fault_of(error, self._service) if failed else None)
        self._changed.set()

    @property
    def id(self) -> str | None:
        return self._id

    def end(self, fault: ProviderError | None) -> None:
        if not self.done.is_set():
            self._fault = fault
            self.done.set()
            self._changed.set()
            self._truncate()

    async def next_delta(self) -> Delta | None:
        async with self._service.deadline():
            while not self._deltas and not self.done.is_set():
                self._changed.clear()
                await self._changed.wait()
        if not self._deltas and self._fault:
            raise self._fault
        return self._deltas.popleft() if self._deltas else None

    def settle(self, played: Sequence[int]) -> None:
        """Says how many samples of each item were heard, so that the model remembers no more than the visitor."""
        self._played = played
        if self.done.is_set():
            self._truncate()
        else:  # truncated when `response.done` shows that no more items will come
            self._post({"type": "response.cancel", **({"response_id": self._id} if self._id else {})})

    def _item(self, event: Event) -> int:
        self._samples.setdefault(event["item_id"], 0)
        return list(self._samples).index(event["item_id"])

    def _truncate(self) -> None:
        for index, (item_id, received) in enumerate(self._samples.items() if self._played is not None else ()):
            assert self._played is not None
            if (played := self._played[index] if index < len(self._played) else 0) < received:
                end_ms = played * 1000 // SAMPLE_RATE_HZ
                self._post(
                    {
                        "type": "conversation.item.truncate",
                        "item_id": item_id,
                        "content_index": 0,
                        "audio_end_ms": end_ms,
                    }
                )
