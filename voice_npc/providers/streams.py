"""Stages for a language model's stream of text."""

import asyncio
import contextlib
import math
from collections.abc import AsyncGenerator

import regex

from voice_npc.errors import ProviderError
from voice_npc.util.tasks import stop

DEADLINES_A_REPLY = 3
_MAX_GATHERED_CHARACTERS = 40_000
_LAST_WORD = regex.compile(r"(?r)[\w'’-]{0,40}\Z")


class OutOfTokens(Exception):
    """Raised at the end of a stream that the limit on tokens has cut off."""


async def within_deadline(pieces: AsyncGenerator[str, None], deadline_s: float, name: str) -> AsyncGenerator[str, None]:
    """Only time spent waiting for the model counts. Blank text is no sign of life."""
    clock, silent_s, total_s = asyncio.get_running_loop().time, 0.0, 0.0
    async with contextlib.aclosing(pieces):
        while True:
            began, left_s = clock(), DEADLINES_A_REPLY * deadline_s - total_s
            try:
                async with asyncio.timeout(min(deadline_s - silent_s, left_s)) as deadline:
                    await asyncio.sleep(0)  # a provider that never waits must not hold the event loop
                    piece = await anext(pieces)
            except StopAsyncIteration:
                return
            except TimeoutError:
                if not deadline.expired():
                    raise
                is_silent = deadline_s - silent_s <= left_s
                fault = (
                    f"sent nothing for {deadline_s:g}" if is_silent else f"was still writing after {total_s + left_s:g}"
                )
                raise ProviderError(f"{name} {fault} s. If it is only slow, raise VOICE_NPC_DEADLINE_S.") from None
            total_s += clock() - began
            silent_s = 0 if piece.strip() else silent_s + clock() - began
            if piece:
                yield piece


async def whole_words(pieces: AsyncGenerator[str, None]) -> AsyncGenerator[str, None]:
    """A word is passed on once it is known to be complete, so the one that `OutOfTokens` cuts off never is."""
    held = ""
    async with contextlib.aclosing(pieces):
        async for piece in pieces:
            word = _LAST_WORD.search(text := held + piece)
            assert word is not None
            if done := text[: word.start()]:
                yield done
            held = word[0]
    if held:
        yield held


async def gathered(pieces: AsyncGenerator[str, None], pause_s: float, wait_s: float) -> AsyncGenerator[str, None]:
    """Joins the opening pieces into one, up to the first pause of `pause_s` and for `wait_s` at most."""
    queue: asyncio.Queue[str | Exception | None] = asyncio.Queue(1)

    async def read() -> None:
        try:
            async with contextlib.aclosing(pieces):
                async for piece in pieces:
                    await queue.put(piece)
        except Exception as error:
            await queue.put(error)
        else:
            await queue.put(None)

    reading, clock = asyncio.create_task(read()), asyncio.get_running_loop().time
    try:
        opening, item = "", await queue.get()
        until = clock() + wait_s
        with contextlib.suppress(TimeoutError):
            while isinstance(item, str) and len(opening) < _MAX_GATHERED_CHARACTERS:
                opening, item = opening + item, ""
                async with asyncio.timeout(None if math.isinf(pause_s) else min(pause_s, until - clock())):
                    item = await queue.get()
        if isinstance(item, ProviderError) and math.isinf(pause_s):
            raise item
        yield opening
        while isinstance(item, str):
            yield item
            item = await queue.get()
        if item:
            raise item
    finally:
        await stop(reading)
