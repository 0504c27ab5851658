"""What was found in a frame, with what the thermal band measured there. Boxes are xyxy on the pair's grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.findings import find_anomalies
from mosaic_ir.jobs.predict.named_file import Box, rounded
from mosaic_ir.measurements import Measurement, measure_boxes
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import Mark
from mosaic_ir.report.readings import Reading, worded
from mosaic_ir.results import Detections


@dataclass(frozen=True)
class Find:
    box: Box
    label: str
    score: float
    measured: Measurement | None
    band_boxes: dict[str, Box]  # in each band's own pixels, where those differ from the grid
    file_box: Box | None = None  # in the named file's

    @property
    def mark(self) -> Mark:
        if not (measured := self.measured):
            return Mark(self.box, self.label, self.score)
        note = f"highest {worded(measured.highest, measured.unit)}, mean {worded(measured.mean, measured.unit)}"
        return Mark(self.box, self.label, self.score, note)


@dataclass(frozen=True)
class HotFind:
    box: Box
    measured: Measurement
    surroundings: float
    reading: Reading | None = None
    peak_xy: tuple[int, int] | None = None  # in the thermal band's own pixels
    file_box: Box | None = None

    @property
    def mark(self) -> Mark:
        mean, around = (worded(value, self.measured.unit) for value in (self.measured.mean, self.surroundings))
        return Mark(self.box, "hot spot", note=f"mean {mean}, surroundings {around}", reading=self.reading)


def detections_in(pair: Pair, detections: Detections) -> list[Find]:
    boxes = detections.boxes
    in_thermal = pair.boxes_to_thermal(boxes)
    # Measured on the band as it was recorded, since resampling lowers peaks.
    measured = measure_boxes(pair.thermal, in_thermal) if pair.thermal else [None] * len(boxes)
    bands = {"rgb": pair.boxes_to_rgb(boxes), "thermal": in_thermal} if pair.rig else {}
    return [
        Find(
            rounded(boxes[i]), name, round(float(score), 5), measured[i], {key: rounded(bands[key][i]) for key in bands}
        )
        for i, (name, score) in enumerate(zip(detections.names, detections.scores, strict=True))
    ]


def hotspots_in(pair: Pair, delta: float | None, views: np.ndarray | None = None) -> list[HotFind]:
    """With no `delta`, the scene sets the threshold."""
    if pair.thermal is None:
        raise MosaicError("hot spots need a thermal band. Add --ir, or leave --hotspots out.")
    spots = []
    for spot in find_anomalies(pair.thermal, delta, kinds=("hot",), views=views):
        box, centre = map(rounded, pair.boxes_from_thermal([spot.box, [spot.x + 0.5, spot.y + 0.5] * 2]))
        reading = Reading(centre[:2], spot.value, spot.delta, spot.unit, spot.severity)
        spots.append(
            HotFind(box, Measurement(spot.value, spot.mean, spot.unit), spot.surroundings, reading, (spot.x, spot.y))
        )
    return spots
