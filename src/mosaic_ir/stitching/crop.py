"""The largest rectangle of a panorama that has no gap."""

from __future__ import annotations

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.painting.pictures import Pictures
from mosaic_ir.stitching.painting.tiles import Window, cut_tile

SMALLEST_GAP = 5  # a band's own pixels across; what is narrower is a dead pixel or line


def cropped(layout: Layout, pictures: Pictures) -> Layout:
    full = np.zeros((len(pictures.bands), *layout.size_hw), bool)
    for number, placement in enumerate(layout.placements):
        tile = cut_tile(placement, layout.size_hw, layout.size_hw)
        for canvas, band in zip(full, pictures.bands, strict=True):
            canvas[tile.window] |= tile.cover(_closed(band.valid[number]))
    if not (in_all := np.logical_and.reduce(full)).any():
        raise MosaicError("no part of the panorama has both bands, so there is nothing to crop to. Leave out --crop.")
    return layout.cropped(largest_rectangle(in_all))


def largest_rectangle(mask: np.ndarray) -> Window:
    """Row by row, each column keeps the height of its run of true values, and how far that run can be widened."""
    width = mask.shape[1]
    columns, best, window = np.arange(width), 0, (slice(0), slice(0))
    heights, lefts, rights = np.zeros(width, int), np.zeros(width, int), np.full(width, width)
    for bottom, row in enumerate(mask, 1):
        heights = (heights + 1) * row
        starts = np.maximum.accumulate(np.where(row, 0, columns + 1))
        stops = np.minimum.accumulate(np.where(row, width, columns)[::-1])[::-1]
        lefts, rights = np.where(row, np.maximum(lefts, starts), 0), np.where(row, np.minimum(rights, stops), width)
        areas = heights * (rights - lefts)
        if areas[x := areas.argmax()] > best:
            best, window = areas[x], (slice(bottom - int(heights[x]), bottom), slice(int(lefts[x]), int(rights[x])))
    return window


def _closed(valid: np.ndarray | None) -> np.ndarray | None:
    square = np.ones((SMALLEST_GAP, SMALLEST_GAP), np.uint8)
    return None if valid is None else cv2.morphologyEx(valid.astype(np.uint8), cv2.MORPH_CLOSE, square) > 0
