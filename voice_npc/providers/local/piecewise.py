"""Makes a recogniser that reports turns out of one that only transcribes clips.

A turn is a list of pieces. At the first frame of every silence the last piece is transcribed from its start, on the bet
that the turn is over. A piece that has grown long is closed at a pause, so the wait after the last word does not depend
on how long the turn was. While somebody speaks, idle time goes to previews, which feed the live transcript and let the
language model read the start of the turn early.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from voice_npc.audio import Samples, rms, silence
from voice_npc.audio.agc import level
from voice_npc.errors import ProviderError
from voice_npc.providers.protocols import (
    FRAME_S,
    PRE_ROLL_FRAMES,
    Frame,
    MaybeEnded,
    Partial,
    Resumed,
    Started,
    TurnEnded,
    TurnReport,
)
from voice_npc.util.tasks import task_group

_KEPT_SILENCE_FRAMES = round(0.4 / FRAME_S)
_MIN_VOICED_FRAMES = 3
# The detector's best guess at a lone word mostly falls between these, and at a sneeze or an animal's cry below them.
_UNSURE_PROBABILITY, _SURE_PROBABILITY = 0.8, 0.9
_CLOSING_PAUSE_FRAMES = round(0.2 / FRAME_S)
_LONG_PIECE_FRAMES = round(5 / FRAME_S)
_MAX_PIECE_FRAMES = round(12 / FRAME_S)
_MAX_UNTRANSCRIBED_PIECES = 20
_PREVIEW_EVERY_FRAMES = round(1.1 / FRAME_S)


class Transcribe(Protocol):
    async def __call__(self, samples: Samples, *, preview: bool, doubt: float) -> str:
        """`doubt` runs from 0, if the detector was sure of speech, to 1 for what may well be a cough or a sneeze."""


@dataclass
class _Piece:
    frames: list[Frame] = field(default_factory=list)
    text: str = ""
    stale: bool = False
    """It has speech that `text` does not cover."""

    def audio(self) -> Samples:
        speech = np.concatenate([silence(0), *(frame.raw for frame in self.frames if frame.voiced)])
        return level(np.concatenate([frame.raw for frame in self.frames]), speech)


class PiecewiseRecognition:
    def __init__(self, transcribe: Transcribe, report: Callable[[TurnReport], None]) -> None:
        self._transcribe = transcribe
        self._report = report
        self._pre_roll: deque[Frame] = deque(maxlen=PRE_ROLL_FRAMES)
        self._pieces: list[_Piece] = []
        self._in_speech = False
        self._quiet_frames = self._voiced_frames = 0
        self._work = asyncio.Event()
        self._job: tuple[_Piece, asyncio.Task[None]] | None = None
        self._preview: asyncio.Task[None] | None = None
        self._frames_since_preview = 0

    def feed(self, frame: Frame) -> None:
        was_in_speech, self._in_speech = self._in_speech, frame.in_speech
        if frame.in_speech and not was_in_speech:
            self._begin_speech()
        self._quiet_frames = 0 if frame.voiced else self._quiet_frames + 1
        if frame.in_speech and self._quiet_frames == 1:  # sooner than the detector is sure that the speech has stopped
            self._work.set()
        if self._pieces and self._quiet_frames <= _KEPT_SILENCE_FRAMES:
            self._extend(frame)
        else:
            self._pre_roll.append(frame)
        if self._quiet_frames and self._preview:
            self._preview.cancel()
        if was_in_speech and not frame.in_speech:
            self._work.set()
            self._report_if_current()

    def end_turn(self) -> None:
        done: list[_Piece] = []
        while self._pieces and not self._pieces[0].stale and (len(self._pieces) > 1 or not self._in_speech):
            done.append(self._pieces.pop(0))
        self._report(TurnEnded(_text_of(done)))
        if self._pieces:
            self._report(Started())

    async def run(self) -> None:
        async with task_group() as group:
            while True:
                await self._work.wait()
                self._work.clear()
                while waiting := [piece for piece in self._finished_pieces() if piece.stale]:
                    if len(waiting) > _MAX_UNTRANSCRIBED_PIECES:
                        raise ProviderError("Speech recognition cannot keep up. Try --stt local:tiny.")
                    self._job = waiting[0], group.create_task(self._update(waiting[0]))
                    await asyncio.wait([self._job[1]])
                due = self._is_voiced and self._frames_since_preview >= _PREVIEW_EVERY_FRAMES
                if due and (self._preview is None or self._preview.done()):
                    self._frames_since_preview = 0
                    self._preview = group.create_task(self._show_preview(self._pieces[-1]))

    @property
    def _is_voiced(self) -> bool:
        return self._in_speech and not self._quiet_frames

    def _finished_pieces(self) -> list[_Piece]:
        return self._pieces[:-1] if self._is_voiced else self._pieces

    def _begin_speech(self) -> None:
        self._report(Resumed() if self._pieces else Started())
        self._voiced_frames = 0
        if not self._pieces or (
            len(self._pieces[-1].frames) >= _LONG_PIECE_FRAMES and self._quiet_frames >= _CLOSING_PAUSE_FRAMES
        ):
            self._pieces.append(_Piece())
            self._frames_since_preview = 0
            self._work.set()
        self._pieces[-1].frames += self._pre_roll
        self._pre_roll.clear()

    def _extend(self, frame: Frame) -> None:
        piece = self._pieces[-1]
        piece.frames.append(frame)
        self._voiced_frames += frame.voiced
        self._frames_since_preview += frame.voiced
        if self._frames_since_preview >= _PREVIEW_EVERY_FRAMES:
            self._work.set()
        if frame.voiced and self._voiced_frames >= _MIN_VOICED_FRAMES:
            piece.stale = True
            if self._job and self._job[0] is piece:
                self._job[1].cancel()
        if frame.voiced and len(piece.frames) >= _MAX_PIECE_FRAMES:
            self._cut_at_quietest(piece)

    def _cut_at_quietest(self, piece: _Piece) -> None:
        """For a speaker who never pauses: the quietest 100 ms of the last third is most likely between words."""
        start = 2 * len(piece.frames) // 3
        loudness = np.convolve([rms(frame.raw) for frame in piece.frames[start:]], np.ones(3), "valid")
        cut = start + 1 + int(loudness.argmin())
        self._pieces.append(_Piece(piece.frames[cut:], stale=True))
        piece.frames, piece.stale = piece.frames[:cut], True
        self._work.set()

    async def _read(self, piece: _Piece, *, preview: bool) -> str:
        if piece.frames[-1].overheard:
            return ""
        best = max(frame.speech_probability for frame in piece.frames)
        doubt = float(np.interp(best, (_UNSURE_PROBABILITY, _SURE_PROBABILITY), (1, 0)))
        return await self._transcribe(piece.audio(), preview=preview, doubt=doubt)

    async def _update(self, piece: _Piece) -> None:
        # Words once recognised are not lost to a noise that makes the longer clip look like no speech at all.
        piece.text = await self._read(piece, preview=False) or piece.text
        piece.stale, self._frames_since_preview = False, 0
        # Words that come before the detector has given the speech an end would be dated by the end before.
        if not self._report_if_current() and self._is_voiced == self._in_speech:
            self._report(Partial(_text_of(self._pieces)))

    async def _show_preview(self, piece: _Piece) -> None:
        words = (await self._read(piece, preview=True)).split()[:-1]  # the last is half spoken
        if piece is self._pieces[-1] and len(words) > len(piece.text.split()):
            self._report(Partial(" ".join([_text_of(self._pieces[:-1]), *words]).strip()))

    def _report_if_current(self) -> bool:
        current = not self._in_speech and not any(piece.stale for piece in self._pieces)
        if current:
            self._report(MaybeEnded(_text_of(self._pieces)))
        return current


def _text_of(pieces: list[_Piece]) -> str:
    return " ".join(piece.text for piece in pieces if piece.text)
