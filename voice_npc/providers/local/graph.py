"""Writes an ONNX graph around published safetensors weights, without PyTorch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from voice_npc.providers.local.convert import floats

_RUNTIME_OPERATORS = (
    "FastGelu",
    "GroupQueryAttention",
    "MatMulNBits",
    "MultiHeadAttention",
    "QuickGelu",
    "SkipLayerNormalization",
)
_ROWS_AT_ONCE = 32  # few enough to stay in the processor's cache

Quantised = tuple[NDArray[np.uint8], NDArray[np.float32]]


def _in_eight_bits(blocks: NDArray[np.float32]) -> Quantised:
    scales = np.maximum(np.abs(blocks).max(axis=2), np.float32(1e-12)) / np.float32(127)
    return (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8), scales


def _in_four_bits(blocks: NDArray[np.float32]) -> Quantised:
    """The codes run from -8 to 7, so -8 goes to the largest value, whatever its sign."""
    largest = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=2)[..., None], axis=2)
    steps = np.clip(np.rint(blocks * (-8 / np.where(largest, largest, 1))), -8, 7)
    least_squares = np.einsum("rbv,rbv->rb", blocks, steps) / np.maximum(np.einsum("rbv,rbv->rb", steps, steps), 1)
    codes = (steps + 8).astype(np.uint8)
    return codes[..., ::2] | codes[..., 1::2] << 4, least_squares


class Graph:
    """Every method that adds to it returns the name of its result."""

    def __init__(self, *weights: Path) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._tensors = {name: each for file in weights for name, each in SafetensorsLocal(file).tensors.items()}

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return floats(self._tensors[name])

    def apply(self, operator: str, *inputs: "str | NDArray[Any]", more: Sequence[str] = (), **attributes: Any) -> str:
        """`more` names the results after the first."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain, result = "com.microsoft" if operator in _RUNTIME_OPERATORS else "", f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result, *more], domain=domain, **attributes))
        return result

    def linear(self, value: str, name: str) -> str:
        """Stored in 16 bits and run in 32, which is the quickest for a thousand rows at once."""
        weight = self[f"{name}.weight"]
        stored = weight.reshape(len(weight), -1).T.astype(np.float16)
        product = self.apply("MatMul", value, self.apply("Cast", stored, to=onnx.TensorProto.FLOAT))
        return self.apply("Add", product, self[f"{name}.bias"]) if f"{name}.bias" in self._tensors else product

    def quantised_linear(self, value: str, name: str, block: int, bits: int = 8, beside: Sequence[str] = ()) -> str:
        """Each block of the input gets its own scale. With one for all, a few huge values drown the rest.

        The results of the layers `beside` it follow its own, and come from the same product.
        """
        outputs, inputs = (weight := np.concatenate([self[f"{each}.weight"] for each in (name, *beside)])).shape
        blocks, quantise = weight.reshape(outputs, -1, block), _in_eight_bits if bits == 8 else _in_four_bits
        parts = [quantise(blocks[start : start + _ROWS_AT_ONCE]) for start in range(0, outputs, _ROWS_AT_ONCE)]
        codes, scales = map(np.concatenate, zip(*parts, strict=True))
        bias = ("", "", self[f"{name}.bias"]) if f"{name}.bias" in self._tensors else ()
        shape: dict[str, Any] = {"K": inputs, "N": outputs, "bits": bits, "block_size": block, "accuracy_level": 4}
        return self.apply("MatMulNBits", value, codes, scales, *bias, **shape)

    def save(self, path: Path, inputs: Mapping[str, type], outputs: Sequence[str]) -> None:
        """The graph is then empty again."""
        kinds = {name: helper.np_dtype_to_tensor_dtype(np.dtype(kind)) for name, kind in inputs.items()}
        given = [helper.make_tensor_value_info(name, kind, None) for name, kind in kinds.items()]
        made = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        network = helper.make_graph(self._nodes, path.stem, given, made, self._constants)
        onnx.save(helper.make_model(network, opset_imports=versions, ir_version=9), path)
        self._nodes, self._constants = [], []

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return self._constants[-1].name
