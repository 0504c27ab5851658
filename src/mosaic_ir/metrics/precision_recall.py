"""Precision, recall and F1 at a score, and how they change with it. All in percent, at IoU 0.5."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mosaic_ir.metrics.matching import Matches

STEPS = np.linspace(0, 1, 101)  # the scores, or the recalls, that a curve is sampled at


@dataclass(frozen=True, eq=False)
class Ranking:
    """The found boxes of many frames that are right or wrong, the surest first."""

    scores: np.ndarray
    hits: np.ndarray
    objects: int  # that were to be found

    @classmethod
    def of(cls, frames: Sequence[Matches], label: int | None = None) -> Ranking:
        """Of one class, or of all together."""

        def own(labels: np.ndarray) -> np.ndarray | bool:
            return label is None or labels == label

        kept = [(frame, frame.counted & own(frame.found.labels)) for frame in frames]
        scores = np.concatenate([frame.found.scores[keep] for frame, keep in kept])
        hits = np.concatenate([frame.hits[keep] for frame, keep in kept])
        order = np.argsort(-scores, kind="stable")
        objects = sum(int((~frame.truth.ignored & own(frame.truth.labels)).sum()) for frame in frames)
        return cls(scores[order], hits[order], objects)

    def at(self, min_score: float) -> dict[str, float]:
        """Precision is absent where no box is that sure, and recall where there was nothing to find."""
        sure = self.hits[self.scores >= min_score]
        right, found = int(sure.sum()), len(sure)
        totals = {"precision": found, "recall": self.objects, "F1": (found + self.objects) / 2}
        return {name: 100 * right / total for name, total in totals.items() if total}

    def best(self) -> dict[str, float]:
        """The highest F1, and a score that gives it: halfway between the last box kept and the first one dropped."""
        if not self.hits.any():
            return {"best F1": 0.0} if self.objects else {}
        following = np.r_[self.scores[1:], min(0, self.scores[-1] - 1e-9)]
        f1 = 200 * self.hits.cumsum() / (np.arange(1, len(self.hits) + 1) + self.objects)
        last = np.argmax(f1 * (following < self.scores))  # no threshold parts equal scores
        return {"best F1": float(f1[last]), "best score": float(self.scores[last] + following[last]) / 2}

    def strictest(self, slack: float) -> float:
        """The highest of STEPS whose F1 is at most `slack` points below that of the best one."""
        f1 = np.array(self.f1_by_score())
        return float(STEPS[f1 >= f1.max() - slack].max())

    def f1_by_score(self) -> list[float]:
        return [self.at(score).get("F1", 0.0) for score in STEPS.tolist()]

    def precision_by_recall(self) -> list[float]:
        """The best precision at each recall or above, whose mean is AP50."""
        right = self.hits.cumsum()
        precision = np.r_[100 * right / np.arange(1, len(right) + 1), 0]
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return envelope[np.searchsorted(right / self.objects, STEPS)].tolist()
