"""Carries labels from the picture that they were drawn on to the pair's grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.datasets.sample import Boxes
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.labels.box import Box
from mosaic_ir.formats.labels.data_yaml import Band
from mosaic_ir.geometry import SizeHW, box_areas, pixel_grid, project, resizing
from mosaic_ir.pair import Pair

LEAST_SEEN = 0.5  # of a box from the visible band: with less of it in the thermal view, it is ignored


@dataclass(frozen=True)
class Canvas:
    """The picture that labels were drawn on: one band's view, at some size."""

    pair: Pair
    size_hw: SizeHW
    visible: bool = False  # it is the view of a rig's visible camera, which is not the grid's
    note: str = ""

    def boxes(self, drawn: Boxes) -> Boxes:
        rig, grid_hw = self.pair.rig, self.pair.size_hw
        if not (rig and self.visible):
            scale = np.tile(np.divide(grid_hw, self.size_hw)[::-1], 2).astype(np.float32)
            return Boxes(drawn.xyxy * scale, drawn.labels, drawn.ignored)
        # The middles of the sides stay on the object when a box is turned. Its corners would let it grow.
        low, high = drawn.xyxy[:, None, :2] - 0.5, drawn.xyxy[:, None, 2:] - 0.5
        middles = low + (high - low) * [[0, 0.5], [0.5, 0], [1, 0.5], [0.5, 1]]
        thermal_xy = rig.to_thermal(project(resizing(self.size_hw, rig.rgb_hw), middles))
        grid_xy = project(resizing(rig.thermal_hw, grid_hw), thermal_xy) + 0.5
        whole = np.c_[grid_xy.min(axis=1), grid_xy.max(axis=1)].astype(np.float32)
        seen = whole.clip(0, np.tile(grid_hw[::-1], 2).astype(np.float32))
        kept, cut = box_areas(seen) > 0, box_areas(seen) < LEAST_SEEN * box_areas(whole)
        return Boxes(seen[kept], drawn.labels[kept], (drawn.ignored | cut)[kept])

    def pixels(self, drawn: np.ndarray, outside: int) -> np.ndarray:
        rig, grid_hw = self.pair.rig, self.pair.size_hw
        if not (rig and self.visible):
            return cv2.resize(drawn, grid_hw[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        sources_xy = project(resizing(rig.rgb_hw, self.size_hw), self.pair.to_rgb(pixel_grid(grid_hw)))
        return cv2.remap(drawn, sources_xy.astype(np.float32), None, cv2.INTER_NEAREST, borderValue=outside)


def canvas_of(pair: Pair, boxes: Sequence[Box], stated_hw: SizeHW | None, drawn_on: Band) -> Canvas:
    """A stated size that no band has is taken for a resized copy, if the shape is the same and the boxes fit it."""
    views = _views(pair, first=drawn_on)
    if stated_hw is None or not boxes:
        return views[0]
    if exact := _of_size(views, stated_hw):
        return exact
    height, width = stated_hw
    inside = all(box.xyxy[2] <= 1.05 * width and box.xyxy[3] <= 1.05 * height for box in boxes)
    for view in views:
        if inside and abs(width / height * view.size_hw[0] / view.size_hw[1] - 1) < 0.01:
            note = "the labels were drawn on a copy of another size, and were scaled to the frame"
            return Canvas(pair, stated_hw, view.visible, note)
    turned = any(view.size_hw == (width, height) for view in views)
    cause = "One of them was turned on its side" if turned else "Check that they belong together"
    raise MosaicError(
        f"its labels are for a picture of {width}x{height}, but the frame is {_worded(views)}. "
        f"{cause}, and mend the size in the label file if only that is wrong."
    )


def on_grid(mask: np.ndarray, path: Path, pair: Pair, outside: int) -> np.ndarray:
    """A mask that has the size of either band, or of the grid."""
    views = _views(pair, first="thermal")
    if fitting := _of_size(views, mask.shape):
        return fitting.pixels(mask, outside)
    sizes = f"{mask.shape[1]}x{mask.shape[0]} and its frame {_worded(views)}"
    raise MosaicError(f"{path} is {sizes}. Save it at the frame's size.")


def _views(pair: Pair, first: Band) -> list[Canvas]:
    if not (rig := pair.rig):
        return [Canvas(pair, pair.size_hw)]
    thermal, visible = (Canvas(pair, (h, w), bool(i)) for i, (h, w) in enumerate((rig.thermal_hw, rig.rgb_hw)))
    return [thermal, visible] if first == "thermal" else [visible, thermal]


def _of_size(views: Sequence[Canvas], size_hw: tuple[int, ...]) -> Canvas | None:
    grid = Canvas(views[0].pair, views[0].pair.size_hw)
    return next((view for view in (*views, grid) if view.size_hw == size_hw), None)


def _worded(views: Sequence[Canvas]) -> str:
    return " and ".join(f"{view.size_hw[1]}x{view.size_hw[0]}" for view in views)
