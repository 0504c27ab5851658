"""A view resampled onto its part of the canvas, at full size or as a small draft."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, project, resizing
from mosaic_ir.stitching.layout import Placement

Window = tuple[slice, slice]  # rows and columns
LATTICE = 4  # the mapping is smooth, so it is computed at every fourth pixel and interpolated


@dataclass(frozen=True, eq=False)
class Tile:
    window: Window
    source_hw: SizeHW  # the size that the view is brought to first
    source_xy: np.ndarray  # (h, w, 2) float32: where each pixel of the window lies in that
    inside: np.ndarray  # (h, w) bool

    def take(self, image: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        if image.shape[:2] != self.source_hw:
            resampling = cv2.INTER_AREA if image.shape[0] > self.source_hw[0] else cv2.INTER_LINEAR
            image = cv2.resize(image, self.source_hw[::-1], interpolation=resampling)
        return cv2.remap(image, self.source_xy, None, interpolation, borderMode=cv2.BORDER_REPLICATE)

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Unmixed values of a band that spans the view, at whatever size."""
        source_xy = self.source_xy
        if values.shape != self.source_hw:
            source_xy = cv2.transform(source_xy, resizing(self.source_hw, values.shape)[:2])
        return cv2.remap(values, source_xy, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

    def cover(self, valid: np.ndarray | None) -> np.ndarray:
        """Where the tile holds data, given where its view does. A draft passes over single missing pixels."""
        if valid is None:
            return self.inside
        mask = valid.astype(np.uint8) * 255
        return self.inside & ((self.take if mask.shape[0] > self.source_hw[0] else self.nearest)(mask) > 127)

    def common_cover(self, valids: Iterable[np.ndarray | None]) -> np.ndarray:
        return np.logical_and.reduce([self.cover(valid) for valid in valids])


def cut_tile(placement: Placement, canvas_hw: SizeHW, grid_hw: SizeHW) -> Tile:
    """The tile on a grid that spans the canvas. Its window is the view's whole extent."""
    grid_from_canvas = resizing(canvas_hw, grid_hw)
    window = window_around(project(grid_from_canvas, placement.outline()), grid_hw)
    rows, columns = window
    height, width = rows.stop - rows.start, columns.stop - columns.start
    # One node more on each side, and each in the middle of its block, which is where cv2.resize takes them to be.
    x, y = (
        np.arange(part.start - LATTICE, part.stop + 2 * LATTICE, LATTICE) + (LATTICE - 1) / 2 for part in window[::-1]
    )
    nodes = placement.to_view(project(np.linalg.inv(grid_from_canvas), np.stack(np.meshgrid(x, y), axis=-1)))
    source_hw = scaled_size(placement.size_hw, grid_hw[1] / canvas_hw[1])
    nodes = project(resizing(placement.size_hw, source_hw), nodes).astype(np.float32)
    source_xy = cv2.resize(nodes, None, fx=LATTICE, fy=LATTICE)[LATTICE:, LATTICE:][:height, :width].copy()
    inside = cv2.inRange(source_xy, (-0.5, -0.5), (source_hw[1] - 0.501, source_hw[0] - 0.501)) > 0
    return Tile(window, source_hw, source_xy, inside)


def window_around(points_xy: np.ndarray, grid_hw: SizeHW) -> Window:
    """Never empty, and never outside the grid."""
    last = np.subtract(grid_hw[::-1], 1)
    left, top = np.floor(points_xy.min(axis=0)).clip(0, last).astype(int)
    right, bottom = np.ceil(points_xy.max(axis=0)).clip(0, last).astype(int)
    return slice(top, bottom + 1), slice(left, right + 1)


def in_window(values: np.ndarray, window: Window, wanted: Window, fill: float) -> np.ndarray:
    """The values of one window, cut or padded to another that overlaps it."""
    margins = [(old.start - new.start, new.stop - old.stop) for old, new in zip(window, wanted, strict=True)]
    kept = tuple(slice(max(-before, 0), after if after < 0 else None) for before, after in margins)
    return np.pad(values[kept], np.clip(margins, 0, None), constant_values=fill)


def inner_distance(mask: np.ndarray) -> np.ndarray:
    """How far inside the mask each pixel lies."""
    return cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]


def scaled_size(size_hw: SizeHW, scale: float) -> SizeHW:
    return max(1, round(size_hw[0] * scale)), max(1, round(size_hw[1] * scale))


def draft_size(placements: Sequence[Placement], canvas_hw: SizeHW, view_side: float) -> SizeHW:
    """The canvas shrunk until a typical view's longer side is `view_side`."""
    return scaled_size(canvas_hw, min(1, view_side / float(np.median([max(one.size_hw) for one in placements]))))


def smooth_field(values: np.ndarray, trust: np.ndarray, sigma: float) -> np.ndarray:
    """A smooth field (h, w, C) that follows `values` where they are trusted, and fades to zero far from there."""
    weighted = np.dstack([values * trust[..., None], trust]).astype(np.float32)
    near = cv2.GaussianBlur(weighted, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)
    far = cv2.GaussianBlur(weighted, (0, 0), 3 * sigma, borderType=cv2.BORDER_CONSTANT)
    total = near + 0.15 * far
    return total[..., :-1] / (total[..., -1:] + 0.008)
