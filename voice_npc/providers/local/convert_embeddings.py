"""Builds 8-bit ONNX models of the embedding models, MPNet and BERT, from their safetensors."""

import functools
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from voice_npc.providers.local.embeddings import MAX_TOKENS
from voice_npc.providers.local.graph import Graph

_MAX_DISTANCE = 128


def bias_by_distance(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each head, query and key. Each direction has half the buckets: exact when near, logarithmic beyond."""
    ahead, exact = np.arange(MAX_TOKENS)[None] - np.arange(MAX_TOKENS)[:, None], len(table) // 4
    far = exact + (np.log(np.maximum(abs(ahead), exact) / exact) / np.log(_MAX_DISTANCE / exact) * exact).astype(int)
    buckets = np.where(abs(ahead) < exact, abs(ahead), np.minimum(far, 2 * exact - 1)) + 2 * exact * (ahead > 0)
    return np.asarray(table[buckets].transpose(2, 0, 1)[None])


def _positions(graph: Graph, first: int) -> str:
    table = graph["embeddings.position_embeddings.weight"][None, first:]
    return graph.apply("Slice", table, np.array([0]), graph.apply("Shape", "input_ids", start=1), np.array([1]))


def _mpnet_inputs(graph: Graph, config: dict[str, Any]) -> tuple[str, str]:
    """What is added to the words, and to attention's scores."""
    length = graph.apply("Shape", "input_ids", start=1)
    biases = bias_by_distance(graph["encoder.relative_attention_bias.weight"])
    square = graph.apply("Concat", length, length, axis=0)
    bias = graph.apply("Slice", biases, np.array([0, 0]), square, np.array([2, 3]))
    return _positions(graph, config["pad_token_id"] + 1), bias


def _bert_inputs(graph: Graph, config: dict[str, Any]) -> tuple[str, str]:
    return graph.apply("Add", _positions(graph, 0), graph["embeddings.token_type_embeddings.weight"][0]), ""


# The inputs, the size of a block of weights, and the names of attention's four layers and of its normalisation.
_KINDS = {
    "mpnet": (_mpnet_inputs, 256, (".attn.q", ".attn.k", ".attn.v", ".attn.o", "")),
    "bert": (_bert_inputs, 128, (".self.query", ".self.key", ".self.value", ".output.dense", ".output")),
}


def convert_embeddings(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    graph, (inputs, block, names) = Graph(source / "model.safetensors"), _KINDS[config["model_type"]]
    apply, linear = graph.apply, functools.partial(graph.quantised_linear, block=block)

    def normalised_sum(first: str, second: str, name: str) -> str:
        gamma, beta = graph[f"{name}.LayerNorm.weight"], graph[f"{name}.LayerNorm.bias"]
        return apply("SkipLayerNormalization", first, second, gamma, beta, epsilon=config["layer_norm_eps"])

    words = apply("Gather", graph["embeddings.word_embeddings.weight"].astype(np.float16), "input_ids")
    placed, bias = inputs(graph, config)
    hidden = normalised_sum(apply("Cast", words, to=onnx.TensorProto.FLOAT), placed, "embeddings")
    for layer in (f"encoder.layer.{index}" for index in range(config["num_hidden_layers"])):
        *projections, output, normalisation = (f"{layer}.attention{name}" for name in names)
        parts = (linear(hidden, name) for name in projections)
        attended = apply("MultiHeadAttention", *parts, "", "", bias, num_heads=config["num_attention_heads"])
        hidden = normalised_sum(linear(attended, output), hidden, normalisation)
        wide = apply("Gelu", linear(hidden, f"{layer}.intermediate.dense"))
        hidden = normalised_sum(linear(wide, f"{layer}.output.dense"), hidden, f"{layer}.output")
    graph.save(target / "model.onnx", {"input_ids": np.int64}, [hidden])
    shutil.copy(source / "tokenizer.json", target)
