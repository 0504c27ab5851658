"""A network's graph in eight bits: its convolutions, and the linear layers of its ViT."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

from mosaic_ir.exporting.int8_convolutions import quantise_convolutions
from mosaic_ir.exporting.int8_vit import quantise_linear_layers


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
    return result
