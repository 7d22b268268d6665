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

_RUNTIME_OPERATORS = ("FastGelu", "GroupQueryAttention", "MatMulNBits", "MultiHeadAttention", "SkipLayerNormalization")


class Graph:
    """Every method that adds to it returns the name of its result."""

    def __init__(self, weights: Path) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._tensors = SafetensorsLocal(weights).tensors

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

    def quantised_linear(self, value: str, name: str, block: int) -> str:
        """Each block of the input gets its own scale. With one for all, a few huge values drown the rest."""
        outputs, inputs = (weight := self[f"{name}.weight"]).shape
        blocks = weight.reshape(outputs, -1, block)
        scales = np.maximum(np.abs(blocks).max(axis=2), np.float32(1e-12)) / np.float32(127)
        codes = (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8)
        bias = ("", "", self[f"{name}.bias"]) if f"{name}.bias" in self._tensors else ()
        shape: dict[str, Any] = {"K": inputs, "N": outputs, "bits": 8, "block_size": block, "accuracy_level": 4}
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
