"""Every score that a frame's labels and a prediction allow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mosaic_ir.classes import IGNORE, match_classes
from mosaic_ir.metrics.average_precision import average_precision
from mosaic_ir.metrics.box_errors import BoxErrors, box_errors
from mosaic_ir.metrics.matching import Matches, TrueBoxes, match_boxes
from mosaic_ir.metrics.miss_rate import log_average_miss_rate
from mosaic_ir.metrics.precision_recall import Ranking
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


@dataclass(frozen=True, eq=False)
class FrameErrors:
    matches: Matches | None = None
    wrong: np.ndarray | None = None  # (H, W) bool: the pixels of the wrong class, or else of the wrong saliency


class Scorer:
    """Scores over the data's classes. A prediction's own classes are matched to them by name.

    `compute` gives mAP, AP50, AP75, MR, mIoU and mAcc in percent; precision, recall and F1 over all boxes at
    `min_score` in percent, with the "best F1" and the "best score" that gives it; S, adpE, adpF and MAE from 0 to 1;
    and one class's own score as in "AP50/person". A score that nothing was measured for is absent.
    """

    def __init__(
        self,
        box_classes: Sequence[str] = (),
        mask_classes: Sequence[str] = (),
        miss_rate: bool = False,
        min_score: float = 0.5,
    ) -> None:
        self.box_classes, self.min_score, self._miss_rate = tuple(box_classes), min_score, miss_rate
        self._boxes: list[tuple[str, Matches]] = []
        self._masks = Confusion(tuple(mask_classes))
        self._saliency = SaliencyScores()

    def update(self, truth: Labelled, found: Prediction) -> FrameErrors:
        matches = wrong = None
        if truth.boxes is not None and found.detections is not None:
            matches = self.update_boxes(truth.pair.name, truth.boxes, found.detections)
        if truth.saliency is not None and found.saliency is not None:
            self._saliency.update(truth.saliency, found.saliency)
            wrong = truth.saliency != (found.saliency > 0.5)
        if truth.mask is not None and found.mask is not None:
            mask = _renumbered(found.mask, found.mask_classes, self._masks.classes)
            self._masks.update(truth.mask, mask)
            wrong = (truth.mask != mask) & (truth.mask != IGNORE)
        return FrameErrors(matches, wrong)

    def update_boxes(self, name: str, truth: TrueBoxes, found: Detections) -> Matches:
        """Classes that the data lacks are numbered after its own. They count only as what an object was taken for."""
        known, places = len(self.box_classes), match_classes(found.classes, self.box_classes)
        table = np.array([known + own if place is None else place for own, place in enumerate(places)], np.int64)
        found = Detections(found.boxes, found.scores, table[found.labels], (*self.box_classes, *found.classes))
        self._boxes.append((name, matches := match_boxes(truth, found, known)))
        return matches

    def merge(self, other: Scorer) -> None:
        """Take in the frames that another scorer saw. The result does not depend on how they were shared out."""
        self._boxes += other._boxes
        self._masks.merge(other._masks)
        self._saliency.merge(other._saliency)

    def compute(self) -> dict[str, float]:
        return self._box_scores() | self._masks.compute() | self._saliency.compute()

    def ranking(self) -> Ranking:
        return Ranking.of(self._frames())

    def box_errors(self) -> BoxErrors | None:
        frames = self._frames()
        labelled = any((~frame.truth.ignored).any() for frame in frames)
        return box_errors(frames, self.box_classes, self.min_score) if labelled else None

    def _frames(self) -> list[Matches]:
        """Equal scores rank in the order of the frames, which must not depend on who scored them when."""
        return [matches for _, matches in sorted(self._boxes, key=lambda frame: frame[0])]

    def _box_scores(self) -> dict[str, float]:
        frames = self._frames()
        if not (scores := average_precision(frames, self.box_classes)):
            return {}
        (person,) = match_classes(["person"], self.box_classes)
        if self._miss_rate and person is not None and (people := Ranking.of(frames, person)).objects:
            scores = {"MR": log_average_miss_rate(people, len(frames))} | scores
        for label in (None, *range(len(self.box_classes))):
            ranking, ending = Ranking.of(frames, label), "" if label is None else f"/{self.box_classes[label]}"
            scores |= {name + ending: value for name, value in (ranking.at(self.min_score) | ranking.best()).items()}
        return scores


def _renumbered(mask: np.ndarray, own: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """A class that the data does not label is its background, where it has one, and otherwise wrong."""
    (background,) = match_classes(["background"], classes)
    table = np.full(256, len(classes), np.uint8)
    for index, label in enumerate(match_classes(own, classes)):
        table[index] = next(choice for choice in (label, background, len(classes)) if choice is not None)
    return table[mask]
