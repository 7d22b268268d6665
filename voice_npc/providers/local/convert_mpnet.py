"""Builds an 8-bit ONNX model of MPNet from its safetensors, without PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from voice_npc.providers.local.convert import floats
from voice_npc.providers.local.embeddings import MAX_TOKENS

_MAX_DISTANCE = 128
_BLOCK = 256
_RUNTIME_OPERATORS = ("MatMulNBits", "MultiHeadAttention", "SkipLayerNormalization")


class _Graph:
    """Every method returns the name of its result."""

    def __init__(self, weights: Path, epsilon: float) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._tensors, self._epsilon = SafetensorsLocal(weights).tensors, epsilon

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return floats(self._tensors[name])

    def apply(self, operator: str, *inputs: "str | NDArray[Any]", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain, result = "com.microsoft" if operator in _RUNTIME_OPERATORS else "", f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def linear(self, value: str, name: str) -> str:
        """Each block of the input gets its own scale. With one for all, a few huge values drown the rest."""
        outputs, inputs = (weight := self[f"{name}.weight"]).shape
        blocks = weight.reshape(outputs, -1, _BLOCK)
        scales = np.abs(blocks).max(axis=2) / np.float32(127)
        codes = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self.apply("MatMulNBits", value, codes, scales, "", "", self[f"{name}.bias"], **shape)

    def normalised_sum(self, first: str, second: str, name: str) -> str:
        gamma, beta = self[f"{name}.LayerNorm.weight"], self[f"{name}.LayerNorm.bias"]
        return self.apply("SkipLayerNormalization", first, second, gamma, beta, epsilon=self._epsilon)

    def _constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def _bias_by_distance(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each head, query and key. Each direction has half the buckets: exact when near, logarithmic beyond."""
    ahead, exact = np.arange(MAX_TOKENS)[None] - np.arange(MAX_TOKENS)[:, None], len(table) // 4
    far = exact + (np.log(np.maximum(abs(ahead), exact) / exact) / np.log(_MAX_DISTANCE / exact) * exact).astype(int)
    buckets = np.where(abs(ahead) < exact, abs(ahead), np.minimum(far, 2 * exact - 1)) + 2 * exact * (ahead > 0)
    return np.asarray(table[buckets].transpose(2, 0, 1)[None])


def convert_mpnet(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    graph = _Graph(source / "model.safetensors", config["layer_norm_eps"])
    apply = graph.apply
    length = apply("Shape", "input_ids", start=1)
    words = apply("Gather", graph["embeddings.word_embeddings.weight"].astype(np.float16), "input_ids")
    positions = graph["embeddings.position_embeddings.weight"][None, config["pad_token_id"] + 1 :]
    placed = apply("Slice", positions, np.array([0]), length, np.array([1]))
    biases, square = (
        _bias_by_distance(graph["encoder.relative_attention_bias.weight"]),
        apply("Concat", length, length, axis=0),
    )
    bias = apply("Slice", biases, np.array([0, 0]), square, np.array([2, 3]))
    hidden = graph.normalised_sum(apply("Cast", words, to=onnx.TensorProto.FLOAT), placed, "embeddings")
    for layer in (f"encoder.layer.{index}" for index in range(config["num_hidden_layers"])):
        parts = (graph.linear(hidden, f"{layer}.attention.attn.{part}") for part in "qkv")
        attended = apply("MultiHeadAttention", *parts, "", "", bias, num_heads=config["num_attention_heads"])
        hidden = graph.normalised_sum(graph.linear(attended, f"{layer}.attention.attn.o"), hidden, f"{layer}.attention")
        wide = apply("Gelu", graph.linear(hidden, f"{layer}.intermediate.dense"))
        hidden = graph.normalised_sum(graph.linear(wide, f"{layer}.output.dense"), hidden, f"{layer}.output")

    given = helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, "tokens"])
    made = helper.make_tensor_value_info(hidden, onnx.TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])
    versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    network = helper.make_graph(graph.nodes, "mpnet", [given], [made], graph.constants)
    onnx.save(helper.make_model(network, opset_imports=versions, ir_version=9), target / "model.onnx")
    shutil.copy(source / "tokenizer.json", target)
