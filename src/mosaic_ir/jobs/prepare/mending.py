"""Better labels from a second opinion and from outlines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from mosaic_ir.classes import IGNORE, match_classes
from mosaic_ir.datasets.layouts import mfnet
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.geometry import box_areas, box_intersections, box_ious
from mosaic_ir.jobs.prepare.sources import ours
from mosaic_ir.results import Detections

BOX_CLASSES = ("person", "bicycle", "car", "animal")
MASK_CLASSES = (*mfnet.MASK_CLASSES, "animal")
SURE = 0.95
LEAST_FILL = 0.12  # of its box: a smaller outline has missed the thing
LEAST_KEPT = 0.55  # IoU of a tightened box with the loose one


def corners_of(boxes: Sequence[Box]) -> np.ndarray:
    return np.array([box.xyxy for box in boxes], np.float32).reshape(-1, 4)


def completed(boxes: Sequence[Box], found: Detections, trusted: Sequence[str], doubtful_from: float) -> list[Box]:
    """With the finds that no box covers: sure ones of the `trusted` classes as objects, and the rest in doubt."""
    boxes, found = list(boxes), found[np.argsort(-found.scores)]
    found = found[found.scores >= doubtful_from]
    for name, xyxy, score in zip(found.names, found.boxes, found.scores, strict=True):
        for new in ours([Box(name, tuple(xyxy.tolist()))]):
            alike = corners_of([box for box in boxes if box.name == new.name])
            shared = box_intersections(xyxy[None], alike)[0] / np.minimum(box_areas(alike), box_areas(xyxy)).clip(1)
            if (box_ious(xyxy[None], corners_of(boxes)) < 0.5).all() and box_areas(xyxy) > 0:
                sure = score >= SURE and new.name in trusted and (shared < 0.5).all()
                boxes.append(replace(new, ignored=new.ignored or not sure))
    return boxes


def uncovered(candidates: Sequence[Box], boxes: Sequence[Box]) -> list[Box]:
    shares = box_intersections(corners_of(candidates), corners_of(boxes)).sum(1) / box_areas(corners_of(candidates))
    return [box for box, share in zip(candidates, shares, strict=True) if share < 0.4]


def tightened(box: Box, outline: np.ndarray) -> Box:
    left, top, width, height = cv2.boundingRect(outline.view(np.uint8))
    tight = replace(box, xyxy=(left, top, left + width, top + height))
    return tight if box_ious(corners_of([tight]), corners_of([box]))[0, 0] >= LEAST_KEPT else box


def class_mask(boxes: Sequence[Box], owners: np.ndarray, outlined: Sequence[Box], furnished: bool) -> np.ndarray:
    """`owners` indexes `outlined`. The inside of any other box is unknown, as is all else in a furnished scene."""
    mask = np.full(owners.shape, IGNORE if furnished else 0, np.uint8)
    fills = np.bincount(owners.ravel() + 1, minlength=len(outlined) + 1)[1:] / box_areas(corners_of(outlined)).clip(1)
    good = [box for box, fill in zip(outlined, fills, strict=True) if fill >= LEAST_FILL]
    for box in good:
        mask[_window(box, 4)] = 0
    for box in set(boxes) - set(good):
        mask[_window(box, 1)] = IGNORE
    for index, box in enumerate(outlined):
        if box in good:
            mask[owners == index] = match_classes([box.name], MASK_CLASSES)[0] or 0
    return mask


def _window(box: Box, margin: int) -> tuple[slice, slice]:
    left, top, right, bottom = np.add(box.xyxy, [-margin, -margin, margin, margin]).round().clip(0).astype(int)
    return slice(top, bottom), slice(left, right)
