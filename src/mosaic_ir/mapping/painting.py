"""The map, one tile at a time. Each place shows the frame that saw it nearest its middle."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np

from mosaic_ir.formats.geotiff import TILE, Grid
from mosaic_ir.geometry import pixel_grid
from mosaic_ir.mapping.camera import View

FEATHER = 0.015  # of a frame's half diagonal. Narrow, since blending frames that differ would blur a small hot spot
MOST_ENLARGED = 4  # the map has at most this many pixels for each that the frames hold
_STEP = 8  # map pixels between the points that are projected exactly
_CACHED_PIXELS = 25_000_000


def grid_for(views: Sequence[View]) -> Grid:
    """North up, at the frames' usual resolution."""
    footprints = np.array([view.footprint for view in views])
    area = sum(cv2.contourArea((footprint - footprint[0]).astype(np.float32)) for footprint in footprints)
    finest = np.sqrt(area / (MOST_ENLARGED * sum(np.prod(view.lens.size_hw) for view in views)))
    pixel = float(f"{max(np.median([view.metres_per_pixel for view in views]), finest):.2g}")
    west, south = np.floor(footprints.min(axis=(0, 1)) / pixel).tolist()
    east, north = np.ceil(footprints.max(axis=(0, 1)) / pixel).tolist()
    return Grid(views[0].zone.epsg, west * pixel, north * pixel, pixel, (int(north - south), int(east - west)))


def paint(grid: Grid, views: Sequence[View], load: Callable[[int], np.ndarray]) -> Iterator[np.ndarray | None]:
    """Tiles (TILE, TILE, C) row by row, NaN or None where no frame looked. `load` gives a frame's float32 pixels."""
    load = lru_cache(max(4, _CACHED_PIXELS // int(np.prod(views[0].lens.size_hw))))(load)
    footprints = grid.to_pixels(np.array([view.footprint for view in views]))
    low, high = footprints.min(axis=1) - _STEP, footprints.max(axis=1) + _STEP
    # One more point on each side, so that enlarging interpolates right up to the tile's edge.
    points = (pixel_grid((TILE // _STEP + 2,) * 2) - 0.5) * _STEP - 0.5
    for top in range(0, grid.size_hw[0], TILE):
        in_row = np.flatnonzero((low[:, 1] < top + TILE) & (high[:, 1] > top))
        for left in range(0, grid.size_hw[1], TILE):
            near = in_row[(low[in_row, 0] < left + TILE) & (high[in_row, 0] > left)].tolist()
            yield _tile(grid.to_ground(points + np.array([left, top])), near, views, load) if near else None


def _tile(
    ground: np.ndarray, near: list[int], views: Sequence[View], load: Callable[[int], np.ndarray]
) -> np.ndarray | None:
    sources = [np.nan_to_num(views[index].to_pixels(ground), nan=-1e4).astype(np.float32) for index in near]
    scores, inside = np.array([_scores(views[index], xy) for index, xy in zip(near, sources, strict=True)]).swapaxes(
        0, 1
    )
    best = np.where(inside > 0, scores, -np.inf).max(axis=0)
    chosen = ((scores > best - 5) & (inside > -2 * _STEP)).any(axis=(1, 2))
    reference = np.where(np.isfinite(best), best, scores.max(axis=0))
    total, weight = np.zeros((TILE, TILE, 1), np.float32), np.zeros((TILE, TILE, 1), np.float32)
    for index in np.argsort(~chosen, kind="stable"):
        # The others are needed only where the chosen frames have holes.
        if (
            not chosen[index]
            and not (weight[_STEP // 2 :: _STEP, _STEP // 2 :: _STEP, 0] == 0)[inside[index, 1:-1, 1:-1] > 2].any()
        ):
            continue
        pixels, xy = load(near[index]), _enlarged(sources[index])
        warped = np.atleast_3d(cv2.remap(pixels, xy, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
        seen = cv2.inRange(xy, (-0.5, -0.5), (pixels.shape[1] - 0.5, pixels.shape[0] - 0.5)) > 0
        seen &= np.isfinite(warped[..., 0])
        share = np.exp(_enlarged((scores[index] - reference).astype(np.float32).clip(-40, 20)))
        share = (share * seen)[..., None]
        total = total + np.where(seen[..., None], warped, 0) * share
        weight += share
    return total / np.where(weight > 0, weight, np.nan) if weight.any() else None


def _scores(view: View, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of the frame's weight at these pixels, and how far inside it they lie."""
    lens, margin = view.lens, view.lens.margin(xy)
    outward = np.hypot(*np.moveaxis(xy - lens.centre, -1, 0)) / lens.half_diagonal
    handicap = 0.5 * (view.basis == "position") + (0.05 - margin / lens.half_diagonal).clip(0, 0.05) * 2
    return -(outward + handicap) / FEATHER, margin


def _enlarged(coarse: np.ndarray) -> np.ndarray:
    return cv2.resize(coarse, None, fx=_STEP, fy=_STEP)[_STEP:-_STEP, _STEP:-_STEP]
