"""Mean intersection over union, and mean accuracy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


class Confusion:
    """mIoU and mAcc in percent, from one matrix over all frames. The background is a class like any other.

    The means are over the classes that occur in the labels, so that no prediction can change which those are.
    """

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = classes
        self._counts = np.zeros((len(classes), len(classes) + 1), np.int64)  # the last column: no class of these

    def update(self, truth: np.ndarray, found: np.ndarray) -> None:
        """A true id past the classes is ignored; a found one is wrong."""
        rows, columns = self._counts.shape
        counted = truth < rows
        cells = truth[counted].astype(np.int32) * columns + np.minimum(found[counted], rows)
        self._counts += np.bincount(cells, minlength=rows * columns).reshape(rows, columns)

    def merge(self, other: Confusion) -> None:
        self._counts += other._counts

    def compute(self) -> dict[str, float]:
        hits, true = self._counts.diagonal(), self._counts.sum(axis=1)
        if not true.any():
            return {}
        scores: dict[str, float] = {}
        for metric, totals in (("mIoU", true + self._counts.sum(axis=0)[:-1] - hits), ("mAcc", true)):
            by_class = {f"{metric}/{self.classes[c]}": float(100 * hits[c] / totals[c]) for c in true.nonzero()[0]}
            scores |= {metric: float(np.mean(list(by_class.values()))), **by_class}
        return scores
