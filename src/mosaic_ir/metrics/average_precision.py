"""COCO's average precision, in percent. Ignored boxes count as its crowds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from mosaic_ir.metrics.matching import Matches

MOST_PER_CLASS = 100  # COCO counts no more of a frame's detections
AT_50, AT_75 = 0, 5  # among the IoU thresholds 0.5, 0.55, ... 0.95
ANY_AREA = (0.0, 1e10)


def average_precision(frames: Sequence[Matches], classes: Sequence[str]) -> dict[str, float]:
    """mAP, AP50 and AP75 over the classes that have a box, and of each such class."""
    if not (present := _labelled_classes(frames)):
        return {}
    precision = _precision(frames, present, [ANY_AREA])[..., 0]
    by_class = {"mAP": precision.mean(axis=0), "AP50": precision[AT_50], "AP75": precision[AT_75]}
    scores = {metric: float(values.mean()) for metric, values in by_class.items()}
    for metric, values in by_class.items():
        scores |= {f"{metric}/{classes[c]}": float(value) for c, value in zip(present, values, strict=True)}
    return scores


def precision_by_area(frames: Sequence[Matches], areas: Sequence[tuple[float, float]]) -> list[dict[str, float]]:
    """mAP and AP50 for each range of areas, over the classes that have a box in it."""
    tables = np.moveaxis(_precision(frames, _labelled_classes(frames), areas), -1, 0)
    known = (table[:, table[AT_50] >= 0] for table in tables)
    return [{"mAP": float(each.mean()), "AP50": float(each[AT_50].mean())} if each.size else {} for each in known]


def _labelled_classes(frames: Sequence[Matches]) -> list[int]:
    return sorted({int(label) for frame in frames for label in frame.truth.labels[~frame.truth.ignored]})


def _precision(frames: Sequence[Matches], labels: list[int], areas: Sequence[tuple[float, float]]) -> np.ndarray:
    """(IoU threshold, class, range of areas). Negative where there is no box to find."""
    truths: list[dict] = []
    results: list[dict] = []
    for image, frame in enumerate(frames, 1):
        truth, found = frame.truth, frame.found[np.isin(frame.found.labels, labels)]
        truths += _annotations(image, truth.xyxy, truth.labels, "iscrowd", truth.ignored.astype(int))
        results += _annotations(image, found.boxes, found.labels, "score", found.scores)
    sets = (_coco(annotations, len(frames), labels) for annotations in (truths, results))
    scorer = COCOeval_faster(*sets, "bbox", print_function=lambda *_: None)
    scorer.params.areaRng, scorer.params.areaRngLbl = [list(area) for area in areas], list(map(str, areas))
    # A flock or a car park can hold more objects than that, and all of them must be able to count.
    most = max(np.bincount(frame.truth.labels[~frame.truth.ignored]).max(initial=0) for frame in frames)
    scorer.params.maxDets = [MOST_PER_CLASS if most <= MOST_PER_CLASS else 3 * int(most)]
    scorer.evaluate()
    scorer.accumulate()
    return 100 * np.asarray(scorer.eval["precision"])[..., 0].mean(axis=1)


def _coco(annotations: list[dict], frames: int, labels: list[int]) -> COCO:
    return COCO(
        {
            "images": [{"id": image + 1} for image in range(frames)],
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
