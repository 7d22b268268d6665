"""The embedded vision model, in steps of one layer or a few tokens, so that speech can always come first."""

import asyncio
import functools
import io
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.context import Context
from voice_npc.providers.local.catalog import VISION
from voice_npc.providers.local.onnx import open_session
from voice_npc.providers.local.scheduler import Priority, scheduler, take_ticket
from voice_npc.providers.local.shared import Lease, thread_count
from voice_npc.providers.local.store import ensure
from voice_npc.providers.protocols import Prompt
from voice_npc.settings import Settings

T = TypeVar("T")
Floats = NDArray[np.float32]

CONTEXT_TOKENS = 1024
_SIDE, _PATCH = 512, 16
_CACHE_SHAPE = 1, 3, 0, 64
_BATCH_TOKENS = 24
_PAUSE_S = 0.05
_END = "<end_of_utterance>"
_BEFORE_PICTURE, _AFTER_PICTURE = "<|im_start|>User:<fake_token_around_image><global-img>", "<fake_token_around_image>"


@dataclass(frozen=True)
class _Read:
    """The model's state after some tokens."""

    cache: Sequence[Floats]
    logits: Floats


class _SmolVLM:
    def __init__(self, folder: Path, threads: int) -> None:
        self._folder, self._threads = folder, threads

    def load(self) -> None:
        from tokenizers import Tokenizer

        self.layers = [open_session(file, self._threads) for file in sorted(self._folder.glob("encoder*.onnx"))]
        self._decoder = open_session(self._folder / "decoder.onnx", self._threads)
        self._inputs = [each.name for each in self._decoder.get_inputs()]
        self.words = np.load(self._folder / "words.npy", mmap_mode="r")
        self.tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        self.capitalised = sorted(
            token for text, token in self.tokenizer.get_vocab().items() if re.match("Ġ[A-Z]", text)
        )

    def unload(self) -> None:
        """The memory goes with the last reference."""

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids)

    def read(self, before: _Read | None, rows: NDArray[Any]) -> _Read:
        cache = before.cache if before else [np.zeros(_CACHE_SHAPE, np.float32)] * len(self._inputs[3:])
        if (total := cache[0].shape[2] + len(rows)) > CONTEXT_TOKENS:
            raise ProviderError(
                f"The order and its notes are too long for the local vision model's {CONTEXT_TOKENS} tokens."
            )
        given = rows[None].astype(np.float32), np.array([total - 1], np.int32), np.array(total, np.int32), *cache
        logits, *cache = self._decoder.run(None, dict(zip(self._inputs, given, strict=True)))
        return _Read(cache, logits.ravel())


def _patches(jpeg: bytes) -> Floats:
    picture = Image.open(io.BytesIO(jpeg)).convert("RGB").resize((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    pixels, across = np.asarray(picture, np.float32) / np.float32(127.5) - 1, _SIDE // _PATCH
    return pixels.reshape(across, _PATCH, across, _PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(1, across**2, -1)


class LocalVision:
    """The same prompt always gets the same answer. A second question about a picture does not read it again."""

    keeps_deadlines, reasoning_gap_s = True, 0  # it waits for as long as anybody is talking

    def __init__(self, settings: Settings) -> None:
        self.source, self._settings = VISION, settings
        self._lease: Lease[_SmolVLM] = Lease()
        self._last_seen: tuple[bytes, _Read] | None = None

    async def open(self) -> None:
        folder = await ensure(self.source, self._settings.voice_npc_models_dir)
        await self._lease.acquire(folder, lambda: _SmolVLM(folder, thread_count(self._settings)))

    async def close(self) -> None:
        await self._lease.release()

    async def prepare(self, prompt: Prompt) -> None:
        """The picture comes first in a prompt, so nothing can be read ahead."""

    async def stream(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        model, ticket, chance = self._lease.model, take_ticket(), np.random.default_rng(0)

        async def step(work: Callable[..., T], *arguments: Any) -> T:
            while True:
                if prompt.is_live():
                    return await scheduler.run(Priority.SIGHT, functools.partial(work, *arguments), ticket)
                await asyncio.sleep(_PAUSE_S)

        async def read(state: _Read | None, rows: NDArray[Any]) -> _Read:
            for start in range(0, len(rows), _BATCH_TOKENS):
                state = await step(model.read, state, rows[start : start + _BATCH_TOKENS])
            assert state is not None
            return state

        def drawn(logits: Floats) -> int:
            return int(np.argmax(logits + (prompt.temperature or 0) * chance.gumbel(size=len(logits))))

        jpeg = prompt.messages[0].jpeg
        if not self._last_seen or self._last_seen[0] != jpeg:
            hidden = await step(_patches, jpeg)
            for layer in model.layers:
                (hidden,) = await step(layer.run, None, {"given": hidden})
            self._last_seen = jpeg, await read(None, np.vstack([model.words[model.tokens(_BEFORE_PICTURE)], hidden[0]]))
        # Nobody's words may be read as the template's own control tokens.
        turns = (f"{each.role.title()}: {each.content.replace('<', '< ')}{_END}\n" for each in prompt.messages)
        text = f"{_AFTER_PICTURE}{''.join(turns).removeprefix('User: ')}Assistant:"
        state = await read(self._last_seen[1], model.words[model.tokens(text)])

        if prompt.choices:  # told apart by their first tokens
            firsts = [[model.tokens(f" {form}")[0] for form in (each, each.capitalize())] for each in prompt.choices]
            yield prompt.choices[drawn(np.logaddexp.reduce(state.logits[firsts], axis=1))]
            return
        # Left to begin as it likes, it often answers a picture of plain shapes with a number.
        token = model.capitalised[drawn(state.logits[model.capitalised])]
        for _ in range(prompt.max_tokens):
            if (piece := model.tokenizer.decode([token], skip_special_tokens=False)) == _END:
                return
            yield piece
            if prompt.brief and piece.endswith("."):
                return
            state = await read(state, model.words[[token]])
            token = drawn(state.logits)


def create(model: str, context: Context) -> list[LocalVision]:
    if model:
        raise InputError(f"Unknown local vision model {model!r}. There is one, called local.")
    return [LocalVision(context.settings)]
