"""Builds an 8-bit ONNX model of T5 that gives the scores of its answer's first token, and writes no further."""

import functools
import json
import shutil
from pathlib import Path

import numpy as np
import onnx

from voice_npc.providers.local.convert_embeddings import bias_by_distance
from voice_npc.providers.local.graph import Graph

_BLOCK, _LARGE_WIDTH = 128, 1024


def convert_t5(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    graph = Graph(source / "model.safetensors")
    # The quicker product rounds more coarsely, which a small model shows in its answers and has no need of.
    exact = functools.partial(graph.quantised_linear, block=_BLOCK)
    apply, linear = graph.apply, graph.rotated_linear if config["d_model"] >= _LARGE_WIDTH else exact

    def normalised(value: str, name: str) -> str:
        return apply("SimplifiedLayerNormalization", value, graph[f"{name}.weight"], epsilon=1e-6, axis=-1)

    def attended(asking: str, read: str, name: str, *bias: str) -> str:
        parts = linear(asking, f"{name}.q"), linear(read, f"{name}.k"), linear(read, f"{name}.v")
        return linear(apply("MultiHeadAttention", *parts, *bias, num_heads=config["num_heads"], scale=1.0), f"{name}.o")

    def fed_forward(hidden: str, name: str) -> str:
        value, dense = normalised(hidden, f"{name}.layer_norm"), f"{name}.DenseReluDense"
        gated = apply("Mul", apply("FastGelu", linear(value, f"{dense}.wi_0")), linear(value, f"{dense}.wi_1"))
        return apply("Add", hidden, linear(gated, f"{dense}.wo"))

    length, words = apply("Shape", "input_ids", start=1), graph["shared.weight"]
    biases = bias_by_distance(graph["encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"])
    bias = apply("Slice", biases, np.array([0, 0]), apply("Concat", length, length, axis=0), np.array([2, 3]))
    hidden = apply("Cast", apply("Gather", words.astype(np.float16), "input_ids"), to=onnx.TensorProto.FLOAT)
    for layer in (f"encoder.block.{index}.layer" for index in range(config["num_layers"])):
        value = normalised(hidden, f"{layer}.0.layer_norm")
        hidden = apply("Add", hidden, attended(value, value, f"{layer}.0.SelfAttention", "", "", bias))
        hidden = fed_forward(hidden, f"{layer}.1")
    read, hidden = normalised(hidden, "encoder.final_layer_norm"), apply("Identity", words[None, :1])
    for layer in (f"decoder.block.{index}.layer" for index in range(config["num_decoder_layers"])):
        # The only token attends to itself alone, so it needs no query or key.
        value = linear(normalised(hidden, f"{layer}.0.layer_norm"), f"{layer}.0.SelfAttention.v")
        hidden = apply("Add", hidden, linear(value, f"{layer}.0.SelfAttention.o"))
        value = normalised(hidden, f"{layer}.1.layer_norm")
        hidden = fed_forward(apply("Add", hidden, attended(value, read, f"{layer}.1.EncDecAttention")), f"{layer}.2")
    scores = linear(normalised(hidden, "decoder.final_layer_norm"), "lm_head")
    graph.save(target / "model.onnx", {"input_ids": np.int64}, [scores])
    shutil.copy(source / "tokenizer.json", target)
