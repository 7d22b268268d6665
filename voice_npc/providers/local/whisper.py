"""Whisper on CTranslate2, called directly so that its 30 s window can be shortened."""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voice_npc.audio import RECOGNITION_RATE_HZ, Samples, silence
from voice_npc.errors import ProviderError
from voice_npc.language import languages, wording
from voice_npc.language.turn_ends import is_wordless
from voice_npc.providers.context import Context
from voice_npc.providers.local.catalog import whisper_recipe
from voice_npc.providers.local.piecewise import PiecewiseRecognition
from voice_npc.providers.local.scheduler import Priority, scheduler, take_ticket
from voice_npc.providers.local.shared import Lease, thread_count
from voice_npc.providers.local.store import ensure
from voice_npc.providers.protocols import Recognition, TurnReport
from voice_npc.settings import Settings

_FFT_SAMPLES, _HOP_SAMPLES = 400, 160
_MAX_CALLED, _MAX_HINT_TOKENS = 6, 80
# The encoder's cost grows with the window, but given too little padding Whisper repeats itself: one clip in twenty at
# 10 s, rarely at 15 s. So a short window is tried first, and a longer one if the words come out doubled.
_WINDOWS_S = (10, 15, 30)
_MAX_SHORT_CLIP_S = 6
_REPEAT = re.compile(r"\b(\w.*) \1\b|\b(\w+ \w+ \w+) .*\b\2\b")
_TOKENS_PER_S = 8  # twice fast speech; a model that loops stops here
_OTHER_TOKENS_PER_S = 11  # its vocabulary has fewer whole words of other languages
_SOUND_CAPTION = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|[♪♫]")

# Whisper invents words for noise. Neither its score nor its own no-speech guess catches that alone.
_HOPELESS_SCORE = -1.6
_CONFIDENT_SCORE = -0.7  # asked of a sound that the voice detector wholly doubted
_DOUBTFUL_SCORE = -1.0
_DOUBTFUL_NO_SPEECH = 0.5


class _Whisper:
    def __init__(self, folder: Path, threads: int) -> None:
        self._folder, self._threads = folder, threads

    def load(self) -> None:
        import ctranslate2
        from faster_whisper.feature_extractor import FeatureExtractor
        from tokenizers import Tokenizer

        self._view = ctranslate2.StorageView.from_array
        self._model = ctranslate2.models.Whisper(str(self._folder), compute_type="int8", intra_threads=self._threads)
        self._tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        self._mel_filters = FeatureExtractor().mel_filters

    def unload(self) -> None:
        """The memory goes with the last reference."""

    def encode(self, samples: Samples, window_s: int) -> Any:
        frames = sliding_window_view(np.pad(samples, _FFT_SAMPLES // 2 + _HOP_SAMPLES), _FFT_SAMPLES)[::_HOP_SAMPLES]
        power = np.abs(np.fft.rfft(frames * np.hanning(_FFT_SAMPLES + 1)[:-1])).astype(np.float32) ** 2
        # Only the speech is transformed, and without BLAS, whose threads would go on spinning beside the encoder.
        mel = np.zeros((len(self._mel_filters), window_s * RECOGNITION_RATE_HZ // _HOP_SAMPLES), np.float32)
        mel[:, : len(frames)] = np.einsum("mf,tf->mt", self._mel_filters, power)
        decades = np.log10(np.maximum(mel, 1e-10))
        return self._model.encode(self._view((np.maximum(decades, decades.max() - 8)[None] + 4) / 4))

    def knows(self, code: str) -> bool:
        return self._tokenizer.token_to_id(f"<|{code}|>") is not None

    def decode(self, encoded: Any, duration_s: float, code: str, earlier: str, least_score: float) -> str | None:
        """The words, which are empty for a noise, or None if the model ran on without end."""
        limit = 12 + int(duration_s * (_TOKENS_PER_S if code == languages.ENGLISH else _OTHER_TOKENS_PER_S))
        hint = self._tokenizer.encode(earlier, add_special_tokens=False).tokens[-_MAX_HINT_TOKENS:]
        task = "<|startoftranscript|>", f"<|{code}|>", "<|transcribe|>", "<|notimestamps|>"
        prompt = [*(["<|startofprev|>", *hint] if hint else []), *task]
        (result,) = self._model.generate(
            encoded,
            [prompt],
            beam_size=1,
            max_length=2 * (len(prompt) + limit),  # it generates at most half of this
            return_scores=True,
            return_no_speech_prob=True,
        )
        if len(result.sequences_ids[0]) >= limit:
            return None
        score = result.scores[0]
        if score < least_score or (score < _DOUBTFUL_SCORE and result.no_speech_prob > _DOUBTFUL_NO_SPEECH):
            return ""
        text = " ".join(_SOUND_CAPTION.sub("", self._tokenizer.decode(result.sequences_ids[0])).split())
        return "" if is_wordless(text) else text


def _earlier_words(names: Sequence[str]) -> str:
    """After a bare list of names, Whisper takes a name that opens the speech as already written, and leaves it out."""
    if len(names) < 2:
        return "".join(f" {name}." for name in names)
    rest = [f"{', '.join(names[_MAX_CALLED:])}."] if names[_MAX_CALLED:] else []
    calls = (wording.fill(languages.line("recogniser_call"), {"name": name}) for name in names[:_MAX_CALLED])
    return " ".join(("", *rest, *calls, languages.line("recogniser_close"))).rstrip()


class LocalRecogniser:
    def __init__(self, size: str, settings: Settings) -> None:
        self.source = whisper_recipe(size)
        self._settings = settings
        self._lease: Lease[_Whisper] = Lease()

    async def open(self) -> None:
        folder = await ensure(self.source, self._settings.voice_npc_models_dir)
        await self._lease.acquire(folder, lambda: _Whisper(folder, thread_count(self._settings)))
        try:
            await self.transcribe(silence(RECOGNITION_RATE_HZ // 4))  # the first call allocates, and is slow
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        await self._lease.release()

    def listen(self, report: Callable[[TurnReport], None], names: Sequence[str]) -> Recognition:
        return PiecewiseRecognition(functools.partial(self.transcribe, names=names), report)

    async def transcribe(
        self, samples: Samples, names: Sequence[str] = (), *, preview: bool = False, doubt: float = 0.0
    ) -> str:
        """Up to 14 s at 16 kHz. A preview waits for idle time, and gets no second try."""
        priority = Priority.BACKGROUND if preview else Priority.RECOGNITION
        model, ticket, duration_s = self._lease.model, take_ticket(), len(samples) / RECOGNITION_RATE_HZ
        if not model.knows((language := languages.current()).code):
            raise ProviderError(f"Whisper does not know {language.name}. Choose another recogniser with --stt.")
        least_score = _HOPELESS_SCORE + doubt * (_CONFIDENT_SCORE - _HOPELESS_SCORE)
        short = duration_s <= _MAX_SHORT_CLIP_S and "tiny" not in self.source.name  # tiny loops at 10 s
        for window_s in _WINDOWS_S[not short :][: 1 if preview else None]:
            encode = functools.partial(model.encode, samples, window_s)
            encoded = await scheduler.run(priority, encode, ticket)
            decode = functools.partial(
                model.decode, encoded, duration_s, language.code, _earlier_words(names), least_score
            )
            if (text := await scheduler.run(priority, decode, ticket)) is None:
                continue
            if window_s != _WINDOWS_S[0] or not _REPEAT.search(" ".join(re.findall(r"\w+", text.lower()))):
                return text
        return ""


def create(model: str, context: Context) -> list[LocalRecogniser]:
    return [LocalRecogniser(model, context.settings)]
