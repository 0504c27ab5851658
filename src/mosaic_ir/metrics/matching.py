"""Which found box stands for which labelled one, as COCO and the pedestrian benchmarks decide it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mosaic_ir.geometry import box_areas, box_intersections, box_ious
from mosaic_ir.results import Detections

LEAST_OVERLAP = 0.5


class TrueBoxes(Protocol):
    @property
    def xyxy(self) -> np.ndarray: ...
    @property
    def labels(self) -> np.ndarray: ...
    @property
    def ignored(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Matches:
    """One frame. The surest box chooses first, so the matches hold at every threshold."""

    truth: TrueBoxes
    found: Detections  # the surest first
    targets: np.ndarray  # for each found box, the labelled box that it hit, or -1
    counted: np.ndarray  # a found box is neither right nor wrong on an ignored box, or if its class is not labelled

    @property
    def hits(self) -> np.ndarray:
        return self.targets >= 0

    def at(self, min_score: float) -> Matches:
        sure = self.found.scores >= min_score
        return Matches(self.truth, self.found[sure], self.targets[sure], self.counted[sure])

    @property
    def false(self) -> np.ndarray:
        return self.counted & ~self.hits

    @property
    def missed(self) -> np.ndarray:
        """For each labelled box."""
        return ~self.truth.ignored & ~np.isin(np.arange(len(self.truth.labels)), self.targets)


def match_boxes(truth: TrueBoxes, found: Detections, class_count: int) -> Matches:
    """Both number their classes alike. Those of `found` from `class_count` on are not labelled."""
    found = found[np.argsort(-found.scores, kind="stable")]
    alike = found.labels[:, None] == truth.labels
    targets = assign_greedily(box_ious(found.boxes, truth.xyxy) * (alike & ~truth.ignored))
    covered = (box_intersections(found.boxes, truth.xyxy) * (alike & truth.ignored)).max(axis=1, initial=0)
    excused = (covered > 0) & (covered >= LEAST_OVERLAP * box_areas(found.boxes))
    return Matches(truth, found, targets, (targets >= 0) | (~excused & (found.labels < class_count)))


def assign_greedily(overlaps: np.ndarray) -> np.ndarray:
    """Each row in turn takes the free column that it overlaps most, or -1."""
    targets, free = np.full(len(overlaps), -1), np.ones(overlaps.shape[1], bool)
    for index in np.flatnonzero((overlaps >= LEAST_OVERLAP).any(axis=1)):
        if (row := overlaps[index] * free).max() >= LEAST_OVERLAP:
            targets[index] = row.argmax()
            free[targets[index]] = False
    return targets
