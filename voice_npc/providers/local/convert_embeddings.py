"""Builds an 8-bit ONNX model of MPNet from its safetensors."""

import functools
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

from voice_npc.providers.local.embeddings import MAX_TOKENS
from voice_npc.providers.local.graph import Graph

_MAX_DISTANCE = 128
_BLOCK = 256


def bias_by_distance(table: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each head, query and key. Each direction has half the buckets: exact when near, logarithmic beyond."""
    ahead, exact = np.arange(MAX_TOKENS)[None] - np.arange(MAX_TOKENS)[:, None], len(table) // 4
    far = exact + (np.log(np.maximum(abs(ahead), exact) / exact) / np.log(_MAX_DISTANCE / exact) * exact).astype(int)
    buckets = np.where(abs(ahead) < exact, abs(ahead), np.minimum(far, 2 * exact - 1)) + 2 * exact * (ahead > 0)
    return np.asarray(table[buckets].transpose(2, 0, 1)[None])


def convert_mpnet(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    graph = Graph(source / "model.safetensors")
    apply, linear = graph.apply, functools.partial(graph.quantised_linear, block=_BLOCK)

    def normalised_sum(first: str, second: str, name: str) -> str:
        gamma, beta = graph[f"{name}.LayerNorm.weight"], graph[f"{name}.LayerNorm.bias"]
        return apply("SkipLayerNormalization", first, second, gamma, beta, epsilon=config["layer_norm_eps"])

    length = apply("Shape", "input_ids", start=1)
    words = apply("Gather", graph["embeddings.word_embeddings.weight"].astype(np.float16), "input_ids")
    positions = graph["embeddings.position_embeddings.weight"][None, config["pad_token_id"] + 1 :]
    placed = apply("Slice", positions, np.array([0]), length, np.array([1]))
    biases = bias_by_distance(graph["encoder.relative_attention_bias.weight"])
    square = apply("Concat", length, length, axis=0)
    bias = apply("Slice", biases, np.array([0, 0]), square, np.array([2, 3]))
    hidden = normalised_sum(apply("Cast", words, to=onnx.TensorProto.FLOAT), placed, "embeddings")
    for layer in (f"encoder.layer.{index}" for index in range(config["num_hidden_layers"])):
        parts = (linear(hidden, f"{layer}.attention.attn.{part}") for part in "qkv")
        attended = apply("MultiHeadAttention", *parts, "", "", bias, num_heads=config["num_attention_heads"])
        hidden = normalised_sum(linear(attended, f"{layer}.attention.attn.o"), hidden, f"{layer}.attention")
        wide = apply("Gelu", linear(hidden, f"{layer}.intermediate.dense"))
        hidden = normalised_sum(linear(wide, f"{layer}.output.dense"), hidden, f"{layer}.output")
    graph.save(target / "model.onnx", {"input_ids": np.int64}, [hidden])
    shutil.copy(source / "tokenizer.json", target)
