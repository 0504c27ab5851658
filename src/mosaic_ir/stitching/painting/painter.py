"""Paint views onto the canvas at full size, through the seams of a layout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, project, resizing, translation
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.painting.looks import Looks
from mosaic_ir.stitching.painting.tiles import Tile, cut_tile, window_around

FEATHER = 0.8  # in pixels of the seams' map
REACH = 4  # of a view past its seam, in the same pixels


@dataclass(frozen=True, eq=False)
class BlendLayer:
    """What one view adds to those painted before it."""

    number: int  # in the order of painting
    tile: Tile
    opacity: np.ndarray  # (h, w) float32, for the picture
    owned: np.ndarray  # (h, w) uint8, for measured values, which are never mixed


@dataclass(frozen=True, eq=False)
class Painting:
    rgb: np.ndarray | None
    heat: np.ndarray | None  # uint8, with exposure matched
    measured: np.ndarray | None  # float32, each value as one view recorded it; NaN outside
    valid: np.ndarray


def plan_layers(layout: Layout, valid: Sequence[np.ndarray]) -> Iterator[BlendLayer]:
    """One at a time, so that a hundred views need the maps of one. A fixed rig keeps them all."""
    total, most = np.zeros(layout.size_hw, np.float32), np.zeros(layout.size_hw, np.float32)
    canvas_from_map = resizing(layout.owners.shape, layout.size_hw)
    for number, placement in enumerate(layout.placements):
        near = window_around(project(np.linalg.inv(canvas_from_map), placement.outline()), layout.owners.shape)
        own = np.pad(layout.owners[near] == number + 1, REACH).astype(np.float32)
        canvas_from_own = canvas_from_map @ translation(near[1].start - REACH, near[0].start - REACH)
        # The whole view is painted, however faintly: it fills whatever the seams' owner turns out not to hold.
        tile = cut_tile(placement, layout.size_hw, layout.size_hw)
        rows, columns = tile.window
        tile_from_own = (translation(-columns.start, -rows.start) @ canvas_from_own)[:2]
        weight = cv2.warpAffine(cv2.GaussianBlur(own, (0, 0), FEATHER), tile_from_own, tile.inside.shape[::-1])
        weight = (weight + 1e-6) * tile.cover(valid[number])
        total[tile.window] += weight
        owned = weight > most[tile.window]
        np.maximum(most[tile.window], weight, out=most[tile.window])
        yield _trimmed(BlendLayer(number, tile, weight / (total[tile.window] + 1e-12), owned.view(np.uint8)))


def paint(size_hw: SizeHW, layers: Iterable[BlendLayer], looks: Looks, measure: bool = True) -> Painting:
    canvases = [np.zeros((*size_hw, *band.images[0].shape[2:]), np.uint8) for band in looks.bands]
    thermals = [view.thermal for view in looks.views if measure and view.thermal and view.thermal.measured]
    measured = np.full(size_hw, np.nan, np.float32) if thermals else None
    valid = np.zeros(size_hw, bool)
    for layer in layers:
        tile, number, rest = layer.tile, layer.number, 1 - layer.opacity
        for canvas, band in zip(canvases, looks.bands, strict=True):
            pixels = band.corrections[number].apply(
                tile.take(band.images[number], cv2.INTER_CUBIC), tile.window, size_hw
            )
            canvas[tile.window] = cv2.blendLinear(pixels, canvas[tile.window], layer.opacity, rest)
        if measured is not None:  # the nearest pixel, since interpolation would lower a hot spot's peak
            np.copyto(
                measured[tile.window], tile.take(thermals[number].values, cv2.INTER_NEAREST), where=layer.owned > 0
            )
        valid[tile.window] |= layer.owned > 0
    return Painting(canvases[0] if looks.rgb else None, canvases[-1] if looks.heat else None, measured, valid)


def _trimmed(layer: BlendLayer) -> BlendLayer:
    """Without the margins where the layer would not show."""
    left, top, width, height = cv2.boundingRect((layer.opacity > 1e-3).view(np.uint8))
    part = slice(top, top + max(height, 1)), slice(left, left + max(width, 1))
    tile = layer.tile
    rows, columns = (
        slice(old.start + new.start, old.start + new.stop) for old, new in zip(tile.window, part, strict=True)
    )
    trimmed = Tile((rows, columns), tile.source_hw, tile.source_xy[part].copy(), tile.inside[part])
    return BlendLayer(layer.number, trimmed, layer.opacity[part].copy(), layer.owned[part].copy())
