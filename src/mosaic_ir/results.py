"""What a model finds in a pair, on the pair's own grid (`Pair.size_hw`)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False)
class Detections:
    boxes: np.ndarray  # (N, 4) xyxy along pixel edges, as in COCO: a whole frame is (0, 0, W, H)
    scores: np.ndarray  # (N,)
    labels: np.ndarray  # (N,) indices into `classes`
    classes: tuple[str, ...]
    ids: np.ndarray | None = None  # (N,) the track of each, from 1, where a Tracker gave them

    def __post_init__(self) -> None:
        if not self.boxes.shape == (len(self.scores), 4) == (len(self.labels), 4):
            raise ValueError(f"boxes {self.boxes.shape}, scores {self.scores.shape}, labels {self.labels.shape} differ")
        if self.ids is not None and len(self.ids) != len(self):
            raise ValueError(f"{len(self.ids)} ids for {len(self)} boxes")

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, keep: np.ndarray | slice) -> Detections:
        ids = None if self.ids is None else self.ids[keep]
        return replace(self, boxes=self.boxes[keep], scores=self.scores[keep], labels=self.labels[keep], ids=ids)

    @property
    def names(self) -> list[str]:
        return [self.classes[label] for label in self.labels]


@dataclass(frozen=True, eq=False)
class Prediction:
    """A field is None where the model has no head for it."""

    detections: Detections | None = None
    mask: np.ndarray | None = None  # (H, W) uint8 indices into `mask_classes`
    mask_classes: tuple[str, ...] = ()
    saliency: np.ndarray | None = None  # (H, W) float32, 0 to 1
