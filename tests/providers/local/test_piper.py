import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx import helper

from voice_npc.errors import InputError, ProviderError
from voice_npc.providers.local import piper
from voice_npc.providers.local.fixed_noise import write_with_fixed_noise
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


async def speak(lines):
    speaker = piper.LocalSpeaker(VOICE, load_settings())
    await speaker.open()
    try:
        return [clip.samples for line in lines async for clip in speaker.speak(line, VoiceChoice())]
    finally:
        await speaker.close()


async def test_a_line_sounds_the_same_in_any_order_and_in_another_process():
    lines = ["How much is it?", "Two. No, three!"]
    first, second, first_again = await speak([*lines, lines[0]])
    script = (
        f"import asyncio, runpy, numpy; speak = runpy.run_path({__file__!r})['speak'];"
        f"numpy.savez('reversed', *asyncio.run(speak({lines[::-1]!r})))"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=200)
    with np.load("reversed.npz") as clips:
        second_elsewhere, first_elsewhere = clips.values()
    assert first.any() and first.tobytes() == first_again.tobytes() == first_elsewhere.tobytes()
    assert second.any() and second.tobytes() == second_elsewhere.tobytes()


def test_the_fixed_noise_is_gaussian_and_white_and_differs_between_sentences():
    kinds = {"input": onnx.TensorProto.INT64, "like": onnx.TensorProto.FLOAT, "drawn": onnx.TensorProto.FLOAT}
    *inputs, output = (helper.make_tensor_value_info(name, kind, None) for name, kind in kinds.items())
    graph = helper.make_graph([helper.make_node("RandomNormalLike", ["like"], ["drawn"])], "voice", inputs, [output])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)], ir_version=8), "voice.onnx")
    write_with_fixed_noise(Path("voice.onnx"), Path("fixed.onnx"))
    session = open_session(Path("fixed.onnx"), 1)

    def draw(phonemes, frames):
        return session.run(None, {"input": np.array([phonemes]), "like": np.zeros((1, 192, frames), np.float32)})[0][0]

    noise = draw([1, 20, 2], 1000)  # longer than the table
    assert noise.shape == (192, 1000) and (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.02)
    for one, other in ((noise[1:], noise[:-1]), (noise[:, 1:], noise[:, :-1]), (noise, draw([1, 21, 2], 1000))):
        assert abs(np.mean(one * other)) < 0.02
    assert np.array_equal(draw([1, 20, 2], 999), noise[:, :999])


async def test_a_damaged_voice_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("VOICE_NPC_MODELS_DIR", str(tmp_path))
    Path(VOICE).mkdir()
    Path(VOICE, f"{VOICE}.onnx").write_text("Not a model.")
    with pytest.raises(ProviderError, match=f"Could not load .*{VOICE}: .*parsing.*Delete it"):
        await speak(["Hello."])
