"""Values read off a measured thermal band, in its own pixels and its own unit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.findings.anomalies import find_anomalies
from mosaic_ir.thermal import Thermal, Unit


@dataclass(frozen=True)
class Measurement:
    highest: float
    mean: float
    unit: Unit


@dataclass(frozen=True)
class Hotspot:
    box: tuple[int, int, int, int]  # xyxy along pixel edges
    peak_xy: tuple[int, int]
    highest: float
    mean: float
    surroundings: float  # the level of what lies around the region
    area: int  # pixels
    unit: Unit


def measure_boxes(thermal: Thermal, boxes: ArrayLike) -> list[Measurement | None]:
    """Over the pixels that each xyxy box touches. None where the band is not measured or has no data."""
    found: list[Measurement | None] = []
    for box in np.reshape(boxes, (-1, 4)).round(3).clip(0):
        (left, top), (right, bottom) = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
        inside = thermal.values[top:bottom, left:right]
        inside = inside[np.isfinite(inside)]
        known = thermal.measured and inside.size
        found.append(Measurement(float(inside.max()), float(inside.mean(dtype=float)), thermal.unit) if known else None)
    return found


def find_hotspots(thermal: Thermal, delta: float) -> list[Hotspot]:
    """The regions at least `delta` warmer than their surroundings, the most outstanding first."""
    return [
        Hotspot(each.box, (each.x, each.y), each.value, each.mean, each.surroundings, each.area, each.unit)
        for each in find_anomalies(thermal, delta, kinds=("hot",))
    ]
