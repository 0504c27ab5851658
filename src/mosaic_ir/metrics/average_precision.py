"""COCO's average precision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from mosaic_ir.results import Detections

MOST_PER_CLASS = 100  # COCO counts no more of a frame's detections
AT_50, AT_75 = 0, 5  # among the IoU thresholds 0.5, 0.55, ... 0.95


class TrueBoxes(Protocol):
    @property
    def xyxy(self) -> np.ndarray: ...
    @property
    def labels(self) -> np.ndarray: ...
    @property
    def ignored(self) -> np.ndarray: ...


class AveragePrecision:
    """mAP, AP50 and AP75 in percent, over the classes that have a box. Ignored boxes count as COCO's crowds."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = classes
        self._frames: list[tuple[str, TrueBoxes, Detections]] = []

    def update(self, name: str, truth: TrueBoxes, found: Detections) -> None:
        self._frames.append((name, truth, found))

    def merge(self, other: AveragePrecision) -> None:
        self._frames += other._frames

    def compute(self) -> dict[str, float]:
        present = sorted({int(label) for _, truth, _ in self._frames for label in truth.labels[~truth.ignored]})
        if not present:
            return {}
        precision = 100 * self._precision(present).mean(axis=1)  # (IoU threshold, class)
        by_class = {"mAP": precision.mean(axis=0), "AP50": precision[AT_50], "AP75": precision[AT_75]}
        scores = {metric: float(values.mean()) for metric, values in by_class.items()}
        for metric, values in by_class.items():
            scores |= {f"{metric}/{self.classes[c]}": float(v) for c, v in zip(present, values, strict=True)}
        return scores

    def _precision(self, labels: list[int]) -> np.ndarray:
        """(IoU threshold, recall, class)."""
        truths: list[dict] = []
        results: list[dict] = []
        # Equal scores rank in the order of the frames, which must not depend on who scored them when.
        for image, (_, truth, found) in enumerate(sorted(self._frames, key=lambda frame: frame[0]), 1):
            truths += _annotations(image, truth.xyxy, truth.labels, "iscrowd", truth.ignored.astype(int))
            results += _annotations(image, found.boxes, found.labels, "score", found.scores)
        sets = (self._coco(annotations, labels) for annotations in (truths, results))
        scorer = COCOeval_faster(*sets, "bbox", print_function=lambda *_: None)
        scorer.params.areaRng, scorer.params.areaRngLbl = [[0, 1e10]], ["all"]
        scorer.params.maxDets = [MOST_PER_CLASS]
        scorer.evaluate()
        scorer.accumulate()
        return np.asarray(scorer.eval["precision"])[..., 0, 0]

    def _coco(self, annotations: list[dict], labels: list[int]) -> COCO:
        return COCO(
            {
                "images": [{"id": image + 1} for image in range(len(self._frames))],
                "categories": [{"id": label + 1} for label in labels],
                "annotations": [{"id": number, **item} for number, item in enumerate(annotations, 1)],
            }
        )


def _annotations(image: int, xyxy: np.ndarray, labels: np.ndarray, key: str, values: np.ndarray) -> list[dict]:
    rows = zip(xyxy.tolist(), labels.tolist(), values.tolist(), strict=True)
    return [
        {
            "image_id": image,
            "category_id": label + 1,
            "bbox": [x0, y0, x1 - x0, y1 - y0],
            "area": (x1 - x0) * (y1 - y0),
            key: value,
        }
        for (x0, y0, x1, y1), label, value in rows
    ]
