"""The steps around the network: `models.scaling` before it, and the way back to the frame's pixels after it."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto
from onnx.helper import make_graph, make_model, make_tensor_value_info

from mosaic_ir.exporting.symbols import Graph, Symbol
from mosaic_ir.inference.backend import Contract
from mosaic_ir.inference.onnx_backend import INNER
from mosaic_ir.inference.tiling import MULTIPLE
from mosaic_ir.models import scaling

FRAME = ["height", "width"]


def framed(network: onnx.ModelProto, contract: Contract) -> onnx.ModelProto:
    """From recorded frames to boxes, a mask and saliency in their pixels."""
    inner, graph = onnx.compose.add_prefix_graph(network.graph, INNER), Graph()
    rgb: Any = Symbol(graph, "rgb", np.zeros((1, 1, 3), np.uint8))
    thermal: Any = Symbol(graph, "thermal", np.zeros((1, 1), np.float32))
    frame_hw = thermal.shape
    view_hw = _fitted(frame_hw, contract)
    visible = _as_planes(scaling.scale_visible(scaling.resized(rgb, view_hw)))
    warmth = _as_planes(scaling.resized(scaling.scale_thermal(thermal), view_hw))
    visible.then("Concat", warmth, axis=1, name=f"{INNER}bands")
    graph.nodes += inner.node
    outputs = _results(graph, inner, frame_hw, view_hw)
    inputs = [
        make_tensor_value_info("rgb", TensorProto.UINT8, [*FRAME, 3]),
        make_tensor_value_info("thermal", TensorProto.FLOAT, FRAME),
    ]
    weights = [*graph.constants, *inner.initializer]
    whole = make_graph(graph.nodes, "mosaic", inputs, outputs, weights, value_info=[*inner.input, *inner.output])
    return make_model(
        whole, opset_imports=network.opset_import, ir_version=network.ir_version, producer_name="mosaic-ir"
    )


def _fitted(frame_hw: Any, contract: Contract) -> Any:
    """As `tiling.fitted`."""
    sides = frame_hw * contract.size / (frame_hw if contract.square else np.maximum(*frame_hw))
    return np.maximum(MULTIPLE * (sides / MULTIPLE + 0.5).astype(np.int64), 2 * MULTIPLE)


def _results(graph: Graph, inner: onnx.GraphProto, frame_hw: Symbol, view_hw: Symbol) -> list[onnx.ValueInfoProto]:
    given = {value.name.removeprefix(INNER): value for value in inner.output}
    raw = {name: Symbol(graph, value.name, np.float32(0)) for name, value in given.items()}
    outputs = []

    def give(name: str, batched: Symbol, kind: int, shape: list[Any]) -> None:
        batched.then("Squeeze", [0], name=name)
        outputs.append(make_tensor_value_info(name, kind, shape))

    def enlarged(logits: Symbol) -> Symbol:
        return logits.then("Resize", None, None, frame_hw, mode="linear", axes=[2, 3])

    if "boxes" in raw:
        rows = given["boxes"].type.tensor_type.shape.dim[1].dim_value or "rows"
        zoom = (frame_hw / view_hw).astype(np.float32)[[1, 0, 1, 0]]
        give("boxes", raw["boxes"] * zoom, TensorProto.FLOAT, [rows, 4])
        give("scores", raw["scores"], TensorProto.FLOAT, [rows])
        give("labels", raw["labels"], TensorProto.INT64, [rows])
    if "mask_logits" in raw:
        strongest = enlarged(raw["mask_logits"]).then("ArgMax", axis=1, keepdims=0)
        give("mask", strongest.astype(np.uint8), TensorProto.UINT8, FRAME)
    if "saliency_logits" in raw:
        give(
            "saliency", enlarged(raw["saliency_logits"]).then("Sigmoid").then("Squeeze", [1]), TensorProto.FLOAT, FRAME
        )
    return outputs


def _as_planes(image: Any) -> Symbol:
    """From (H, W) or (H, W, C) to (1, C, H, W)."""
    if image.ndim == 2:
        return image.then("Unsqueeze", [0, 1])
    return image.then("Transpose", perm=[2, 0, 1]).then("Unsqueeze", [0])


# The two steps of the scaling that OpenCV does for arrays.
@scaling.resized.register(Symbol)
def _resized(image: Any, size_hw: Symbol) -> Any:  # type: ignore[misc]
    added = [0] if image.ndim == 3 else [0, 3]
    batch = image.astype(np.float32).then("Unsqueeze", added)
    result = batch.then("Resize", None, None, size_hw, mode="linear", antialias=1, axes=[1, 2]).then("Squeeze", added)
    return result.then("Round").astype(np.uint8) if image.dtype == np.uint8 else result


scaling.asinh.register(Symbol, np.arcsinh)


@scaling.looked_up.register(Symbol)
def _looked_up(image: Any, table: object) -> Any:  # type: ignore[misc]
    return image.graph.add("Gather", [table, image.astype(np.int32)], image.example.astype(np.float32))
