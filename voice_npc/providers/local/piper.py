"""Speech synthesis with Piper."""

import dataclasses
import itertools
import json
import os
import tempfile
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from voice_npc.audio import Samples, peak, silence
from voice_npc.audio.formants import with_formants_shifted
from voice_npc.errors import InputError
from voice_npc.language import languages
from voice_npc.language.spoken_forms import spoken_forms
from voice_npc.language.visemes import Timings, aligned
from voice_npc.providers.context import Context
from voice_npc.providers.local.catalog import SECOND_VOICE, voice_recipe
from voice_npc.providers.local.children import start_child
from voice_npc.providers.local.onnx import open_session
from voice_npc.providers.local.scheduler import Priority, scheduler
from voice_npc.providers.local.shared import Lease, thread_count
from voice_npc.providers.local.store import ensure
from voice_npc.providers.protocols import Clip
from voice_npc.providers.voices import VoiceChoice, fitting_voice, language_of, like_voice
from voice_npc.settings import Settings

_PEAK = 0.8  # resampling overshoots a little
_AUDIBLE = 0.01
_LEAD_IN_S = 0.015
_PAUSE_AFTER_SENTENCE_S = 0.15


def _with_fixed_noise(model: Path, folder: Path) -> Path:
    """It takes the published voice's place in the cache. A read-only cache gets a copy in `folder` each time."""
    if (mark := model.with_suffix(".prepared")).exists():
        return model
    fixed = model if os.access(model.parent, os.W_OK) else folder / model.name
    with start_child("fixed_noise", str(model), str(fixed)) as child:
        reason, _ = child.communicate()
    if child.returncode:
        raise RuntimeError(reason.strip() or "the process that prepares it died")
    if fixed == model:
        mark.write_text("The voice beside this file has fixed noise, and reports its timings.\n", encoding="utf-8")
    return fixed


class _Voice:
    def __init__(self, model: Path, threads: int) -> None:
        self._model, self._threads = model, threads

    def load(self) -> None:
        with tempfile.TemporaryDirectory(prefix="voice-npc-") as folder:
            session = open_session(_with_fixed_noise(self._model, Path(folder)), self._threads)
        from piper import PiperConfig, PiperVoice

        config = PiperConfig.from_dict(json.loads(self._model.with_suffix(".onnx.json").read_bytes()))
        self._piper = PiperVoice(session, config)
        self.rate_hz = config.sample_rate

    def unload(self) -> None:
        """The memory goes with the last reference."""

    def speaker_id(self, speaker: str) -> int | None:
        config = self._piper.config
        known = {str(number): number for number in range(config.num_speakers)}
        known |= {name.lower(): number for name, number in config.speaker_id_map.items()}
        if speaker and speaker.lower() not in known:
            some = ", ".join(list(config.speaker_id_map or known)[:10])
            raise InputError(f"The voice {self._model.stem} has no speaker {speaker!r}. It has, among others: {some}.")
        return known[speaker.lower()] if speaker else None

    def synthesise(
        self, words: Sequence[tuple[str, str]], speaker: str = "", slowness: float = 1, phonemes: str = ""
    ) -> tuple[Samples, Timings | None]:
        """Each of the `words` is as written, and as said. `phonemes` names a language other than the voice's own."""
        from piper import SynthesisConfig

        piper = self._piper
        if phonemes:
            piper = dataclasses.replace(piper, config=dataclasses.replace(piper.config, espeak_voice=phonemes))
        text = " ".join(said for _, said in words)
        config = SynthesisConfig(self.speaker_id(speaker), self._piper.config.length_scale * slowness)
        # Piper would read [[...]] as raw phonemes.
        chunks = list(piper.synthesize(text.replace("[[", "["), config, include_alignments=True))
        speech = np.concatenate([silence(0), *(chunk.audio_float_array for chunk in chunks)]).astype(np.float32)
        if peak(speech) <= _AUDIBLE:
            return silence(0), None
        # Silence before the first word would be pure delay.
        start = max(0, int(np.argmax(np.abs(speech) > _AUDIBLE)) - int(_LEAD_IN_S * self.rate_hz))
        pause_s = _PAUSE_AFTER_SENTENCE_S if text.rstrip("\"'”’)").endswith((".", "!", "?")) else 0
        samples = np.concatenate([speech[start:] * np.float32(_PEAK), silence(int(pause_s * self.rate_hz))])
        if not all(each.phoneme_alignments for each in chunks):
            return samples, None
        alone = [
            (written, "".join(itertools.chain(*piper.phonemize(said.replace("[[", "["))))) for written, said in words
        ]
        return samples, self._timings(alone, chunks, start)

    def _timings(self, alone: Sequence[tuple[str, str]], chunks: list[Any], start: int) -> Timings:
        """`alone` has each written word with its phonemes."""
        sounds = [each for chunk in chunks for each in chunk.phoneme_alignments]
        *times, end_s = np.cumsum([0, *(each.num_samples for each in sounds)]) / self.rate_hz
        phonemes = [(float(at), each.phoneme) for at, each in zip(times, sounds, strict=True)]
        return aligned(phonemes, alone, float(end_s)).moved(by_s=-start / self.rate_hz)


