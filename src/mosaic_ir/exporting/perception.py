"""A MOSAIC model as one ONNX graph, from recorded frames to results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import cycle

import numpy as np
import onnx
import torch

from mosaic_ir.exporting.agreement import LIKELY, agreement
from mosaic_ir.exporting.framing import framed
from mosaic_ir.exporting.int8 import quantised
from mosaic_ir.exporting.int8_vit import even_out
from mosaic_ir.exporting.rewrites import rewrite
from mosaic_ir.exporting.tracing import trace
from mosaic_ir.inference.backend import Contract
from mosaic_ir.inference.predictor import SIZES, Predictor
from mosaic_ir.inference.tiling import MULTIPLE, fitted
from mosaic_ir.inference.torch_backend import TorchBackend
from mosaic_ir.models.onnx_file import label, open_session
from mosaic_ir.models.scaling import scaled_bands
from mosaic_ir.pair import Pair
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.results import Detections, Prediction

SMOOTHING_VIEWS = 8
# Gains of the four bands: cold things in place of warm ones, each band alone, and more contrast.
VARIATIONS = np.array([[1, 1, 1, -1], [0, 0, 0, 1], [1, 1, 1, 0], [1.2, 1.2, 1.2, 1.2]], np.float32)


def export_perception(
    name: str, pairs: Sequence[Pair], size: int | None, calibration: Sequence[Pair] = ()
) -> tuple[onnx.ModelProto, dict[str, float]]:
    """The graph, and how far it agrees with the original on `pairs`. With `calibration` frames, it is quantised."""
    backend = TorchBackend.load(name, "cpu")
    original = Predictor(backend, name, size)
    network, contract = backend.network, replace(backend.contract, size=original.size)
    wanted = [original.predict(pair, LIKELY, tile=False) for pair in pairs]
    views = _views(calibration, contract)
    if views and network.backbone.vit:
        even_out(network, views[:: -(-len(views) // SMOOTHING_VIEWS)])
    rewrite(network)
    example = torch.zeros(1, 4, 5 * MULTIPLE, 7 * MULTIPLE)
    free = {
        axis: MULTIPLE * torch.export.Dim(side, min=2, max=SIZES[-1] // MULTIPLE)
        for axis, side in ((2, "rows"), (3, "columns"))
    }
    graph = trace(network, {"bands": example}, list(network(example)), free)
    model = framed(quantised(graph, views, network.backbone.width) if views else graph, contract)
    label(model, Mosaic.kind, asdict(contract))

    session = open_session(model, "cpu")
    names = [output.name for output in session.get_outputs()]
    found = []
    for pair in pairs:
        out = dict(zip(names, session.run(None, _frames(pair)), strict=True))
        boxes = Detections(out["boxes"], out["scores"], out["labels"], contract.box_classes) if "boxes" in out else None
        found.append(Prediction(boxes, out.get("mask"), contract.mask_classes, out.get("saliency")))
    return model, agreement(wanted, found)


def _views(pairs: Sequence[Pair], contract: Contract) -> list[np.ndarray]:
    """Each frame as it is and in one variation, since the ranges must also hold for frames of other kinds."""
    views = []
    for pair, gains in zip(pairs, cycle(VARIATIONS)):
        view_hw = fitted(pair.size_hw, contract.size, contract.square)
        view = scaled_bands(pair.rgb, _frames(pair)["thermal"], view_hw).transpose(2, 0, 1)[None].copy()
        views += [view, view * gains[:, None, None]]
    return views


def _frames(pair: Pair) -> dict[str, np.ndarray]:
    """The graph's inputs, in which a missing band is zeros."""
    return {
        "rgb": np.zeros((*pair.size_hw, 3), np.uint8) if pair.rgb is None else pair.rgb,
        "thermal": pair.thermal.values if pair.thermal else np.zeros(pair.size_hw, np.float32),
    }
