"""A small learnt correction to a reading model, which each pass can switch on or leave off.

It is added to the graph as that is loaded, so the converted model on disk stays as it is.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

_SWITCH = "adapted"


def file_for(model: str) -> Path:
    return Path(__file__).with_name(f"{model}.probes.npy")


def with_adapter(model: Path, adapter: Path) -> bytes:
    """The graph, with the last state as a second output. Its weights stay in their own file.

    The adapter's axes are: normalisation, down or up, rank, channel. It corrects what the last normalisations give.
    """
    network = onnx.load(model, load_external_data=False)
    graph, nodes = network.graph, list(network.graph.node)
    norms = [node.output[0] for node in nodes if node.op_type == "SimplifiedLayerNormalization"]
    stored = np.load(adapter).astype(np.float32) if adapter.exists() else []
    weights = dict(zip(norms[len(norms) - len(stored) :], stored, strict=True))
    graph.ClearField("node")
    for node in nodes:
        if (name := node.output[0]) not in weights:
            graph.node.append(node)
            continue
        node.output[0] = plain = f"{name}.plain"
        for part, values in ("down", weights[name][0].T), ("up", weights[name][1]):
            graph.initializer.append(numpy_helper.from_array(values, f"{name}.{part}"))
        steps = (
            helper.make_node("MatMul", [plain, f"{name}.down"], [f"{name}.low"]),
            helper.make_node("Mul", [f"{name}.low", _SWITCH], [f"{name}.switched"]),
            helper.make_node("MatMul", [f"{name}.switched", f"{name}.up"], [f"{name}.change"]),
            helper.make_node("Add", [plain, f"{name}.change"], [name]),
        )
        graph.node.extend([node, *steps])
    graph.input.append(helper.make_tensor_value_info(_SWITCH, onnx.TensorProto.FLOAT, []))
    graph.output.append(helper.make_tensor_value_info(norms[-1], onnx.TensorProto.FLOAT, None))
    return bytes(network.SerializeToString())
