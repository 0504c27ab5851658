"""A model's findings as labels to correct."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mosaic_ir.classes import match_classes
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.polygons import trace
from mosaic_ir.geometry import SizeHW, box_areas, box_ious
from mosaic_ir.results import Detections, Prediction

LEAST_FIT = 0.5  # IoU of an outline's bounds with its box. Tools show the outline in place of the box


def boxes_of(found: Detections, names: Mapping[str, str], size_hw: SizeHW) -> list[Box]:
    """Under the names that `names` gives the model's classes."""
    found = replace(found, boxes=found.boxes.clip(0, np.tile(size_hw[::-1], 2)))
    found = found[box_areas(found.boxes) >= 1]
    rows = zip(found.names, found.boxes.tolist(), found.scores.tolist(), strict=True)
    return [Box(names[name], tuple(xyxy), score=round(score, 3)) for name, xyxy, score in rows if name in names]


def owners_in_mask(boxes: Sequence[Box], prediction: Prediction, names: Mapping[str, str]) -> np.ndarray:
    """(H, W): each pixel's box, or -1. A pixel of the box's class goes to the box that it is most central in."""
    assert prediction.mask is not None
    owners, offsets = np.full(prediction.mask.shape, -1, np.int32), np.full(prediction.mask.shape, np.inf, np.float32)
    labels = dict(zip(names, match_classes(list(names), prediction.mask_classes), strict=True))
    for index, box in enumerate(boxes):
        left, top, right, bottom = map(round, box.xyxy)
        window = np.s_[top:bottom, left:right]
        offset = np.hypot(np.linspace(-1, 1, bottom - top)[:, None], np.linspace(-1, 1, right - left))
        own = [label for name, label in labels.items() if names[name] == box.name and label is not None]
        won = np.isin(prediction.mask[window], own) & (offset < offsets[window])
        owners[window][won], offsets[window][won] = index, offset[won]
    return owners


def outlined(boxes: Sequence[Box], owners: np.ndarray) -> list[Box]:
    """A box stays plain where its pixels make no outline that fits it."""
    return [_with_outline(box, owners == index) for index, box in enumerate(boxes)]


def _with_outline(box: Box, inside: np.ndarray) -> Box:
    if box.ignored or not (outline := trace(inside, rough=True)):
        return box
    fit = box_ious(np.array([Box.around(box.name, outline[0]).xyxy]), np.array([box.xyxy]))[0, 0]
    return replace(box, outline=outline) if fit >= LEAST_FIT else box
