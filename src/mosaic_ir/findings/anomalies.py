"""The few hot and cold places of a frame that a thermographer would mark."""

from __future__ import annotations

import numpy as np

from mosaic_ir.findings.finding import Finding
from mosaic_ir.findings.measurements import find_hotspots
from mosaic_ir.thermal import Thermal


def find_anomalies(thermal: Thermal, delta: float | None = None, *, views: np.ndarray | None = None) -> list[Finding]:
    """The most severe first. `delta` replaces the scene's own threshold."""
    return [
        Finding("hot", *s.peak_xy, s.box, s.highest, s.mean, s.surroundings, s.area, s.unit, s.highest - s.surroundings)
        for s in find_hotspots(thermal, delta or 3 * float(np.nanstd(thermal.values)) or 1)[:6]
    ]
