from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support.stand_ins import ScriptedModel, ToneSpeaker
from tests.support.tones import NOISE, EnergyDetector, ToneLanguage
from tests.support.virtual_time import run_virtual
from voice_npc import SmartNPC
from voice_npc.audio import SAMPLE_RATE_HZ
from voice_npc.cli.talk import _by_recordings


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda speech, noise: 0 * speech, "It is silent"),
        (lambda speech, noise: speech / 100, "It is almost silent"),
        (lambda speech, noise: speech[:600], "It lasts 0.025 s"),
        (lambda speech, noise: np.stack([speech, -speech], axis=1), "Its channels cancel"),
        (lambda speech, noise: np.stack([speech, -0.9 * speech], axis=1), "Its channels cancel"),
        (lambda speech, noise: noise, "It has sound, but"),
        (lambda speech, noise: np.stack([noise, 0 * noise], axis=1), "It has sound, but"),
    ],
)
def test_only_the_recording_in_which_nothing_was_heard_is_explained(monkeypatch, capsys, spoil, cause):
    monkeypatch.setattr("voice_npc.runtime.pipeline.SileroDetector", EnergyDetector)
    language = ToneLanguage()
    soundfile.write("good.wav", speech := language.speech("any rope?"), SAMPLE_RATE_HZ)
    soundfile.write("bad.wav", spoil(speech, language.speech(NOISE)), SAMPLE_RATE_HZ)
    npc = SmartNPC("assistant", stt=language, llm=ScriptedModel(), tts=ToneSpeaker(), memory=False)
    run_virtual(_by_recordings(npc, [Path("good.wav"), Path("bad.wav"), Path("good.wav")], None, None))
    (message,) = (line for line in capsys.readouterr().err.splitlines() if "Nothing was heard" in line)
    assert message.startswith(f"Nothing was heard in bad.wav. {cause}")
