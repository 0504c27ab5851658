"""Seams run where the views agree, and keep clear of whatever is warm or has moved."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW
from mosaic_ir.stitching.layout import Placement
from mosaic_ir.stitching.painting.looks import Looks
from mosaic_ir.stitching.painting.tiles import cut_tile, draft_size

VIEW_SIDES = 112, 256  # the draft shows a third of a view's pixels across, within these bounds
MOVED = 40  # grey levels of heat by which the views differ where someone came or went
SMALLEST_MOVER = 80  # pixels of the draft; parallax leaves smaller specks, which are better left to the cut


def find_seams(placements: Sequence[Placement], canvas_hw: SizeHW, looks: Looks) -> np.ndarray:
    """`Layout.owners`. Each view in turn is cut against the mosaic of those before it."""
    side = np.clip(max(placements[0].size_hw) / 3, *VIEW_SIDES)
    grid_hw = draft_size(placements, canvas_hw, side)
    owners = np.zeros(grid_hw, np.uint16)
    mosaic = np.zeros((*grid_hw, 3 * bool(looks.rgb) + bool(looks.heat)), np.uint8)
    depths = np.zeros(grid_hw, np.float32)  # how far inside its view each owned pixel lies
    for number, placement in enumerate(placements):
        tile = cut_tile(placement, canvas_hw, grid_hw)
        cover = tile.cover(looks.valid[number])
        bands = [
            band.corrections[number].apply(tile.take(band.images[number]), tile.window, grid_hw) for band in looks.bands
        ]
        draft, taken = np.dstack(bands), owners[tile.window] > 0
        depth = cv2.distanceTransform(np.pad(cover, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1] / side
        if (cover & taken).any():
            cost = _cost(mosaic[tile.window], draft, cover & taken, bool(looks.heat))
            cost += 4 * (1 - np.minimum(depth, depths[tile.window]) / 0.06).clip(0)  # leave room to blend
            old, new = _padded(owners, tile.window), np.pad(cover, 1)
            if looks.heat:
                warmer = draft[..., -1].astype(np.float32) - mosaic[tile.window][..., -1]
                old, new = _of_one_moment(np.pad(warmer, 1), old, new)
            cover = _cut(cost, old, new)
        owners[tile.window][cover] = number + 1
        np.copyto(mosaic[tile.window], draft, where=cover[..., None])
        np.copyto(depths[tile.window], depth, where=cover)
    return owners


def _padded(owners: np.ndarray, window: tuple[slice, slice]) -> np.ndarray:
    """What is owned in the window and one pixel around it."""
    rows, columns = window
    part = owners[max(rows.start - 1, 0) : rows.stop + 1, max(columns.start - 1, 0) : columns.stop + 1] > 0
    return np.pad(
        part, [(int(s.start == 0), int(s.stop == size)) for s, size in zip(window, owners.shape, strict=True)]
    )


def _cost(old: np.ndarray, new: np.ndarray, shared: np.ndarray, has_heat: bool) -> np.ndarray:
    """What it costs, in grey levels, for a seam to pass through each pixel."""
    difference = np.abs(old.astype(np.float32) - new).max(axis=2)
    if has_heat:  # a person who stood still is alike in both views, and still must not be cut
        heat = np.maximum(old[..., -1], new[..., -1]).astype(np.float32)
        usual, high = np.percentile(heat[shared], [50, 85])
        difference += 0.3 * (heat - max(high, usual + 20)).clip(0)
    difference = cv2.blur(cv2.dilate(difference * shared, np.ones((3, 3), np.uint8)), (3, 3))
    return 1 + difference + difference**2 / 20


def _of_one_moment(warmer: np.ndarray, old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The masks, with all that moved inside the overlap left to one of them.

    A seam between a walker's two places would show them twice, or not at all. `warmer` is new less old.
    """
    square = np.ones((3, 3), np.uint8)
    moved = cv2.morphologyEx((old & new & (np.abs(warmer) > MOVED)).view(np.uint8), cv2.MORPH_OPEN, square)
    blobs = np.asarray(cv2.connectedComponents(cv2.dilate(moved, square))[1], np.int32)
    moved[np.bincount(blobs.ravel())[blobs] < SMALLEST_MOVER] = 0
    # What reaches into a part that only one side has must come from that side.
    to_old, to_new = (np.isin(blobs, blobs[alone]) & (blobs > 0) for alone in (old & ~new, new & ~old))
    free = (moved > 0) & ~to_old & ~to_new
    for_new, for_old = (
        (moved * (sign * warmer > 0) * (free + 3 * bound)).sum() for sign, bound in ((1, to_new), (-1, to_old))
    )
    return (old & ~free, new) if for_new > for_old else (old, new & ~free)


def _cut(cost: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The part of `new` that it keeps after the cheapest cut. Both masks have a rim of one pixel around `cost`."""
    # OpenCV cuts along the least squared difference of two pictures, so these two differ by the cost's root.
    root = np.zeros((*old.shape, 3), np.float32)
    root[..., 0] = np.sqrt(np.pad(cost, 1, mode="edge"))
    masks = [cv2.UMat(mask.astype(np.uint8) * 255) for mask in (old, new)]
    finder = cv2.detail.GraphCutSeamFinder("COST_COLOR", 1e6, 0)
    kept = finder.find([root, np.zeros_like(root)], [(0, 0), (0, 0)], masks)[1]  # type: ignore[list-item]
    return kept.get()[1:-1, 1:-1] > 0
