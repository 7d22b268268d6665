"""Word errors in other languages: through the whole listening path, and from Whisper alone on the same clips.

The recordings are people's, from Debian's asterisk-core-sounds-es-wav and -fr-wav, spread evenly over those of 3 to 25
words that have no figure in their text. In German, Debian has only single words, in ktuberling-data, and five of those
make a clip.
Whisper alone is faster-whisper on the same weights, with its usual window of 30 s and greedy decoding.
"""

import asyncio
import tomllib
from pathlib import Path

import jiwer
import numpy as np

from benchmarks.report import arguments, progress, publish
from tests.support.other_languages import clip_of, recordings
from tests.support.probe import Probe
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.audio import RECOGNITION_RATE_HZ, SAMPLE_RATE_HZ
from voice_npc.audio.resampler import resample
from voice_npc.language import languages, wording
from voice_npc.personas.persona import Persona
from voice_npc.providers.local.catalog import whisper_recipe
from voice_npc.providers.local.store import ensure
from voice_npc.settings import load_settings

CLIPS, WORDS_A_CLIP, GERMAN = 40, 5, Path("/usr/share/ktuberling/sounds/de")


def german_lists():
    words = list(tomllib.loads(Path(__file__).with_name("german_words.toml").read_text("utf-8")).items())
    for start in range(0, len(words), WORDS_A_CLIP):
        names, texts = zip(*words[start : start + WORDS_A_CLIP], strict=True)
        yield np.concatenate([clip_of(GERMAN / f"{name}.ogg") for name in names]), " ".join(texts)


def recorded(code):
    if code == "de" and GERMAN.is_dir():
        return list(german_lists())
    usable = [
        (file, text)
        for file, text in recordings(code).items()
        if 3 <= len(text.split()) <= 25 and not any(mark.isdigit() or mark in "[(<" for mark in text)
    ]
    if not usable:
        raise SystemExit(f"There are no recordings for {code}. The top of this file names the packages.")
    return [(clip_of(file), text) for file, text in usable[:: max(1, len(usable) // CLIPS)][:CLIPS]]


async def through_the_path(code, clips, size):
    persona, probe, heard = Persona(name="Ada", description="-", language=code, grounding="free"), Probe(), []
    async with SmartNPC(persona, stt=f"local:{size}", llm=ScriptedModel(), tts=ToneSpeaker(), memory=False) as npc:
        await npc.join(probe)
        for clip in clips:
            probe.events.clear()
            await probe.say(clip)
            await probe.settle()
            heard.append(" ".join(probe.texts("heard")))
    return heard


def alone(code, clips, size):
    from faster_whisper import WhisperModel

    settings = load_settings()
    folder = asyncio.run(ensure(whisper_recipe(size), settings.voice_npc_models_dir))
    model = WhisperModel(str(folder), compute_type="int8", cpu_threads=settings.voice_npc_threads or 0)
    options = {"language": code, "beam_size": 1, "temperature": 0, "without_timestamps": True}
    return [
        " ".join(
            each.text for each in model.transcribe(resample(clip, SAMPLE_RATE_HZ, RECOGNITION_RATE_HZ), **options)[0]
        )
        for clip in clips
    ]


def measure(code, size):
    def folded(texts):
        with languages.speaking(code):
            return [" ".join(wording.words(languages.without_accents(wording.with_digits(each)))) for each in texts]

    clips, texts = zip(*recorded(code), strict=True)
    heard = {"path": run_virtual(through_the_path(code, clips, size)), "alone": alone(code, clips, size)}
    rates = {f"{name}_percent": round(100 * jiwer.wer(folded(texts), folded(each)), 1) for name, each in heard.items()}
    progress(f"{code}: {rates}")
    return rates | {"words": sum(len(each.split()) for each in folded(texts))}


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--size", default="base")
    parser.add_argument("--language", action="append")
    options = parser.parse_args()
    publish({code: measure(code, options.size) for code in options.language or ("es", "fr", "de")}, options.json)
