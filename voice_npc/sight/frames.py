"""Where frames come from, and how much two of them differ."""

import asyncio
import io
import itertools
from collections.abc import Awaitable, Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from voice_npc.errors import InputError, TransportError

Frame = Image.Image
Frames = Callable[[], Awaitable[Frame]]

SKIP_BELOW = 19.0
MAX_SIDE = 512
_COMPARED = 128, 128


class ScreenRegion:
    """In pixels, from the top left of the main screen."""

    def __init__(self, left: int, top: int, width: int, height: int) -> None:
        if min(width, height) < 1:
            raise InputError("A screen region needs a width and a height above 0.")
        self._region = {"left": left, "top": top, "width": width, "height": height}

    async def __call__(self) -> Frame:
        return await asyncio.to_thread(self._grab)

    def _grab(self) -> Frame:
        import mss

        try:
            with mss.MSS() as screen:  # it belongs to the thread that made it
                shot = screen.grab(self._region)
        except mss.ScreenShotError as error:
            raise TransportError(f"Cannot capture {self._region} of the screen: {error}") from None
        return Image.frombytes("RGB", shot.size, shot.rgb)


class ImageFiles:
    """In turn, and then from the start. Each is read when it is due, so a game may keep overwriting one."""

    def __init__(self, first: str | Path, *more: str | Path) -> None:
        self._paths = itertools.cycle((first, *more))

    async def __call__(self) -> Frame:
        return await asyncio.to_thread(read_frame, next(self._paths))


def read_frame(source: str | Path | io.BytesIO, max_side: int = 16_384) -> Frame:
    try:
        with Image.open(source) as image:
            if max(image.size) > max_side:
                raise ValueError(f"it is more than {max_side:,} pixels across")
            return ImageOps.exif_transpose(image).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the picture {source}: {error}.") from None


def difference(first: Frame, second: Frame) -> float:
    """The mean absolute difference of their pixels, from 0 to 255."""
    one, other = (
        np.asarray(each.convert("RGB").resize(_COMPARED, Image.Resampling.BOX), np.int16) for each in (first, second)
    )
    return float(np.abs(one - other).mean())


def as_jpeg(frame: Frame) -> bytes:
    """Small enough for NIM, which takes 180 KB of base64."""
    (small := frame.convert("RGB")).thumbnail((MAX_SIDE, MAX_SIDE))
    small.save(data := io.BytesIO(), "JPEG", quality=70)
    return data.getvalue()


async def calibrate(frames: Frames, seconds: float = 5.0, every_s: float = 0.25) -> float:
    """A threshold just above what changes while nothing happens. Run it while the game idles."""
    before, changes = await frames(), []
    for _ in range(max(1, round(seconds / every_s))):
        await asyncio.sleep(every_s)
        changes.append(await asyncio.to_thread(difference, before, before := await frames()))
    return round(1.25 * float(np.percentile(changes, 95)) + 0.5, 1)
