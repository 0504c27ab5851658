"""Where a detector's errors lie: between which classes, at which sizes and at which scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mosaic_ir.geometry import box_areas, box_ious
from mosaic_ir.metrics.average_precision import precision_by_area
from mosaic_ir.metrics.matching import Matches, assign_greedily
from mosaic_ir.metrics.precision_recall import Ranking

SIDES = (0, 16, 32, 96, 1e5)  # of a square of the box's area. COCO's sizes, with its small ones parted in two
SIZES = ("under 16 px", "16 to 32 px", "32 to 96 px", "over 96 px")


@dataclass(frozen=True)
class Curves:
    """Each has 101 values, from 0 to 1 in steps of 0.01."""

    precision_by_recall: list[float]
    f1_by_score: list[float]


@dataclass(frozen=True)
class Cell:
    """Of the confusion matrix. A miss has no `found` class, and a false box on nothing no `labelled` one."""

    labelled: str | None
    found: str | None
    count: int


@dataclass(frozen=True)
class SizeRow:
    size: str
    objects: int
    missed: int
    false: int
    scores: dict[str, float]


@dataclass(frozen=True)
class BoxErrors:
    curves: dict[str, Curves]  # of each class that has a box
    confusion: list[Cell]
    sizes: list[SizeRow]


def box_errors(frames: Sequence[Matches], classes: Sequence[str], min_score: float) -> BoxErrors:
    rankings = {name: Ranking.of(frames, label) for label, name in enumerate(classes)}
    curves = {name: Curves(r.precision_by_recall(), r.f1_by_score()) for name, r in rankings.items() if r.objects}
    cells = Counter(cell for frame in frames for cell in _outcomes(frame.at(min_score)))
    return BoxErrors(curves, [Cell(*cell, count) for cell, count in cells.most_common()], _by_size(frames, min_score))


def _outcomes(frame: Matches) -> Iterator[tuple[str | None, str | None]]:
    """A missed object with a box of another class on it was mistaken for that class."""
    classes, wrong, missed = frame.found.classes, frame.found[~frame.hits], np.flatnonzero(frame.missed)
    targets = assign_greedily(box_ious(wrong.boxes, frame.truth.xyxy[missed]))
    yield from ((name, name) for name in frame.found[frame.hits].names)
    for name, target, counted in zip(wrong.names, targets, frame.counted[~frame.hits], strict=True):
        if target >= 0 or counted:
            yield classes[frame.truth.labels[missed[target]]] if target >= 0 else None, name
    yield from ((classes[label], None) for label in frame.truth.labels[np.delete(missed, targets[targets >= 0])])


def _by_size(frames: Sequence[Matches], min_score: float) -> list[SizeRow]:
    def count(boxes: Iterator[np.ndarray]) -> list[int]:
        return np.histogram(np.sqrt(box_areas(np.concatenate(list(boxes)))), SIDES)[0].tolist()

    sure = [frame.at(min_score) for frame in frames]
    objects = count(frame.truth.xyxy[~frame.truth.ignored] for frame in sure)
    missed = count(frame.truth.xyxy[frame.missed] for frame in sure)
    false = count(frame.found.boxes[frame.false] for frame in sure)
    precisions = precision_by_area(frames, [(low**2, high**2) for low, high in pairwise(SIDES)])
    return [
        SizeRow(size, total, lost, extra, {"recall": 100 - 100 * lost / total, **precision} if total else {})
        for size, total, lost, extra, precision in zip(SIZES, objects, missed, false, precisions, strict=True)
        if total or extra
    ]
