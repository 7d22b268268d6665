from types import SimpleNamespace

import pytest

from voice_npc.errors import InputError
from voice_npc.providers.local import piper
from voice_npc.providers.local.onnx import open_session
from voice_npc.providers.protocols import VoiceChoice
from voice_npc.settings import load_settings

VOICE = "en_US-john-medium"


@pytest.fixture
def speaker_ids(monkeypatch):
    """Makes a real voice pass for one of three speakers, and collects the ids that its network is given."""
    given = []

    def open_recording_session(model, threads):
        session = open_session(model, threads)  # before Piper is imported, as in the product
        from piper import PiperConfig

        read, speakers = PiperConfig.from_dict, {"num_speakers": 3, "speaker_id_map": {"Ann": 0, "Bo": 1, "Cy": 2}}
        monkeypatch.setattr(PiperConfig, "from_dict", lambda config: read(config | speakers))

        def run(outputs, inputs):
            given.append(inputs.pop("sid").item())
            return session.run(outputs, inputs)

        return SimpleNamespace(run=run)

    monkeypatch.setattr(piper, "open_session", open_recording_session)
    return given


async def test_a_speaker_is_chosen_by_name_or_by_number(speaker_ids):
    speaker = piper.LocalSpeaker("", load_settings())
    await speaker.open()
    try:
        for chosen, expected in (("#CY", 2), ("#1", 1), ("", 0)):
            clips = [clip async for clip in speaker.speak("Hello.", VoiceChoice(VOICE + chosen))]
            assert clips and speaker_ids[-1] == expected
        with pytest.raises(InputError, match=r"no speaker 'Di'.*Ann, Bo, Cy"):
            await speaker.prepare(VoiceChoice(f"{VOICE}#Di"))
    finally:
        await speaker.close()
