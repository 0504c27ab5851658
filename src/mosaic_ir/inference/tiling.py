"""Which views of a frame the network gets, and how the boxes found in them become one list."""

from __future__ import annotations

import math
from itertools import chain

import numpy as np

from mosaic_ir.geometry import SizeHW, box_areas, box_intersections, box_ious
from mosaic_ir.results import Detections

MULTIPLE = 32
STRIDE = 4  # of the logits
TILED_FROM = 1.3  # times the model's size
TILE = 1.5  # the same: a frame of twice that size needs one tile
LEAST_ZOOM = 0.75  # at which tiles see a frame
OVERLAP = 0.2  # of a tile's side
EDGE = 3  # pixels: a box this close to a tile's inner edge may be cut off
SMALL = 28  # pixels of the whole view: the root of the area under which a tile sees a thing better
SAME_IOU, PART_OF = 0.5, 0.7

Window = tuple[slice, slice]


def fitted(size_hw: SizeHW, size: int, square: bool = False) -> SizeHW:
    """The size at which the network sees a whole frame. Stretching to multiples of 32 leaves no padding."""
    height, width = (size if square else side * size / max(size_hw) for side in size_hw)
    return rounded((height, width))


def rounded(size_hw: tuple[float, float]) -> SizeHW:
    height, width = (MULTIPLE * max(math.floor(side / MULTIPLE + 0.5), 2) for side in size_hw)
    return height, width


def sheet(size_hw: SizeHW, side: int) -> SizeHW:
    """The size at which tiles of that side see a frame: as one tile, unless that would shrink it too much."""
    zoom = np.clip(side / max(size_hw), LEAST_ZOOM, 1)
    return rounded((size_hw[0] * zoom, size_hw[1] * zoom))


def windows(size_hw: SizeHW, size: int) -> list[Window]:
    """Overlapping tiles of one size, no larger than `size`, that cover a frame whose sides are multiples of 32."""

    def spans(extent: int) -> list[slice]:
        overlap = OVERLAP * size
        count = max(math.ceil((extent - overlap) / (size - overlap)), 1)
        side = min(MULTIPLE * math.ceil((extent + (count - 1) * overlap) / count / MULTIPLE), extent)
        starts = STRIDE * np.linspace(0, (extent - side) // STRIDE, count).round().astype(int)
        return [slice(start, start + side) for start in starts]

    return [(rows, columns) for rows in spans(size_hw[0]) for columns in spans(size_hw[1])]


def uncut(boxes: np.ndarray, window: Window, size_hw: SizeHW) -> np.ndarray:
    """Which boxes, in the frame's pixels, keep clear of the tile's edges that lie inside the frame."""
    (rows, columns), (height, width) = window, size_hw
    low, high = np.array([columns.start, rows.start]), np.array([columns.stop, rows.stop])
    clear_low = (boxes[:, :2] > low + EDGE) | (low == 0)
    clear_high = (boxes[:, 2:] < high - EDGE) | (high == (width, height))
    return (clear_low & clear_high).all(axis=1)


def merged(views: list[Detections]) -> Detections:
    """One list. A box gives way to a better one from another view that shows the same thing, or holds it as a part."""
    boxes, scores, labels = (
        np.concatenate([getattr(view, name) for view in views]) for name in ("boxes", "scores", "labels")
    )
    sources = np.repeat(np.arange(len(views)), [len(view) for view in views])
    spans = [[*view.boxes[:, :2].min(0), *view.boxes[:, 2:].max(0)] if len(view) else [0] * 4 for view in views]
    touching = (box_intersections(np.array(spans), np.array(spans)) > 0) & ~np.eye(len(views), dtype=bool)
    kept: list[list[int]] = [[] for _ in views]
    for index in np.argsort(-scores, kind="stable"):
        near = np.array([each for view in np.flatnonzero(touching[sources[index]]) for each in kept[view]], int)
        box, rivals = boxes[index, None], boxes[near[labels[near] == labels[index]]]
        if not ((box_ious(box, rivals) > SAME_IOU) | (box_intersections(box, rivals) > PART_OF * box_areas(box))).any():
            kept[sources[index]].append(index)
    chosen = np.array(sorted(chain(*kept), key=lambda index: -scores[index]), int)
    return Detections(boxes, scores, labels, views[0].classes)[chosen]
