"""Eight-bit convolutions. Each activation's range is fixed from typical frames (static quantisation, in QDQ form)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

IN_FLOAT = (".sampling.", ".vit.")  # parts of the names of weights: DFS's offsets, and the ViT's patch embedding
NARROWEST = 16  # outputs: a narrower convolution is cheap, and mostly decides something
STEPS = 64  # from zero to a filter's largest weight, as ONNX Runtime counts seven bits
LINKS = {"Relu", "MaxPool", "Split", "Add", "Concat"}


def quantise_convolutions(source: onnx.ModelProto, target: Path, views: Iterable[np.ndarray]) -> None:
    """`views` are inputs of the graph. `source` is changed."""
    convolutions = _worth_quantising(source.graph)
    weights = {value.name: value for value in source.graph.initializer}
    users = defaultdict(list)  # the half view runs every layer again
    for node in (node for node in source.graph.node if node.name in convolutions):
        users[node.input[1]].append(node)
    for name, nodes in users.items():
        weights[name].CopyFrom(numpy_helper.from_array(rounded(numpy_helper.to_array(weights[name])), name))
        _fold_stride(source.graph, nodes, weights[name])
    quantize_static(
        source,
        target,
        _Views(source.graph.input[0].name, views),
        per_channel=True,
        reduce_range=True,  # seven-bit weights, because CPUs without VNNI overflow on eight
        activation_type=QuantType.QUInt8,
        weight_type=QuantType.QInt8,
        nodes_to_quantize=_with_links(source.graph, convolutions),
    )


def rounded(weight: np.ndarray) -> np.ndarray:
    """Each filter on its seven-bit steps, rounded so that every kernel keeps its sum (as in SQuant).

    Neighbouring inputs are alike, so a kernel's errors add up. Plain rounding moves the scores four times as far.
    """
    step = np.abs(weight).max((1, 2, 3), keepdims=True).clip(min=1e-12) / STEPS
    exact = (weight / step).reshape(len(weight), -1, weight[0, 0].size if weight[0, 0].size > 1 else weight[0].size)
    nearest = exact.round()
    lost = (exact - nearest).sum(-1, keepdims=True).round()
    rank = (
        ((nearest - exact) * np.sign(lost)).argsort().argsort()
    )  # 0 for the weight that was closest to going that way
    return ((nearest + np.sign(lost) * (rank < np.abs(lost))).reshape(weight.shape) * step).astype(np.float32)


class _Views(CalibrationDataReader):
    def __init__(self, name: str, views: Iterable[np.ndarray]) -> None:
        self._feeds = ({name: view} for view in views)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def _worth_quantising(graph: onnx.GraphProto) -> set[str]:
    """Not the last layers, whose outputs are the scores and the boxes."""
    shapes = {value.name: value.dims for value in graph.initializer}
    feeds_a_layer: set[str] = set()
    chosen = set()
    for node in reversed(graph.node):
        is_inner = not feeds_a_layer.isdisjoint(node.output)
        if is_inner or node.op_type == "Conv":
            feeds_a_layer.update(node.input)
        if is_inner and node.op_type == "Conv" and not any(part in node.input[1] for part in IN_FLOAT):
            shape = shapes.get(node.input[1], [0])
            if shape[0] >= NARROWEST and _attributes(node).get("group", 1) == 1:
                chosen.add(node.name)
    return chosen


def _with_links(graph: onnx.GraphProto, convolutions: set[str]) -> list[str]:
    """With the steps between two of them, which would otherwise go to floats and back."""
    names, quantised = [], set[str]()
    for node in graph.node:
        operands = node.input if node.op_type in ("Add", "Concat") else node.input[:1]
        links = node.op_type in LINKS or (node.op_type == "Resize" and _attributes(node)["mode"] == b"nearest")
        if node.name in convolutions or (links and quantised.issuperset(operands)):
            names.append(node.name)
            quantised.update(node.output)
    return names


def _fold_stride(graph: onnx.GraphProto, nodes: list[onnx.NodeProto], weight: onnx.TensorProto) -> None:
    """A 7x7 stem of stride 2 as a 4x4 convolution over 2x2 blocks. The fast kernels need channels in fours."""
    attributes, (outputs, inputs, *kernel) = _attributes(nodes[0]), weight.dims
    if inputs % 4 == 0 or (kernel, attributes.get("strides"), attributes.get("pads")) != ([7, 7], [2, 2], [3] * 4):
        return
    blocks = np.pad(numpy_helper.to_array(weight), [(0, 0), (0, 0), (1, 0), (1, 0)]).reshape(
        outputs, inputs, 4, 2, 4, 2
    )
    weight.CopyFrom(numpy_helper.from_array(blocks.transpose(0, 3, 5, 1, 2, 4).reshape(outputs, -1, 4, 4), weight.name))
    for node in nodes:
        folded = f"{node.name}_blocks"
        fold = helper.make_node("SpaceToDepth", node.input[:1], [folded], folded, blocksize=2)
        node.CopyFrom(
            helper.make_node("Conv", [folded, *node.input[1:]], list(node.output), node.name, pads=[2, 2, 1, 1])
        )
        graph.node.insert([each.name for each in graph.node].index(node.name), fold)


def _attributes(node: onnx.NodeProto) -> dict[str, object]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
