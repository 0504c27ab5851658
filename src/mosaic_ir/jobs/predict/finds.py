"""What was found in a frame, with what the thermal band measured there. Boxes are xyxy on the pair's grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.findings import find_anomalies
from mosaic_ir.findings.measurements import Measurement, measure_boxes
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import Mark
from mosaic_ir.results import Detections

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Find:
    box: Box
    label: str
    score: float
    measured: Measurement | None
    band_boxes: dict[str, Box]  # in each band's own pixels, where those differ from the grid

    @property
    def mark(self) -> Mark:
        return Mark(self.box, self.label, self.score, _worded(self.measured) if self.measured else "")


@dataclass(frozen=True)
class HotFind:
    box: Box
    measured: Measurement
    surroundings: float

    @property
    def mark(self) -> Mark:
        return Mark(self.box, "hot spot", note=f"{_worded(self.measured)}, surroundings {self.surroundings:.1f}")


def detections_in(pair: Pair, detections: Detections) -> list[Find]:
    boxes = detections.boxes
    in_thermal = pair.boxes_to_thermal(boxes)
    # Measured on the band as it was recorded, since resampling lowers peaks.
    measured = measure_boxes(pair.thermal, in_thermal) if pair.thermal else [None] * len(boxes)
    bands = {"rgb": pair.boxes_to_rgb(boxes), "thermal": in_thermal} if pair.rig else {}
    return [
        Find(_box(boxes[i]), name, round(float(score), 5), measured[i], {key: _box(bands[key][i]) for key in bands})
        for i, (name, score) in enumerate(zip(detections.names, detections.scores, strict=True))
    ]


def hotspots_in(pair: Pair, delta: float | None, views: np.ndarray | None = None) -> list[HotFind]:
    if pair.thermal is None:
        raise MosaicError("hot spots need a thermal band. Add --ir, or leave --hotspots out.")
    return [
        HotFind(
            _box(pair.boxes_from_thermal(spot.box)[0]),
            Measurement(spot.value, spot.mean, spot.unit),
            spot.surroundings,
        )
        for spot in find_anomalies(pair.thermal, delta, kinds=("hot",), views=views)
    ]


def _box(xyxy: np.ndarray) -> Box:
    left, top, right, bottom = (round(float(edge), 2) for edge in xyxy)
    return left, top, right, bottom


def _worded(measured: Measurement) -> str:
    unit = "°C" if measured.unit == "celsius" else measured.unit
    return f"highest {measured.highest:.1f} {unit}, mean {measured.mean:.1f}"
