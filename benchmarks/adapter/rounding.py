"""Gives a published model the four-bit weights that it is run with, so that an adapter learns to make up for them."""

import numpy as np
import onnx
import torch


def _unpacked(codes):
    return np.stack([codes & 15, codes >> 4], axis=-1).reshape(*codes.shape[:-1], -1).astype(np.float32)


def _products(file):
    graph = onnx.load(file).graph
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    gains = {node.output[0]: constants[node.input[1]] for node in graph.node if node.op_type == "Div"}
    for given, *names in (node.input for node in graph.node if node.op_type == "MatMulNBits"):
        codes, scales, zeros = map(constants.get, names)
        blocks = (_unpacked(codes) - _unpacked(zeros)[:, : scales.shape[1], None]) * scales[..., None]
        yield torch.from_numpy(blocks.reshape(len(blocks), -1) / gains[given])


def round_like(model, converted):
    for layer, file in zip(model.model.layers, sorted(converted.glob("layer*.onnx")), strict=True):
        attention, mlp = layer.self_attn, layer.mlp
        fused, *others = _products(file)
        parts = attention.q_proj, attention.k_proj, attention.v_proj
        weights = *fused.split([each.out_features for each in parts]), *others
        for linear, weight in zip(
            (*parts, attention.o_proj, mlp.gate_proj, mlp.up_proj, mlp.down_proj), weights, strict=True
        ):
            linear.weight.data = weight.to(model.dtype)
