"""What reaches a voice and a recogniser beside the words: language, pronunciations and emotion."""

from pathlib import Path

import pytest

from tests.support.other_languages import SOUNDS, clip_of
from tests.support.probe import Probe
from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import EnergyDetector, ToneLanguage
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.audio import RECOGNITION_RATE_HZ, SAMPLE_RATE_HZ
from voice_npc.audio.resampler import resample
from voice_npc.dialogue.emotions import Colouring, colouring_of
from voice_npc.errors import InputError
from voice_npc.language import languages
from voice_npc.memory.lore.files import files_in, read_lore
from voice_npc.personas.persona import Persona
from voice_npc.providers.local.embeddings import Embedder
from voice_npc.providers.local.piper import LocalSpeaker
from voice_npc.providers.local.whisper import LocalRecogniser
from voice_npc.providers.voices import VoiceChoice, fitting_voice
from voice_npc.settings import load_settings


class Recording(ToneSpeaker):
    def __init__(self):
        super().__init__()
        self.voices = []

    def speak(self, text, voice):
        self.voices.append(voice)
        return super().speak(text, voice)


class Expecting(ToneLanguage):
    def listen(self, report, names):
        self.names = names
        return super().listen(report, names)


class Measuring(Probe):
    loudest = 0

    def write(self, outbound):
        super().write(outbound)
        if outbound.audio is not None:
            self.loudest = max(self.loudest, float(abs(outbound.audio).max()))


def converse(monkeypatch, persona, llm, turns):
    monkeypatch.setattr("voice_npc.runtime.pipeline.SileroDetector", EnergyDetector)
    stt, tts, peaks = Expecting(), Recording(), []

    async def talk():
        probe = Measuring()
        async with SmartNPC(persona, stt=stt, llm=llm, tts=tts, memory=False) as npc:
            await npc.join(probe)
            for _ in range(turns):
                probe.loudest = 0
                await probe.say(stt.speech("my dog died."))
                await probe.settle()
                peaks.append(probe.loudest)

    run_virtual(talk())
    return stt, tts, peaks


def test_an_emotion_colours_the_reply_after_the_one_that_it_came_with(monkeypatch):
    persona = Persona(name="Oda", description="-", pitch=1, emotions=["sad", "happy"], grounding="free")
    llm = ScriptedModel(lambda prompt: "sad" if prompt.choices else "Alas.")
    _, tts, peaks = converse(monkeypatch, persona, llm, 2)
    first, second = tts.voices
    assert first == persona.voice_choice and second.pace < first.pace and second.pitch < first.pitch
    assert peaks[1] == pytest.approx(peaks[0] * 10 ** (-4 / 20), rel=0.02)


@pytest.mark.parametrize(
    ("code", "emotion", "known"), [("en", "FURIOUS", "angry"), ("en", "terrified", "afraid"), ("es", "triste", "sad")]
)
async def test_an_emotion_of_any_name_is_taken_for_the_nearest(code, emotion, known):
    likeness = (embedder := Embedder(load_settings())).likeness
    with languages.speaking(code):
        assert await colouring_of(emotion, likeness) == await colouring_of(known, likeness) != Colouring()
        assert await colouring_of("spreadsheet", likeness) == Colouring()
        assert await colouring_of(emotion, likeness, odds=0.5) == Colouring()
    await embedder.close()


def test_the_lores_pronunciations_reach_the_voice_and_the_recogniser(monkeypatch):
    lore = "PRONOUNCE: Siobhan = shiv awn; Caer Wyn = kire win\nPronounce: with care, please.\n\nSiobhan bakes."
    persona = Persona(name="Oda", description="-", lore_text=lore, pronunciations={"wyn": "ween"}, grounding="free")
    stt, tts, _ = converse(monkeypatch, persona, llm := ScriptedModel(), 1)
    assert dict(tts.voices[0].pronunciations) == {"siobhan": "shiv awn", "caer": "kire", "wyn": "ween"}
    assert sorted(stt.names) == ["Caer", "Oda", "Siobhan", "Wyn"]
    assert "shiv" not in (prompt := llm.prompts[0].messages[0].content) and "with care" in prompt


def test_a_file_of_pronunciations_is_read_however_it_is_saved_and_a_bad_one_is_named():
    (file := Path("names.md")).write_bytes("Pronounce: Aoife = ee-fa\r\n\r\n".encode("utf-8-sig"))
    assert (lore := read_lore(files_in([file]))).pronunciations == {"Aoife": "ee-fa"} and not lore.omissions
    file.write_text("Pronounce: Caer Wyn = kirewin", "utf-8")
    with pytest.raises(InputError, match=r"names\.md: Pronounce: 'Caer Wyn = kirewin' needs one spelling for each"):
        read_lore(files_in([file]))


@pytest.mark.parametrize(
    ("code", "voice", "expected"),
    [
        ("es", None, ["es_ES-sharvard-medium#1", "aura-2-celeste-es", "marin"]),
        ("es", "giant", ["es_ES-sharvard-medium#0", "aura-2-nestor-es", "cedar"]),
        ("de", "cedar", ["de_DE-thorsten-medium", "aura-2-julius-de", "cedar"]),
    ],
)
def test_each_provider_has_a_voice_for_the_language(code, voice, expected):
    chosen = Persona(name="Ute", description="-", language=code, voice=voice).voice_choice
    with languages.speaking(code):
        assert [fitting_voice(chosen.name, family) for family in ("piper", "aura", "openai")] == expected


async def test_an_english_voice_is_given_the_phonemes_of_the_language():
    await (speaker := LocalSpeaker("en_US-ljspeech-medium", load_settings())).open()
    shapes = {}
    for code in ("en", "de"):
        with languages.speaking(code):
            (clip,) = [each async for each in speaker.speak("Wow", VoiceChoice())]
        shapes[code] = [shape for _, shape in clip.timings.visemes]
    await speaker.close()
    assert "FF" in shapes["de"] and "FF" not in shapes["en"]  # a German w is a v


@pytest.mark.parametrize(
    ("code", "name", "word"), [("es", "queue-thankyou", "gracias"), ("fr", "queue-thankyou", "merci")]
)
async def test_whisper_listens_for_the_language(code, name, word):
    if not (file := SOUNDS / code / f"{name}.wav").exists():
        pytest.skip(f"needs the package asterisk-core-sounds-{code}-wav")
    await (recogniser := LocalRecogniser("tiny", load_settings())).open()
    with languages.speaking(code):
        heard = await recogniser.transcribe(resample(clip_of(file), SAMPLE_RATE_HZ, RECOGNITION_RATE_HZ))
    await recogniser.close()
    assert word in heard.lower()
