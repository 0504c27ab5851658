"""Paint views onto the canvas at full size, through the seams of a layout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, project, resizing, translation
from mosaic_ir.pair import Pair
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.painting.pictures import Pictures
from mosaic_ir.stitching.painting.tiles import Tile, cut_tile, window_around
from mosaic_ir.thermal import Thermal

FEATHER = 0.8  # in pixels of the seams' map
REACH = 4  # of a view past its seam, in the same pixels


@dataclass(frozen=True, eq=False)
class BlendLayer:
    """What one band of one view adds to those painted before it."""

    tile: Tile
    opacity: np.ndarray  # (h, w) float32, for the picture
    owned: np.ndarray  # (h, w) bool, for measured values, which are never mixed


@dataclass(frozen=True, eq=False)
class PaintedBand:
    picture: np.ndarray  # uint8, with exposure matched
    sources: np.ndarray  # uint16: 1 + the position in `placements` of the view that shows here, or 0 for none

    def values(self) -> np.ndarray:
        """A grey picture as floats, with NaN for no data."""
        return np.where(self.sources > 0, self.picture, np.float32("nan"))


@dataclass(frozen=True, eq=False)
class Painting:
    rgb: PaintedBand | None
    heat: PaintedBand | None
    measured: np.ndarray | None  # float32, each value as one view recorded it; NaN outside

    @property
    def sources(self) -> np.ndarray:
        """The thermal band's, if there is one."""
        return [band.sources for band in (self.rgb, self.heat) if band][-1]

    def pair(self, thermal: Thermal | None) -> Pair:
        """The visible band with this thermal one."""
        if self.rgb is None:
            return Pair(None, thermal, name="panorama")
        return Pair(self.rgb.picture, thermal, name="panorama", covered=self.rgb.sources > 0)


def plan_layers(layout: Layout, pictures: Pictures) -> Iterator[list[BlendLayer]]:
    """Each view's layer for each band. They come one view at a time, so that a hundred need the memory of one."""
    masks = [band.valid for band in pictures.bands]
    if all(valid is None for band in masks for valid in band):
        masks = masks[:1]  # the bands share their layers
    totals, greatest = np.zeros((2, len(masks), *layout.size_hw), np.float32)
    for number, placement in enumerate(layout.placements):
        tile = cut_tile(placement, layout.size_hw, layout.size_hw)
        # The whole view is painted, however faintly: it fills whatever the seams' owner turns out not to hold.
        feathered, layers = _feathered(layout, number, tile) + 1e-6, []
        for valid, total, most in zip(masks, totals, greatest, strict=True):
            weight = feathered * tile.cover(valid[number])
            total[tile.window] += weight
            layers.append(_trimmed(tile, weight / (total[tile.window] + 1e-12), weight > most[tile.window]))
            np.maximum(most[tile.window], weight, out=most[tile.window])
        yield layers * (len(pictures.bands) // len(layers))


def paint(size_hw: SizeHW, plan: Iterable[Sequence[BlendLayer]], pictures: Pictures, measure: bool) -> Painting:
    painted = [
        PaintedBand(np.zeros((*size_hw, *band.images[0].shape[2:]), np.uint8), np.zeros(size_hw, np.uint16))
        for band in pictures.bands
    ]
    measured = np.full(size_hw, np.nan, np.float32) if measure else None
    for number, layers in enumerate(plan):
        for canvas, band, layer in zip(painted, pictures.bands, layers, strict=True):
            window, pixels = layer.tile.window, layer.tile.take(band.images[number], cv2.INTER_CUBIC)
            pixels = band.corrections[number].apply(pixels, window, size_hw)
            canvas.picture[window] = cv2.blendLinear(pixels, canvas.picture[window], layer.opacity, 1 - layer.opacity)
            np.copyto(canvas.sources[window], number + 1, where=layer.owned)
        if measured is not None and (thermal := pictures.views[number].thermal):
            np.copyto(measured[window], layer.tile.nearest(thermal.values), where=layer.owned)
    return Painting(painted[0] if pictures.rgb else None, painted[-1] if pictures.heat else None, measured)


def _feathered(layout: Layout, number: int, tile: Tile) -> np.ndarray:
    """1 where the seams give the tile to its view, falling softly to 0 across them."""
    canvas_from_map, (rows, columns) = resizing(layout.owners.shape, layout.size_hw), tile.window
    outline = project(np.linalg.inv(canvas_from_map), layout.placements[number].outline())
    near = window_around(outline, layout.owners.shape)
    own = np.pad(layout.owners[near] == number + 1, REACH, "edge").astype(np.float32)
    canvas_from_own = canvas_from_map @ translation(near[1].start - REACH, near[0].start - REACH)
    tile_from_own = (translation(-columns.start, -rows.start) @ canvas_from_own)[:2]
    return cv2.warpAffine(cv2.GaussianBlur(own, (0, 0), FEATHER), tile_from_own, tile.inside.shape[::-1])


def _trimmed(tile: Tile, opacity: np.ndarray, owned: np.ndarray) -> BlendLayer:
    """Without the margins where the layer would not show."""
    left, top, width, height = cv2.boundingRect((opacity > 1e-3).view(np.uint8))
    part = slice(top, top + max(height, 1)), slice(left, left + max(width, 1))
    rows, columns = (
        slice(old.start + new.start, old.start + new.stop) for old, new in zip(tile.window, part, strict=True)
    )
    trimmed = Tile((rows, columns), tile.source_hw, tile.source_xy[part].copy(), tile.inside[part])
    return BlendLayer(trimmed, opacity[part].copy(), owned[part].copy())
