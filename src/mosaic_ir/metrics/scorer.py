"""Every score that a frame's labels and a prediction allow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from mosaic_ir.classes import match_classes
from mosaic_ir.metrics.average_precision import AveragePrecision, TrueBoxes
from mosaic_ir.metrics.miss_rate import MissRate
from mosaic_ir.metrics.saliency import SaliencyScores
from mosaic_ir.metrics.segmentation import Confusion
from mosaic_ir.pair import Pair
from mosaic_ir.results import Detections, Prediction


class Labelled(Protocol):
    @property
    def pair(self) -> Pair: ...
    @property
    def boxes(self) -> TrueBoxes | None: ...
    @property
    def mask(self) -> np.ndarray | None: ...
    @property
    def saliency(self) -> np.ndarray | None: ...


class Scorer:
    """Scores over the data's classes. A prediction's own classes are matched to them by name.

    `compute` gives mAP, AP50, AP75, MR, mIoU and mAcc in percent; S, adpE, adpF and MAE from 0 to 1; and one class's
    share of a mean as in "AP50/person". A score that nothing was measured for is absent.
    """

    def __init__(self, box_classes: Sequence[str] = (), mask_classes: Sequence[str] = (), miss_rate: bool = False):
        self._boxes = AveragePrecision(tuple(box_classes))
        self._masks = Confusion(tuple(mask_classes))
        self._saliency = SaliencyScores()
        (person,) = match_classes(["person"], box_classes)
        self._misses = MissRate(person) if miss_rate and person is not None else None

    def update(self, truth: Labelled, found: Prediction) -> None:
        if truth.boxes is not None and found.detections is not None:
            self.update_boxes(truth.pair.name, truth.boxes, found.detections)
        if truth.mask is not None and found.mask is not None:
            self._masks.update(truth.mask, _renumbered(found.mask, found.mask_classes, self._masks.classes))
        if truth.saliency is not None and found.saliency is not None:
            self._saliency.update(truth.saliency, found.saliency)

    def update_boxes(self, name: str, truth: TrueBoxes, found: Detections) -> None:
        classes = tuple(self._boxes.classes)
        table = [-1 if label is None else label for label in match_classes(found.classes, classes)]
        labels = np.array(table, np.int64)[found.labels]
        found = Detections(found.boxes, found.scores, labels, classes)[labels >= 0]
        self._boxes.update(name, truth, found)
        if self._misses:
            self._misses.update(name, truth, found)

    def merge(self, other: Scorer) -> None:
        """Take in the frames that another scorer saw. The result does not depend on how they were shared out."""
        self._boxes.merge(other._boxes)
        self._masks.merge(other._masks)
        self._saliency.merge(other._saliency)
        if self._misses and other._misses:
            self._misses.merge(other._misses)

    def compute(self) -> dict[str, float]:
        misses = self._misses.compute() if self._misses else {}
        return misses | self._boxes.compute() | self._masks.compute() | self._saliency.compute()


def _renumbered(mask: np.ndarray, own: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """A class that the data does not label is its background, where it has one, and otherwise wrong."""
    (background,) = match_classes(["background"], classes)
    table = np.full(256, len(classes), np.uint8)
    for index, label in enumerate(match_classes(own, classes)):
        table[index] = next(choice for choice in (label, background, len(classes)) if choice is not None)
    return table[mask]
