"""Builds SmolVLM as ONNX models: one for each layer of the image encoder, and the language model.

llama.cpp reads every picture twice, in one step that nothing can interrupt.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from voice_npc.providers.local.graph import Graph
from voice_npc.providers.local.smolvlm import CONTEXT_TOKENS

_BLOCK = 64


def convert_smolvlm(source: Path, target: Path) -> None:
    config, graph = json.loads((source / "config.json").read_bytes()), Graph(source / "model.safetensors")
    _write_encoder(graph, config["vision_config"], config["scale_factor"], target)
    _write_decoder(graph, config["text_config"], target)
    np.save(target / "words.npy", graph["model.text_model.embed_tokens.weight"].astype(np.float16))
    shutil.copy(source / "tokenizer.json", target)


def _write_encoder(graph: Graph, config: Any, merged: int, target: Path) -> None:
    apply, tower, layers = graph.apply, "model.vision_model", config["num_hidden_layers"]

    def normalised(value: str, name: str) -> str:
        weights = graph[f"{name}.weight"], graph[f"{name}.bias"]
        return apply("LayerNormalization", value, *weights, epsilon=config["layer_norm_eps"])

    for number in range(layers):
        hidden, layer = "given", f"{tower}.encoder.layers.{number}"
        if number == 0:
            patches = graph.linear(hidden, f"{tower}.embeddings.patch_embedding")
            hidden = apply("Add", patches, graph[f"{tower}.embeddings.position_embedding.weight"])
        ready = normalised(hidden, f"{layer}.layer_norm1")
        parts = [graph.linear(ready, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
        attended = apply("MultiHeadAttention", *parts, num_heads=config["num_attention_heads"])
        hidden = apply("Add", hidden, graph.linear(attended, f"{layer}.self_attn.out_proj"))
        wide = apply("FastGelu", graph.linear(normalised(hidden, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1"))
        hidden = apply("Add", hidden, graph.linear(wide, f"{layer}.mlp.fc2"))
        if number == layers - 1:  # each square of patches becomes one token
            side = config["image_size"] // config["patch_size"] // merged
            grid = apply("Reshape", normalised(hidden, f"{tower}.post_layernorm"), np.array([side, merged] * 2 + [-1]))
            squares = apply("Reshape", apply("Transpose", grid, perm=[0, 2, 1, 3, 4]), np.array([1, side**2, -1]))
            hidden = graph.linear(squares, "model.connector.modality_projection.proj")
        graph.save(target / f"encoder{number:02}.onnx", {"given": np.float32}, [hidden])


def _write_decoder(graph: Graph, config: Any, target: Path) -> None:
    """Its inputs after the third, and its outputs after the first, are the keys and values so far."""
    apply, hidden, past, present = graph.apply, "given", list[str](), list[str]()
    speeds = config["rope_theta"] ** -(np.arange(0, config["head_dim"], 2) / config["head_dim"])
    angles = np.outer(np.arange(CONTEXT_TOKENS), speeds)
    rotation = [apply("Identity", wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
    heads = {"num_heads": config["num_attention_heads"], "kv_num_heads": config["num_key_value_heads"]}

    def normalised(value: str, name: str) -> str:
        return apply("SimplifiedLayerNormalization", value, graph[f"{name}.weight"], epsilon=config["rms_norm_eps"])

    def linear(value: str, name: str) -> str:
        return graph.quantised_linear(value, name, _BLOCK)

    for number in range(config["num_hidden_layers"]):
        layer = f"model.text_model.layers.{number}"
        past += f"keys{number}", f"values{number}"
        present += (f"new_{name}" for name in past[-2:])
        ready = normalised(hidden, f"{layer}.input_layernorm")
        parts = [*(linear(ready, f"{layer}.self_attn.{part}_proj") for part in "qkv"), *past[-2:], "last", "total"]
        attended = apply("GroupQueryAttention", *parts, *rotation, more=present[-2:], do_rotary=1, **heads)
        hidden = apply("Add", hidden, linear(attended, f"{layer}.self_attn.o_proj"))
        ready = normalised(hidden, f"{layer}.post_attention_layernorm")
        gate = linear(ready, f"{layer}.mlp.gate_proj")
        wide = apply("Mul", apply("Mul", gate, apply("Sigmoid", gate)), linear(ready, f"{layer}.mlp.up_proj"))
        hidden = apply("Add", hidden, linear(wide, f"{layer}.mlp.down_proj"))
    logits = linear(normalised(apply("Gather", hidden, np.array([-1]), axis=1), "model.text_model.norm"), "lm_head")
    inputs: dict[str, type] = {"given": np.float32, "last": np.int32, "total": np.int32}
    graph.save(target / "decoder.onnx", inputs | dict.fromkeys(past, np.float32), [logits, *present])
