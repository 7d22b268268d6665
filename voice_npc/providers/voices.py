"""A persona names one voice, from any provider. Each other provider answers with its nearest."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from voice_npc.errors import InputError
from voice_npc.language import languages

Family = Literal["piper", "aura", "openai"]


@dataclass(frozen=True)
class VoiceChoice:
    name: str | None = None
    """None is the provider's default. After `#`, a Piper voice takes a speaker's name or number."""
    pace: float = 1
    pitch: float = 0
    """In semitones."""
    pronunciations: tuple[tuple[str, str], ...] = ()
    """Words in lower case, each with a spelling that sounds right."""
    formant: float = 0
    """In semitones, beyond the shift that comes with `pitch`."""


_LISTED = "`voice-npc voices` lists them, and the presets."
_OPENAI = ("alloy", "ash", "ballad", "coral", "echo", "sage", "shimmer", "verse", "marin", "cedar")
_NAMES: dict[Family, re.Pattern[str]] = {
    "piper": re.compile(r"(?i)[a-z]{2,3}_[a-z]{2}-(\w+)-(?:x_low|low|medium|high)(?:#[\w.-]+)?"),
    "aura": re.compile(r"(?i)aura-(?:\d+-)?([a-z]+)-[a-z]{2}"),
    "openai": re.compile(f"(?i)({'|'.join(_OPENAI)})"),
}
_MASCULINE = re.compile(
    r"alan|davefx|gilles|thorsten|nestor|hector|julius|bryce|danny|joe|john|kusal|norman|ryan|\w+_male"
    r"|angus|apollo|arcas|aries|atlas|draco|helios|hermes|hyperion|jupiter|mars|neptune|odysseus|orion|orpheus|perseus"
    r"|pluto|saturn|zeus|ash|ballad|cedar|echo|verse"
)
_OPENAI_STAND_INS = "marin", "cedar"  # feminine, then masculine
_FEMININE_PIPER, _MASCULINE_PIPER = "en_US-ljspeech-medium", "en_US-john-medium"
PRESETS = {
    "warm": VoiceChoice(_FEMININE_PIPER, 0.97, -2, formant=1),
    "bright": VoiceChoice(_FEMININE_PIPER, 1.06, 2, formant=-1),
    "stately": VoiceChoice(_FEMININE_PIPER, 0.9, -4, formant=2),
    "brisk": VoiceChoice(_FEMININE_PIPER, 1.12, 0, formant=1.2),
    "sprite": VoiceChoice(_FEMININE_PIPER, 1, 4, formant=-1.5),
    "steady": VoiceChoice(_MASCULINE_PIPER, 0.97, -1.5, formant=1),
    "giant": VoiceChoice(_MASCULINE_PIPER, 0.88, -4, formant=1.5),
    "elder": VoiceChoice(_MASCULINE_PIPER, 0.85, 1, formant=-2),
    "youth": VoiceChoice(_MASCULINE_PIPER, 0.97, 3, formant=-2.5),
    "imp": VoiceChoice(_MASCULINE_PIPER, 1.08, 6, formant=-3),
}


def speaker_of(voice: str) -> tuple[Family, str]:
    for family, pattern in _NAMES.items():
        if match := pattern.fullmatch(voice):
            return family, match[1].lower()
    examples = f"{_FEMININE_PIPER}, aura-2-thalia-en, marin"
    raise InputError(
        f"Unknown voice {voice!r}. Name a Piper, Deepgram Aura or OpenAI voice, such as {examples}. {_LISTED}"
    )


def own_voice(character: str) -> VoiceChoice:
    """For a persona that names none. It alters whichever voice is the default, so it needs no other download."""
    mild = [PRESETS[name] for name in ("warm", "bright", "stately", "brisk")]
    chosen = mild[zlib.crc32(character.casefold().encode()) % len(mild)]
    return VoiceChoice(None, chosen.pace, chosen.pitch, formant=chosen.formant)


def listed_voices() -> Iterator[tuple[str, str, str, str]]:
    """Name, provider, language and licence. Deepgram's are those that its SDK knows."""
    english = languages.load(languages.ENGLISH).voices
    for language in map(languages.load, languages.files()):
        for name, licence in zip(language.voices["piper"], language.voices["licences"], strict=True):
            yield name, "local", language.code, f"Recordings reported as {licence}; Piper is GPL-3.0"
    yield from (
        (name, "local", "many", f"That of the voice it alters: in English, {english['licences'][0]}")
        for name in PRESETS
    )
    for name in _aura_voices():
        yield name, "deepgram", language_of(name), "Deepgram's terms of service"
    yield from ((name, "openai", "many", "OpenAI's terms of use") for name in _OPENAI)


def _aura_voices() -> tuple[str, ...]:
    from deepgram.speak.v1.audio.types import AudioGenerateRequestModel

    return get_args(get_args(AudioGenerateRequestModel)[0])


def language_of(voice: str) -> str:
    """Its code, which is empty for a voice that speaks many."""
    family, _ = speaker_of(voice)
    return {"piper": voice.partition("_")[0], "aura": voice.rpartition("-")[2], "openai": ""}[family].lower()


def like_voice(voice: str | None, family: Family) -> str | None:
    """That family's nearest in the language being spoken, if it has any."""
    choices = _OPENAI_STAND_INS if family == "openai" else languages.current().voices[family]
    is_masculine = voice in languages.current().voices["piper"][1:] or (
        voice and _MASCULINE.fullmatch(speaker_of(voice)[1])
    )
    return str(choices[-1 if is_masculine else 0]) if choices else None


def fitting_voice(voice: str | None, family: Family, configured: str | None = None) -> str:
    """The persona's own voice if this family has it, else the one in the settings, else a like one."""
    language = languages.current()
    if voice and speaker_of(voice)[0] == family:
        return voice if family == "piper" else voice.lower()
    if configured and (language.is_english or family != "aura" or configured.lower().endswith(f"-{language.code}")):
        return configured
    if chosen := like_voice(voice, family):
        return chosen
    raise InputError(f"No {family.title()} voice is built in for {language.name}. Name one in the persona. {_LISTED}")
