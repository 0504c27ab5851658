"""How far two models' predictions for the same frames agree."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mosaic_ir.geometry import box_ious
from mosaic_ir.results import Detections, Prediction

SURE, LIKELY = 0.5, 0.25  # a box that one model is sure of must be likely for the other


def agreement(originals: Sequence[Prediction], copies: Sequence[Prediction]) -> dict[str, float]:
    """A share from 0 to 1 for each kind of output that there was something to compare of."""
    same: dict[str, list[np.ndarray]] = {"boxes": [], "mask pixels": [], "saliency pixels": []}
    for a, b in zip(originals, copies, strict=True):
        if a.detections is not None and b.detections is not None:
            same["boxes"] += [_found_again(a.detections, b.detections), _found_again(b.detections, a.detections)]
        if a.mask is not None and b.mask is not None:
            same["mask pixels"].append((a.mask == b.mask).ravel())
        if a.saliency is not None and b.saliency is not None:
            same["saliency pixels"].append((np.abs(a.saliency - b.saliency) < 0.2).ravel())
    return {kind: float(np.concatenate(parts).mean()) for kind, parts in same.items() if sum(map(len, parts))}


def _found_again(own: Detections, other: Detections) -> np.ndarray:
    own, other = own[own.scores >= SURE], other[other.scores >= LIKELY]
    return ((box_ious(own.boxes, other.boxes) > 0.5) & (own.labels[:, None] == other.labels)).any(1)
