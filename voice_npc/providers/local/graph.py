"""Writes an ONNX graph around published safetensors weights, without PyTorch."""

import functools
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from voice_npc.providers.local.convert import floats, tensors_in

_RUNTIME_OPERATORS = (
    "DynamicQuantizeMatMul",
    "FastGelu",
    "GroupQueryAttention",
    "MatMulNBits",
    "MultiHeadAttention",
    "QuickGelu",
    "SkipLayerNormalization",
)
_MAX_GAIN = 8
_ROWS_AT_ONCE = 32  # few enough to stay in the processor's cache
_MAX_CODE = 64  # beyond it, the sum of two products overflows on a processor that has only AVX2
_HADAMARD = functools.reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32) / np.float32(2**0.5)] * 7)


def _in_four_bits(blocks: NDArray[np.float32]) -> tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[np.uint8]]:
    """The codes, and for each block its scale and the code that stands for zero."""
    least, most = blocks.min(axis=2, keepdims=True), blocks.max(axis=2, keepdims=True)
    step = np.maximum(most - least, np.float32(1e-12)) / 15
    zero = np.clip(np.rint(-least / step), 0, 15)
    steps = np.minimum(np.maximum(np.rint(blocks / step), -zero), 15 - zero)
    least_squares = np.einsum("rbv,rbv->rb", blocks, steps) / np.maximum(np.einsum("rbv,rbv->rb", steps, steps), 1)
    return _packed(steps + zero), least_squares, _packed(np.pad(zero[..., 0], [(0, 0), (0, zero.shape[1] % 2)]))


def _packed(codes: NDArray[np.float32]) -> NDArray[np.uint8]:
    whole = codes.astype(np.uint8)
    return np.asarray(whole[..., ::2] | whole[..., 1::2] << 4)


class Graph:
    """Every method that adds to it returns the name of its result."""

    def __init__(self, *weights: Path) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._tensors, self._hadamard = tensors_in(*weights), ""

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

    def quantised_linear(self, value: str, name: str, block: int, beside: Sequence[str] = ()) -> str:
        """Each block of the input gets its own scale. With one for all, a few huge values drown the rest.

        The results of the layers `beside` it follow its own, and come from the same product.
        """
        outputs, inputs = (weight := self._stacked(name, *beside)).shape
        blocks = weight.reshape(outputs, -1, block)
        scales = np.maximum(np.abs(blocks).max(axis=2), np.float32(1e-12)) / np.float32(127)
        codes = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        bias = ("", "", self[f"{name}.bias"]) if f"{name}.bias" in self._tensors else ()
        shape: dict[str, Any] = {"K": inputs, "N": outputs, "bits": 8, "block_size": block, "accuracy_level": 4}
        return self.apply("MatMulNBits", value, codes, scales, *bias, **shape)

    def rotated_linear(self, value: str, name: str) -> str:
        """For many rows, over twice as quick as `quantised_linear`, since each row has only one scale.

        A rotation first spreads each huge value over its neighbours, and the weights are rotated to match.
        """
        apply, size = self.apply, len(_HADAMARD)
        weight = self[f"{name}.weight"]
        weight = (weight.reshape(-1, size) @ _HADAMARD).reshape(weight.shape)
        scales = np.maximum(np.abs(weight).max(axis=1), np.float32(1e-12)) / np.float32(_MAX_CODE)
        codes = np.ascontiguousarray(np.rint(weight / scales[:, None]).astype(np.int8).T)
        self._hadamard = self._hadamard or self._constant(_HADAMARD)
        rotated = apply("MatMul", apply("Reshape", value, np.array([-1, size])), self._hadamard)
        rows = apply("Reshape", rotated, np.array([1, -1, len(codes)]))
        largest = apply("Add", apply("ReduceMax", apply("Abs", rows), np.array([-1])), np.array(1e-12, np.float32))
        return apply("Mul", apply("DynamicQuantizeMatMul", apply("Div", rows, largest), codes, scales), largest)

    def four_bit_linear(self, value: str, names: Sequence[str], block: int, sizes: NDArray[np.float32]) -> str:
        """`sizes` says how large each input tends to be. A large one is scaled down and its weights up, so that they
        are rounded more finely."""
        outputs, inputs = (weight := self._stacked(*names)).shape
        gain = np.sqrt((sizes + 0.3 * np.median(sizes)) / (weight[::8].std(axis=0) + 1e-9))
        gain = np.clip(gain / np.median(gain), 1 / _MAX_GAIN, _MAX_GAIN).astype(np.float32)
        rows = (weight[start : start + _ROWS_AT_ONCE] * gain for start in range(0, outputs, _ROWS_AT_ONCE))
        parts = zip(*(_in_four_bits(each.reshape(len(each), -1, block)) for each in rows), strict=True)
        shape: dict[str, Any] = {"K": inputs, "N": outputs, "bits": 4, "block_size": block, "accuracy_level": 4}
        return self.apply("MatMulNBits", self.apply("Div", value, gain), *map(np.concatenate, parts), **shape)

    def save(self, path: Path, inputs: Mapping[str, type], outputs: Sequence[str]) -> None:
        """The graph is then empty again."""
        kinds = {name: helper.np_dtype_to_tensor_dtype(np.dtype(kind)) for name, kind in inputs.items()}
        given = [helper.make_tensor_value_info(name, kind, None) for name, kind in kinds.items()]
        made = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        network = helper.make_graph(self._nodes, path.stem, given, made, self._constants)
        model = helper.make_model(network, opset_imports=versions, ir_version=9)
        # Weights in a file of their own are mapped. Others are copied twice, and the heap keeps much of that room.
        onnx.save(model, path, save_as_external_data=True, location=(weights := path.with_suffix(".weights")).name)
        shutil.copymode(path, weights)  # onnx makes it private, and a cache may be shared
        self._nodes, self._constants, self._hadamard = [], [], ""

    def _stacked(self, *names: str) -> NDArray[np.float32]:
        weights = [self[f"{name}.weight"] for name in names]
        return np.concatenate(weights) if len(weights) > 1 else weights[0]

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant{len(self._constants)}"))
        return self._constants[-1].name
