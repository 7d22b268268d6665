"""The quantised products that converted models are made of."""

import numpy as np
import pytest

from voice_npc.providers.local.graph import Graph
from voice_npc.providers.local.onnx import open_session


@pytest.mark.parametrize("rows", [1, 20])
def test_a_rotated_product_is_close_though_some_values_and_rows_are_huge(rows, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    weight, given = random.standard_normal((64, 256), np.float32), random.standard_normal((1, rows, 256), np.float32)
    weight[:, 7], given[..., 7], given[:, 0] = weight[:, 7] / 30, given[..., 7] * 30, given[:, 0] * 1000
    monkeypatch.setattr(Graph, "__getitem__", lambda graph, name: weight)
    graph = Graph()
    graph.save(tmp_path / "model.onnx", {"given": np.float32}, [graph.rotated_linear("given", "layer")])
    [got], exact = open_session(tmp_path / "model.onnx", 1).run(None, {"given": given}), given @ weight.T
    assert (np.linalg.norm(got - exact, axis=-1) < 0.06 * np.linalg.norm(exact, axis=-1)).all()


def test_weights_are_kept_apart_and_can_be_read_by_whoever_can_read_the_model(tmp_path):
    graph, table = Graph(), np.arange(4096, dtype=np.float32)
    graph.save(model := tmp_path / "model.onnx", {"given": np.float32}, [graph.apply("Add", "given", table)])
    weights = (tmp_path / "model.weights").stat()
    assert model.stat().st_size < table.nbytes <= weights.st_size
    assert weights.st_mode == model.stat().st_mode
    assert (open_session(model, 1).run(None, {"given": table})[0] == 2 * table).all()
