"""A network's graph in eight bits: its convolutions, and the linear layers of its ViT."""

from __future__ import annotations

import logging
import math
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

from mosaic_ir.exporting.int8_convolutions import quantise_convolutions
from mosaic_ir.exporting.int8_vit import quantise_linear_layers

WORTH_HALVING = 16384  # values


def quantised(network: onnx.ModelProto, views: Iterable[np.ndarray], vit_width: int) -> onnx.ModelProto:
    """`views` are typical inputs (1, 4, H, W). `vit_width` is 0 where there is no ViT."""
    logging.disable(logging.WARNING)  # ONNX Runtime advises a preprocessing step that the exporter has done
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "int8.onnx")
            quantise_convolutions(network, path, views)
            if vit_width:
                quantise_linear_layers(onnx.load(path), path, vit_width)
            result = onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)
    del result.graph.value_info[:]
    _halve_other_weights(result.graph)
    return result


def _halve_other_weights(graph: onnx.GraphProto) -> None:
    """Store the large weights that are left in fp16, as the model file does. A runtime widens them on loading."""
    for weight in graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and math.prod(weight.dims) >= WORTH_HALVING:
            name, values = weight.name, onnx.numpy_helper.to_array(weight)
            if np.abs(values).max() < np.finfo(np.float16).max:
                weight.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}_fp16"))
                graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
