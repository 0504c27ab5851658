"""Which views of a frame the network gets, and how the boxes found in them become one list."""

from __future__ import annotations

import math

import numpy as np

from mosaic_ir.geometry import SizeHW, box_areas, box_intersections
from mosaic_ir.results import Detections

MULTIPLE = 32
TILED_FROM = 1.3  # times the model's size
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


def windows(size_hw: SizeHW, size: int) -> list[Window]:
    """Overlapping tiles of one size, no larger than `size`, that cover a frame whose sides are multiples of 32."""

    def spans(extent: int) -> list[slice]:
        overlap = OVERLAP * size
        count = max(math.ceil((extent - overlap) / (size - overlap)), 1)
        side = min(MULTIPLE * math.ceil((extent + (count - 1) * overlap) / count / MULTIPLE), extent)
        starts = 4 * np.linspace(0, (extent - side) // 4, count).round().astype(int)  # on the logits' grid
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
    areas, kept = box_areas(boxes), np.zeros(0, int)
    for index in np.argsort(-scores, kind="stable"):
        rivals = kept[(labels[kept] == labels[index]) & (sources[kept] != sources[index])]
        shared = box_intersections(boxes[index, None], boxes[rivals])[0]
        same = shared > SAME_IOU * (areas[index] + areas[rivals] - shared)
        if not (same | (shared > PART_OF * areas[index])).any():
            kept = np.append(kept, index)
    return Detections(boxes, scores, labels, views[0].classes)[kept]
