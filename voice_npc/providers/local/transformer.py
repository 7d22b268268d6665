"""A chat model on ONNX Runtime: tokens in, scores out. It holds no state, since each call is given its cache."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from voice_npc.errors import ProviderError
from voice_npc.providers.local.adapter import SKILLS, Adapter, file_for
from voice_npc.providers.local.onnx import open_session
from voice_npc.providers.local.stepping import CONTEXT_TOKENS

Floats = NDArray[np.float32]


def is_rotary(config: Any, layer: int) -> bool:
    """Every fourth layer of SmolLM3 is not told where a token stands."""
    return "no_rope_layers" not in config or bool(config["no_rope_layers"][layer])


def rotation(config: Any, places: int) -> tuple[Floats, Floats]:
    """The cosines and sines by which a query or key is turned at each place."""
    channels = config["hidden_size"] // config["num_attention_heads"]
    angles = np.outer(np.arange(places), config["rope_theta"] ** -(np.arange(0, channels, 2) / channels))
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


def rotated(vectors: Floats, cos: Floats, sin: Floats) -> Floats:
    first, second = np.split(vectors, 2, axis=-1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


class Transformer:
    """A cache is an array with the axes: layer, key or value, batch of one, head, token, channel."""

    def __init__(self, folder: Path, threads: int, closed: threading.Event) -> None:
        self._config = config = json.loads((folder / "config.json").read_bytes())
        self._channels = config["hidden_size"] // config["num_attention_heads"]
        width = config["hidden_size"]
        self.parameters = config["num_hidden_layers"] * width * (4 * width + 3 * config["intermediate_size"])
        self.adapters = {
            skill: Adapter(file, config["num_hidden_layers"])
            for skill in SKILLS
            if (file := file_for(folder.name, skill)).exists()
        }
        self._cos, self._sin = rotation(config, CONTEXT_TOKENS)
        self._words, self._norm = np.load(folder / "words.npy", mmap_mode="r"), np.load(folder / "norm.npy")
        self._output, self._layers = open_session(folder / "output.onnx", threads), []
        for number in range(config["num_hidden_layers"]):
            if closed.is_set():
                raise ProviderError("The local language model was closed.")
            self._layers.append(open_session(folder / f"layer{number:02}.onnx", threads))

    def new_cache(self, tokens: int) -> Floats:
        shape = len(self._layers), 2, 1, self._config["num_key_value_heads"], tokens, self._channels
        return np.zeros(shape, np.float32)

    def read(self, cache: Floats, start: int, tokens: Sequence[int], adapter: Adapter | None = None) -> Floats:
        """Writes the tokens into the cache from `start` on, and returns the model's last state after each."""
        hidden, total = self._words[None, tokens].astype(np.float32), start + len(tokens)
        fixed = {"last": np.array([total - 1], np.int32), "total": np.array(total, np.int32)}
        for number, (layer, (keys, values)) in enumerate(zip(self._layers, cache, strict=True)):
            binding, given = layer.io_binding(), adapter.before(number, hidden) if adapter else hidden
            hidden = np.empty_like(given)
            inputs = {"given": given, "keys": keys, "values": values, "cos": self._cos, "sin": self._sin, **fixed}
            for name, array in inputs.items():
                binding.bind_input(name, "cpu", 0, np.dtype(array.dtype), array.shape, array.ctypes.data)
            # Given the same memory for its result, attention appends to the cache instead of copying it.
            for output, array in zip(layer.get_outputs(), (hidden, keys, values), strict=True):
                binding.bind_output(output.name, "cpu", 0, np.float32, array.shape, array.ctypes.data)
            layer.run_with_iobinding(binding)
        spread = np.sqrt(np.mean(hidden[0] ** 2, axis=1, keepdims=True) + self._config["rms_norm_eps"])
        return np.asarray(hidden[0] / spread * self._norm, np.float32)

    def rough_logits(self, state: Floats) -> Floats:
        return np.asarray(self._output.run(None, {"given": state[None]})[0][0])

    def logits(self, state: Floats, tokens: Sequence[int] | NDArray[np.intp]) -> Floats:
        # Without BLAS, whose threads would go on spinning beside the model's.
        return np.asarray(np.einsum("tc,c->t", self._words[tokens].astype(np.float32), state))

    def move(self, cache: Floats, source: int, target: int, length: int) -> None:
        """Moves tokens to an earlier place. A key carries its place as a rotation, which is turned back."""
        back = self._cos[source - target], -self._sin[source - target]
        for number, layer in enumerate(cache):
            keys, values = layer[..., source : source + length, :]
            moved = rotated(keys, *back) if is_rotary(self._config, number) else keys
            layer[..., target : target + length, :] = moved, values
