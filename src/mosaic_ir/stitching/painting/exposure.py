"""Make the views look alike where they meet. This touches the picture only, never measured values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, resizing
from mosaic_ir.stitching.layout import Placement
from mosaic_ir.stitching.painting.tiles import Tile, Window, cut_tile, draft_size, spread

VIEW_SIDE = 48
DRIFT = 0.9  # each view takes this much of its neighbours' gain, so that vignetting does not add up along a row


@dataclass(frozen=True, eq=False)
class Correction:
    gain: np.ndarray  # per channel
    shading: np.ndarray  # (h, w, C) levels to add, on a small map of the canvas
    window: Window  # where on that map
    map_hw: SizeHW

    def apply(self, pixels: np.ndarray, window: Window, grid_hw: SizeHW) -> np.ndarray:
        """Correct the uint8 pixels that fill a window of a grid that spans the canvas."""
        map_from_grid = resizing(grid_hw, self.map_hw)[:2]
        map_from_grid[:, 2] = map_from_grid @ [window[1].start, window[0].start, 1]
        map_from_grid[:, 2] -= self.window[1].start, self.window[0].start
        flags, size_wh = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, pixels.shape[1::-1]
        stored = (self.shading + 128.5).clip(0, 255).astype(np.uint8)
        shading = cv2.warpAffine(stored, map_from_grid, size_wh, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cv2.addWeighted(cv2.transform(pixels, np.diag(self.gain)), 1, shading, 1, -128)


class Exposure:
    def __init__(self, placements: Sequence[Placement], canvas_hw: SizeHW) -> None:
        self._map_hw = draft_size(placements, canvas_hw, VIEW_SIDE)
        self._tiles = [cut_tile(placement, canvas_hw, self._map_hw) for placement in placements]

    def match(self, images: Sequence[np.ndarray], valid: Sequence[np.ndarray], gains: bool) -> list[Correction]:
        """Fit each uint8 image to those before it: by one gain and offset, then by smooth shading for what is left."""
        channels = np.atleast_3d(images[0]).shape[2]
        mosaic, filled = np.zeros((*self._map_hw, channels), np.float32), np.zeros(self._map_hw, bool)
        fits = []
        for tile, image, known in zip(self._tiles, images, valid, strict=True):
            draft, cover, under = _draft(tile, image), tile.cover(known), mosaic[tile.window]
            shared = cover & filled[tile.window]
            gain, offset, shading = np.ones(channels), np.zeros(channels), np.zeros_like(draft)
            if shared.sum() >= 4:
                gain, offset = _fit(draft[shared], under[shared], gains)
                rest = under - (draft * gain + offset)
                size = np.abs(rest).max(axis=2)
                # Something that moved differs by far more than shading does, and must cast no halo.
                trust = shared / (1 + (size / (3 * np.median(size[shared]) + 3)) ** 4)
                shading = spread(rest, trust, 2.0)
            np.copyto(under, draft * gain + offset + shading, where=(cover & ~shared)[..., None])
            filled[tile.window] |= cover
            fits.append((gain, offset, shading))
        # The panorama is exposed like its views on average, not like whichever came first.
        level = np.exp(-np.mean([np.log(gain) for gain, _, _ in fits], axis=0))
        base = np.mean([offset for _, offset, _ in fits], axis=0)
        return [
            Correction(gain * level, (shading + offset - base) * level, tile.window, self._map_hw)
            for tile, (gain, offset, shading) in zip(self._tiles, fits, strict=True)
        ]


def _draft(tile: Tile, image: np.ndarray) -> np.ndarray:
    step = max(1, image.shape[1] // (4 * tile.source_hw[1]))  # averaging every pixel would cost more than all the rest
    thinned = cv2.resize(image, None, fx=1 / step, fy=1 / step)
    return np.atleast_3d(tile.take(thinned)).astype(np.float32)


def _fit(values: np.ndarray, targets: np.ndarray, gains: bool) -> tuple[np.ndarray, np.ndarray]:
    """The gain and offset per channel that take values (N, C) to targets."""
    if not gains:
        return np.ones(values.shape[1]), DRIFT * np.median(targets - values, axis=0)
    if values.shape[1] == 3:  # exposure multiplies
        return np.median((targets + 8) / (values + 8), axis=0).clip(1 / 3, 3) ** DRIFT, np.zeros(3)
    # A thermal camera's own contrast control stretches and shifts.
    (low, high), (target_low, target_high) = np.percentile([values, targets], [15, 85], axis=1).transpose(1, 0, 2)
    gain = ((target_high - target_low + 8) / (high - low + 8)).clip(0.5, 2) ** DRIFT
    return gain, np.median(targets - gain * values, axis=0)
