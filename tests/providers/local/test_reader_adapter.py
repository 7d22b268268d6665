import numpy as np
import pytest

from voice_npc.providers.local import reader_adapter
from voice_npc.providers.local.reader import _T5, READER
from voice_npc.providers.local.store import ensure
from voice_npc.settings import load_settings

PROMPT, WIDTH, RANK = "Is the sea wet?", 768, 4


async def test_it_corrects_the_state_and_leaves_other_questions_as_they_were(monkeypatch, tmp_path):
    def read():
        (model := _T5(folder, 1)).load()  # not the shared one, which may be loaded already
        return model.impression(PROMPT), model.state(PROMPT)

    folder = await ensure(READER, load_settings(None).voice_npc_models_dir)
    monkeypatch.setattr(reader_adapter, "file_for", lambda model: tmp_path / "adapter.npy")
    scores, state = read()
    weights = np.random.default_rng(0).normal(0, 0.05, (5, 2, RANK, WIDTH)).astype(np.float16)
    weights[:-1, 1] = 0  # the last one's correction can then be worked out here
    np.save(tmp_path / "adapter.npy", weights)
    adapted_scores, adapted_state = read()
    down, up = weights[-1].astype(np.float32)
    assert (adapted_scores == scores).all()
    assert adapted_state == pytest.approx(state + state @ down.T @ up, abs=1e-4)
    assert adapted_state != pytest.approx(state, abs=1e-2)
