"""Turns old messages into summaries while nobody is talking. The store is its queue, so a crash loses no work."""

import asyncio
import contextlib

from voice_npc.errors import ProviderError, StoreError
from voice_npc.language import wording
from voice_npc.memory.visitors.cache import MemoryCache
from voice_npc.memory.visitors.facts import SUMMARY, Note
from voice_npc.memory.visitors.records import Backlog, new_revision
from voice_npc.providers.answers import whole_answer
from voice_npc.providers.protocols import LanguageModel, Message, Prompt

QUIET_S = 5.0
_LONGEST_REPLY_S = 60.0
_LOOK_AGAIN_S = 300.0
_MAX_MESSAGE_CHARACTERS = 400
_TASK = "Summarise the conversation in one or two sentences, in the past tense. Keep names and numbers. Add nothing."
_EXAMPLE = (
    "Visitor: Is the pass open?\nJon: Not until spring.\nVisitor: Then I'll stay with my aunt Wilma.\nJon: Wise.",
    "The visitor asked about the pass, and Jon said it was closed until spring. The visitor chose to stay with their "
    "aunt Wilma.",
)


def _prompt(backlog: Backlog, name: str) -> Prompt:
    lines = (
        f"{'Visitor' if message.role == 'user' else name}: {message.content[:_MAX_MESSAGE_CHARACTERS]}"
        for message in backlog.messages
    )
    shown = Message("user", _EXAMPLE[0]), Message("assistant", _EXAMPLE[1])
    messages = Message("system", _TASK), *shown, Message("user", "\n".join(lines))
    return Prompt(messages, thread="summary", max_tokens=90, temperature=0, brief=True, background=True)


class Summariser:
    def __init__(self, cache: MemoryCache) -> None:
        self.characters: dict[str, tuple[str, int]] = {}
        """By id: the name, and how many messages are kept verbatim."""
        self._memory = cache
        self._clock = asyncio.get_running_loop().time
        self._next_at = self._clock() + QUIET_S
        self._stirred = asyncio.Event()
        self._working: asyncio.Task[bool] | None = None

    def stand_back(self, *, replying: bool = False) -> None:
        """Somebody is talking: the summary being written is dropped, and the next waits for quiet."""
        self._next_at = self._clock() + (_LONGEST_REPLY_S if replying else QUIET_S)
        self._stirred.set()
        if self._working:
            self._working.cancel()

    async def run(self, llm: LanguageModel) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                while self._clock() < self._next_at:
                    self._stirred.clear()
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout_at(self._next_at + 0.001):
                            await self._stirred.wait()
                self._working = group.create_task(self._summarise_one(llm))
                await asyncio.wait([self._working])
                if not self._working.cancelled() and not self._working.result() and self._clock() >= self._next_at:
                    self._next_at = self._clock() + _LOOK_AGAIN_S

    async def _summarise_one(self, llm: LanguageModel) -> bool:
        cache = self._memory
        with contextlib.suppress(StoreError, ProviderError):  # the messages stay where they are, for a later try
            for character, (name, verbatim) in list(self.characters.items()):
                if backlog := await cache.call(None, cache.store.backlog, character, verbatim):
                    sentences = wording.sentences(await whole_answer(llm, _prompt(backlog, name)))
                    # The last may have been cut off.
                    if text := " ".join([each for each in sentences if each[-1] in '.!?"'][:3] or sentences)[:400]:
                        summary = Note(f"{SUMMARY}:{new_revision()}", f"Earlier: {text}")
                        if await cache.call(None, cache.store.summarise, backlog, summary):
                            cache.note_index(backlog.pair).add(summary)
                        return True
        return False
