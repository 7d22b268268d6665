"""Runs a sample conversation through a chat model's published weights, to find how large each input channel gets.

A few channels are fifty times the rest, so an error in their weights costs fifty times as much. Quantising protects
them if it knows which they are.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from voice_npc.providers.local import chatml
from voice_npc.providers.local.graph import Graph
from voice_npc.providers.local.transformer import Floats, is_rotary, rotated, rotation
from voice_npc.providers.protocols import Message

_SAMPLE = (
    Message(
        "system", "You are Mirren, who runs the ferry at Culver Sound. A crossing costs 3 pence, or 12 with a cart."
    ),
    Message("user", "[A new visitor arrives.]\num, hi. when's the next boat, and can I bring my dog?"),
    Message("assistant", "At half past four, if the wind holds! He's welcome, but keep him off the nets."),
    Message("user", 'Has the visitor agreed to pay? Answer yes or no: "I wouldn\'t give you a penny."'),
    Message("assistant", "no"),
    Message("user", "Who built the lighthouse? Give it as JSON."),
    Message("assistant", '{"builder": "unknown", "year": 1874}'),
    Message("user", "¿Y las tormentas? Were they worse in those days?"),
    Message("assistant", "I'm sorry, that was before my time, though my mother often said that they were."),
)


def channel_sizes(source: Path, graph: Graph, config: Any) -> Iterator[dict[str, Floats]]:
    """For each layer in turn, the root mean square of the inputs to each of its products."""
    text = chatml.written(_SAMPLE, "", unfinished=False)
    tokens = Tokenizer.from_file(str(source / "tokenizer.json")).encode(text, add_special_tokens=False).ids
    hidden = graph["model.embed_tokens.weight"][tokens]
    for number in range(config["num_hidden_layers"]):
        sizes: dict[str, Floats] = {}
        hidden = _through_layer(hidden, graph, config, number, sizes)
        yield sizes


def _through_layer(hidden: Floats, graph: Graph, config: Any, number: int, sizes: dict[str, Floats]) -> Floats:
    layer, count, heads = f"model.layers.{number}", len(hidden), config["num_attention_heads"]
    channels = config["hidden_size"] // heads

    def normalised(value: Floats, name: str) -> Any:
        spread = np.sqrt(np.mean(value**2, axis=1, keepdims=True) + config["rms_norm_eps"])
        return value / spread * graph[f"{layer}.{name}_layernorm.weight"]

    def linear(value: Floats, name: str) -> Any:
        sizes[name] = np.sqrt(np.mean(value**2, axis=0))
        return value @ graph[f"{layer}.{name}_proj.weight"].T

    ready = normalised(hidden, "input")
    parts = (linear(ready, f"self_attn.{part}").reshape(count, -1, channels).swapaxes(0, 1) for part in "qkv")
    queries, keys, values = (part.repeat(heads // len(part), axis=0) for part in parts)
    if is_rotary(config, number):
        queries, keys = (rotated(part, *rotation(config, count)) for part in (queries, keys))
    scores = np.where(np.tri(count, dtype=bool), queries @ keys.swapaxes(1, 2) / channels**0.5, -np.inf)
    shares = np.exp(scores - scores.max(axis=2, keepdims=True))
    attended = (shares / shares.sum(axis=2, keepdims=True) @ values).swapaxes(0, 1).reshape(count, -1)
    ready = normalised(hidden := hidden + linear(attended, "self_attn.o"), "post_attention")
    gate = linear(ready, "mlp.gate")
    return np.asarray(hidden + linear(gate * (1 + np.tanh(gate / 2)) / 2 * linear(ready, "mlp.up"), "mlp.down"))
