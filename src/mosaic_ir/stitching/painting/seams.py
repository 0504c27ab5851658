"""Seams run where the views agree, and keep clear of whatever is warm or has moved."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW
from mosaic_ir.stitching.layout import Placement
from mosaic_ir.stitching.painting.movers import seen_elsewhere, within_reach
from mosaic_ir.stitching.painting.pictures import Pictures
from mosaic_ir.stitching.painting.tiles import Window, cut_tile, draft_size, in_window, inner_distance

VIEW_SIDES = 112, 256  # the draft shows a third of a view's pixels across, within these bounds
MOVED = 40  # grey levels of heat by which the views differ where someone came or went
SMALLEST_MOVER = 80  # pixels of the draft; parallax leaves smaller specks, which are better left to the cut
SMALLEST_LEAVER, MOST_LEAVERS = 24, 8  # of the movers that are looked for outside the overlap


class _Side(NamedTuple):
    heat: np.ndarray
    cover: np.ndarray


def find_seams(placements: Sequence[Placement], canvas_hw: SizeHW, pictures: Pictures) -> np.ndarray:
    """`Layout.owners`. Each view in turn is cut against the mosaic of those before it."""
    side = np.clip(max(placements[0].size_hw) / 3, *VIEW_SIDES)
    grid_hw = draft_size(placements, canvas_hw, side)
    owners = np.zeros(grid_hw, np.uint16)
    mosaic = np.zeros((*grid_hw, 3 * bool(pictures.rgb) + bool(pictures.heat)), np.uint8)
    depths = np.zeros(grid_hw, np.float32)  # how far inside its view each owned pixel lies
    spare = np.zeros_like(owners)  # for where no view has all bands
    for number, placement in enumerate(placements):
        tile = cut_tile(placement, canvas_hw, grid_hw)
        cover = tile.common_cover(band.valid[number] for band in pictures.bands)
        spare[tile.window][tile.inside] = number + 1
        bands = [
            band.corrections[number].apply(tile.take(band.images[number]), tile.window, grid_hw)
            for band in pictures.bands
        ]
        draft, taken = np.dstack(bands), owners[tile.window] > 0
        depth = inner_distance(cover) / side
        if (cover & taken).any():
            cost = _cost(mosaic[tile.window], draft, cover & taken, bool(pictures.heat))
            cost += 4 * (1 - np.minimum(depth, depths[tile.window]) / 0.06).clip(0)  # leave room to blend
            old, new = _padded(owners, tile.window), np.pad(cover, 1)
            if pictures.heat:
                before, after = _Side(mosaic[..., -1], owners > 0), _Side(draft[..., -1], cover)
                old, new = _of_one_moment(before, after, tile.window, old, new)
            cover = _cut(cost, old, new)
        owners[tile.window][cover] = number + 1
        np.copyto(mosaic[tile.window], draft, where=cover[..., None])
        np.copyto(depths[tile.window], depth, where=cover)
    return np.where(owners > 0, owners, spare)


def _padded(owners: np.ndarray, window: Window) -> np.ndarray:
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


def _of_one_moment(
    mosaic: _Side, view: _Side, window: Window, old: np.ndarray, new: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The padded masks of the mosaic and the view, with all that moved inside their overlap left to one of them.

    A seam between a walker's two places would show them twice, or not at all.
    """
    square, warmer = np.ones((3, 3), np.uint8), np.pad(view.heat.astype(np.float32) - mosaic.heat[window], 1)
    moved = cv2.morphologyEx((old & new & (np.abs(warmer) > MOVED)).view(np.uint8), cv2.MORPH_OPEN, square) > 0
    blobs = np.asarray(cv2.connectedComponents(cv2.dilate(moved.view(np.uint8), square))[1], np.int32)
    areas = np.bincount(blobs.ravel())
    # What reaches into a part that only one side has must come from that side.
    to_old, to_new = (np.isin(blobs, blobs[alone]) & (blobs > 0) for alone in (old & ~new, new & ~old))
    free = moved & ~to_old & ~to_new
    loose = np.unique(blobs[free & (areas[blobs] >= SMALLEST_LEAVER)])
    for blob in loose[np.argsort(-areas[loose])[:MOST_LEAVERS]]:
        place = moved & (blobs == blob)
        in_view = warmer[place].mean() > 0
        if _has_left(mosaic, view, window, place[1:-1, 1:-1], in_view):
            old, new = (old, new & ~place) if in_view else (old & ~place, new)
            moved &= ~place
    moved &= areas[blobs] >= SMALLEST_MOVER
    free &= moved
    for_new, for_old = (
        (moved * (sign * warmer > 0) * (free + 3 * bound)).sum() for sign, bound in ((1, to_new), (-1, to_old))
    )
    return (old & ~free, new) if for_new > for_old else (old, new & ~free)


def _has_left(mosaic: _Side, view: _Side, window: Window, place: np.ndarray, in_view: bool) -> bool:
    """Whether the warm thing that one side has at `place` shows again where only the other side sees."""
    left, top, width, height = cv2.boundingRect(place.astype(np.uint8))
    reach = within_reach(window[1].start + left, window[0].start + top, (height, width), mosaic.heat.shape)
    heat, cover = (in_window(values, window, reach, 0) for values in view)
    if in_view:
        behind = float(np.median(mosaic.heat[window][place]))
        return seen_elsewhere(view.heat[place], behind, mosaic.heat[reach], mosaic.cover[reach] & ~cover)
    behind = float(np.median(view.heat[place]))
    return seen_elsewhere(mosaic.heat[window][place], behind, heat, cover & ~mosaic.cover[reach])


def _cut(cost: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The part of `new` that it keeps after the cheapest cut. Both masks have a rim of one pixel around `cost`."""
    # OpenCV cuts along the least squared difference of two pictures, so these two differ by the cost's root.
    root = np.zeros((*old.shape, 3), np.float32)
    root[..., 0] = np.sqrt(np.pad(cost, 1, mode="edge"))
    masks = [cv2.UMat(mask.astype(np.uint8) * 255) for mask in (old, new)]
    finder = cv2.detail.GraphCutSeamFinder("COST_COLOR", 1e6, 0)
    kept = finder.find([root, np.zeros_like(root)], [(0, 0), (0, 0)], masks)[1]  # type: ignore[list-item]
    return kept.get()[1:-1, 1:-1] > 0
