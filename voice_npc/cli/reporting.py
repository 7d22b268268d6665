"""Shows NPCs' events as a transcript, and writes them to the `--events` file."""

import asyncio
import contextlib
import functools
import json
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import BinaryIO, Protocol

from voice_npc.cli.console import note, show
from voice_npc.errors import InputError, TransportError
from voice_npc.events import (
    Acted,
    Error,
    Event,
    Heard,
    Level,
    Outcome,
    Phase,
    Presence,
    Report,
    Said,
    StoryChange,
    Timing,
)
from voice_npc.story.values import TRUST, VISITOR
from voice_npc.util.tasks import in_thread


class Source(Protocol):
    """An NPC, or a town of them."""

    async def __aenter__(self) -> object: ...

    async def __aexit__(self, *exception: object) -> None: ...

    def events(self) -> AsyncIterator[Event]: ...


def show_spoken(event: Event) -> None:
    match event:
        case Heard() if event.addressed:
            show(f"{event.speaker or 'Visitor'}: {event.text}", "cyan")
        case Heard():
            show(f"  {event.npc} overhears {event.speaker or 'somebody'}: {event.text}", "dim")
        case Presence(connected=True):
            note(f"{event.npc} is in the world.", "green")
        case Said():
            show(f"{event.npc}: {event.text}{' [interrupted]' if event.interrupted else ''}", "bold")
        case Timing():
            stages = f"recognition {event.stt_ms}, model {event.llm_ms}, voice {event.tts_ms}"
            show(f"  round trip {event.response_ms} ms ({stages})", "dim")
        case Level():
            clipping = f"clipping on {event.clipped_samples} samples" if event.clipped_samples else "no clipping"
            show(
                f"  input level: peak {event.peak:.3f}, RMS {event.rms:.3f}; gain {event.gain:.1f}x; {clipping}", "dim"
            )
        case Acted():
            details = (event.action, event.target, event.emotion and f"({event.emotion})")
            show(f"  {event.npc} acts: {' '.join(filter(None, details))}", "yellow")
        case Outcome():
            price = "" if event.price is None else f", {event.quantity} for {event.price:g}"
            show(f"  {event.what}: {event.subject}{price}", "yellow")
        case StoryChange():
            owner = VISITOR * (event.speaker_id is not None and event.name != TRUST)
            note(f"  story: {owner}{event.name} = {json.dumps(event.value, ensure_ascii=False)}")
        case Phase():
            note(f"Phase: {event.phase}")
        case Report():
            note(f"The report is kept in {event.path}")
        case Error() if event.source != "connection":  # that one ends the command, which then prints it
            note(event.message + (" A retry or fallback made up for it." if event.recovered else ""), "red")


def show_written(event: Event) -> None:
    """For typed talk, where the user can already see their own words."""
    raised = isinstance(event, Error) and event.source == "llm" and not event.recovered  # and printed there
    if not raised and not isinstance(event, Heard | Timing):
        show_spoken(event)


@contextlib.asynccontextmanager
async def reported(
    npcs: Sequence[Source], events_file: Path | None, display: Callable[[Event], None] = show_spoken
) -> AsyncIterator[None]:
    """Opens the NPCs. On the way out it waits for their last events, so that the file is whole."""
    async with contextlib.AsyncExitStack() as stack:
        file = stack.enter_context(await in_thread(lambda: _create(events_file))) if events_file else None
        followers: list[asyncio.Task[None]] = []

        @stack.push_async_callback
        async def drain() -> None:
            await asyncio.gather(*followers)

        note("Warming up...")
        for npc in npcs:
            await stack.enter_async_context(npc)
            followers.append(asyncio.create_task(_follow(npc, file, display)))
        yield


def _create(path: Path) -> BinaryIO:
    try:
        return path.open("wb", buffering=0)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


async def _follow(npc: Source, file: BinaryIO | None, display: Callable[[Event], None]) -> None:
    with contextlib.suppress(TransportError):
        async for event in npc.events():
            try:
                if file:
                    await in_thread(functools.partial(file.write, f"{event.to_json()}\n".encode()))
            except OSError as error:
                note(f"Cannot go on writing the events: {error.strerror}.", "red")
                file = None
            await in_thread(functools.partial(display, event))
