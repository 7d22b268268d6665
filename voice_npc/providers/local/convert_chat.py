"""Builds SmolLM2 or SmolLM3 as ONNX models: one for each layer, and one for the output.

Loading a model holds the interpreter's lock. One layer's worth of that is too short to be heard.
"""

import itertools
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from voice_npc.providers.local.calibration import channel_sizes
from voice_npc.providers.local.graph import Graph
from voice_npc.providers.local.transformer import Floats, is_rotary

_WORDS = "model.embed_tokens"
# Blocks of 64 with calibration stay closer to the published model than blocks of 32 without, and are quicker.
_SMALL_BLOCK, _BLOCK = 32, 64


def convert_chat(source: Path, target: Path, bits: int) -> None:
    config, graph = json.loads((source / "config.json").read_bytes()), Graph(*source.glob("*.safetensors"))
    sizes = channel_sizes(source, graph, config) if bits == 4 else itertools.repeat(None)
    for number in track(range(config["num_hidden_layers"]), "Quantising", console=Console(stderr=True)):
        _write_layer(graph, config, number, next(sizes), target / f"layer{number:02}.onnx")
    # The embedding doubles as the output layer. Four bits find the likely tokens, which are then scored exactly.
    rough = graph.four_bit_linear(
        "given", [_WORDS], _BLOCK if bits == 4 else _SMALL_BLOCK, abs(graph["model.norm.weight"])
    )
    graph.save(target / "output.onnx", {"given": np.float32}, [rough])
    np.save(target / "words.npy", graph[f"{_WORDS}.weight"].astype(np.float16))
    np.save(target / "norm.npy", graph["model.norm.weight"])
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(source / name, target)


def _write_layer(graph: Graph, config: Any, number: int, sizes: dict[str, Floats] | None, file: Path) -> None:
    """In four bits if the sizes of its inputs are known, and otherwise in eight."""
    apply, layer = graph.apply, f"model.layers.{number}"

    def normalised(value: str, name: str) -> str:
        weight = graph[f"{layer}.{name}_layernorm.weight"]
        return apply("SimplifiedLayerNormalization", value, weight, epsilon=config["rms_norm_eps"])

    def linear(value: str, *names: str) -> str:
        first, *beside = (f"{layer}.{name}_proj" for name in names)
        if sizes:
            return graph.four_bit_linear(value, [first, *beside], _BLOCK, sizes[names[0]])
        return graph.quantised_linear(value, first, _SMALL_BLOCK, beside)

    rotation = ("cos", "sin") if is_rotary(config, number) else ()
    fused = linear(normalised("given", "input"), "self_attn.q", "self_attn.k", "self_attn.v")
    attended = apply(
        "GroupQueryAttention",
        *(fused, "", "", "keys", "values", "last", "total", *rotation),
        more=("new_keys", "new_values"),
        do_rotary=int(bool(rotation)),
        num_heads=config["num_attention_heads"],
        kv_num_heads=config["num_key_value_heads"],
    )
    hidden = apply("Add", "given", linear(attended, "self_attn.o"))
    ready = normalised(hidden, "post_attention")
    wide = apply("Mul", apply("QuickGelu", linear(ready, "mlp.gate"), alpha=1.0), linear(ready, "mlp.up"))  # SiLU
    inputs: dict[str, type] = dict.fromkeys(("given", "keys", "values", "cos", "sin"), np.float32)
    outputs = [apply("Add", hidden, linear(wide, "mlp.down")), "new_keys", "new_values"]
    graph.save(file, inputs | {"last": np.int32, "total": np.int32}, outputs)
