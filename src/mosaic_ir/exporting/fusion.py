"""A fusion network as an ONNX graph."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
import onnx
import torch

from mosaic_ir.exporting.tracing import trace
from mosaic_ir.fusion.network import FusionNetwork
from mosaic_ir.models.onnx_file import label, open_session
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import to_display


@torch.no_grad()
def export_fusion(name: str, pairs: Sequence[Pair]) -> tuple[onnx.ModelProto, dict[str, float]]:
    """The graph, and the share of the pixels of `pairs` at which it is within a grey level of the original."""
    network = FusionNetwork.load(name).cpu()
    inputs = {band: torch.zeros(1, 1, 97, 131) for band in ("visible", "thermal")}
    model = trace(network, inputs, ["fused"], {2: "height", 3: "width"})
    label(model, FusionNetwork.kind, {})
    session, same = open_session(model, "cpu"), []
    for pair in pairs:
        blank = np.zeros(pair.size_hw, np.uint8)
        visible = blank if pair.rgb is None else cv2.cvtColor(pair.rgb, cv2.COLOR_RGB2GRAY)
        bands = [
            (band / np.float32(255))[None, None]
            for band in (visible, to_display(pair.thermal.values) if pair.thermal else blank)
        ]
        (copy,) = session.run(None, dict(zip(inputs, bands, strict=True)))
        same.append(np.mean(np.abs(copy - network(*map(torch.from_numpy, bands)).numpy()) < 1 / 255))
    return model, {"pixels": float(np.mean(same))}