class LocalSpeaker:
    """A voice named here, as in `local:en_GB-cori-high`, overrides the personas' own."""

    keeps_deadlines = True  # a slow machine is no fault

    def __init__(self, voice: str, settings: Settings) -> None:
        self.source = voice_recipe((voice or like_voice(None, "piper") or SECOND_VOICE).partition("#")[0])
        self._voice = voice
        self._settings = settings
        self._leases: dict[str, Lease[_Voice]] = {}
        self._users = 0

    async def open(self) -> None:
        self._users += 1

    async def close(self) -> None:
        self._users -= 1
        while self._leases and not self._users:
            await self._leases.popitem()[1].release()

    async def prepare(self, voice: VoiceChoice) -> None:
        name, _, speaker = (self._voice or fitting_voice(voice.name, "piper")).partition("#")
        (await self._load(name)).speaker_id(speaker)

    async def speak(self, text: str, voice: VoiceChoice) -> AsyncGenerator[Clip, None]:
        name, _, speaker = (self._voice or fitting_voice(voice.name, "piper")).partition("#")
        model = await self._load(name)
        # Played faster, a voice is higher; so it is spoken slower by as much. Round rates keep the resampler small.
        rate_hz = round(model.rate_hz * 2 ** (voice.pitch / 12) / 200) * 200 if voice.pitch else model.rate_hz
        slowness = rate_hz / model.rate_hz / voice.pace
        words, language = spoken_forms(text, dict(voice.pronunciations)), languages.current()
        # English is the default, so a persona that only names a voice of another language keeps that voice's sounds.
        phonemes = "" if language.is_english or language_of(name) == language.code else language.voices["phonemes"]

        def synthesise() -> Clip:
            samples, timings = model.synthesise(words, speaker, slowness, phonemes)
            samples = with_formants_shifted(samples, model.rate_hz, voice.formant)
            return Clip(samples, rate_hz, timings and timings.moved(model.rate_hz / rate_hz))

        yield await scheduler.run(Priority.SPEECH, synthesise)

    async def _load(self, name: str) -> _Voice:
        recipe = voice_recipe(name)
        if recipe.name not in self._leases:
            path = await ensure(recipe, self._settings.voice_npc_models_dir) / f"{recipe.name}.onnx"
            lease: Lease[_Voice] = Lease()
            await lease.acquire(path.parent, lambda: _Voice(path, thread_count(self._settings)))
            if self._leases.setdefault(recipe.name, lease) is lease:
                await scheduler.run(Priority.SPEECH, lambda: lease.model.synthesise(spoken_forms("Ready.")))
            else:  # another NPC asked for it meanwhile
                await lease.release()
        return self._leases[recipe.name].model


def create(model: str, context: Context) -> list[LocalSpeaker]:
    return [LocalSpeaker(model, context.settings)]
