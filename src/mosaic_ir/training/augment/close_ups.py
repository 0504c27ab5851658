"""A small part of a thermal frame as a frame of its own: walls, lamps and machines, as an inspector sees them."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from mosaic_ir.classes import IGNORE
from mosaic_ir.datasets.sample import Boxes, Example
from mosaic_ir.geometry import box_areas, box_intersections
from mosaic_ir.pair import Pair

ZOOMS = (2, 8)
TRIES = 8
LEAST_SIDE = 40  # pixels: a smaller object would only be enlarged to a blot


def close_up(example: Example, rng: Generator) -> Example:
    """The window with the most contrast among a few that cut no object. Failing that, the frame as it is."""
    if example.pair.thermal is None or example.boxes is None:
        return example
    values, boxes = example.pair.thermal.values, example.boxes
    frame_wh = np.array(values.shape[::-1])
    size_wh = np.ceil(frame_wh / np.exp(rng.uniform(*np.log(ZOOMS)))).astype(int)
    corners = rng.integers(frame_wh - size_wh + 1, size=(TRIES, 2))
    windows = np.hstack([corners, corners + size_wh])
    shared = box_intersections(windows, boxes.xyxy)
    clear = ~boxes.ignored & ((boxes.xyxy[:, 2:] - boxes.xyxy[:, :2]).max(1, initial=0) >= LEAST_SIDE)
    held = (shared > 0.8 * box_areas(boxes.xyxy)) & clear
    usable = np.flatnonzero((held | (shared == 0)).all(1))
    if not len(usable):
        return example
    cuts = [np.s_[top:bottom, left:right] for left, top, right, bottom in windows]
    best = max(usable, key=lambda index: values[cuts[index]].std())
    values, inside = values[cuts[best]], held[best]
    mask = None if example.mask is None else example.mask[cuts[best]]
    if not inside.any() and (mask is None or np.isin(mask, (0, IGNORE)).all()):  # nothing is nothing any way up
        values = np.rot90(values, int(rng.integers(4))) * (-1 if rng.random() < 0.2 else 1)
        mask = None if mask is None else np.zeros(values.shape, np.uint8)
    xyxy = (boxes.xyxy[inside] - np.tile(corners[best], 2)).clip(0, np.tile(size_wh, 2)).astype(np.float32)
    return Example(Pair(thermal=values.copy()), Boxes(xyxy, boxes.labels[inside], boxes.ignored[inside]), mask)
