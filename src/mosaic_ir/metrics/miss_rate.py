"""The log-average miss rate of the Caltech and KAIST pedestrian benchmarks."""

from __future__ import annotations

import numpy as np

from mosaic_ir.geometry import box_areas, box_intersections, box_ious
from mosaic_ir.metrics.average_precision import TrueBoxes
from mosaic_ir.results import Detections

LEAST_OVERLAP = 0.5
FALSE_ALARMS_PER_FRAME = np.logspace(-2, 0, 9).round(4)  # rounded as in the benchmark's script


class MissRate:
    """MR in percent, for one class. Which people count is up to the labels: see `TrueBoxes.ignored`."""

    def __init__(self, label: int) -> None:
        self.label = label
        self._people = 0
        self._frames: list[tuple[str, np.ndarray, np.ndarray]] = []  # name, scores, and which of them are hits

    def update(self, name: str, truth: TrueBoxes, found: Detections) -> None:
        found = found[found.labels == self.label]
        found = found[np.argsort(-found.scores, kind="stable")]
        own = truth.labels == self.label
        people, regions = truth.xyxy[own & ~truth.ignored], truth.xyxy[own & truth.ignored]
        hits = _match(found.boxes, people)
        covered = box_intersections(found.boxes, regions).max(axis=1, initial=0)
        counted = hits | (covered == 0) | (covered < LEAST_OVERLAP * box_areas(found.boxes))
        self._people += len(people)
        self._frames.append((name, found.scores[counted], hits[counted]))

    def merge(self, other: MissRate) -> None:
        self._people += other._people
        self._frames += other._frames

    def compute(self) -> dict[str, float]:
        if not self._people:
            return {}
        _, scores, hits = zip(*sorted(self._frames, key=lambda frame: frame[0]), strict=True)
        ranked = np.concatenate(hits)[np.argsort(-np.concatenate(scores), kind="stable")]
        missed = 1 - np.r_[0, ranked.cumsum()] / self._people
        false_alarms = (~ranked).cumsum() / len(self._frames)
        rates = missed[np.searchsorted(false_alarms, FALSE_ALARMS_PER_FRAME, side="right")]
        return {"MR": float(100 * rates.prod() ** (1 / len(rates)))}


def _match(boxes: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Each box in turn takes the free person that it overlaps most."""
    overlaps = box_ious(boxes, people)
    hits = np.zeros(len(boxes), bool)
    for index, row in enumerate(overlaps):
        if row.max(initial=0) >= LEAST_OVERLAP:
            hits[index] = True
            overlaps[:, row.argmax()] = 0
    return hits
