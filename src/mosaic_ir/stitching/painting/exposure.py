"""Make the views look alike where they meet. This touches the picture only, never measured values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, resizing
from mosaic_ir.stitching.layout import Placement
from mosaic_ir.stitching.painting.tiles import Tile, Window, cut_tile, draft_size, inner_distance, smooth_field

VIEW_SIDE = 48
NEAR_WHITE, CLIPPED = 228, 248  # grey levels
ROUNDS = 4  # of fitting gains. A gain spreads by one view a round, so vignetting cannot add up to a ramp


@dataclass(frozen=True, eq=False)
class Correction:
    gain: np.ndarray  # per channel
    offset: np.ndarray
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
        corrected = cv2.addWeighted(cv2.transform(pixels, np.c_[np.diag(self.gain), self.offset]), 1, shading, 1, -128)
        return _white_kept(pixels, corrected) if pixels.ndim == 3 else corrected


class Exposure:
    def __init__(self, placements: Sequence[Placement], canvas_hw: SizeHW) -> None:
        self._map_hw = draft_size(placements, canvas_hw, VIEW_SIDE)
        self._tiles = [cut_tile(placement, canvas_hw, self._map_hw) for placement in placements]

    def match(self, images: Sequence[np.ndarray], valid: Sequence[np.ndarray | None], gains: bool) -> list[Correction]:
        """Fit each uint8 image to the mean of the views where it lies: by a gain and an offset, then by smooth shading.

        Without `gains`, as for measured values, an image changes only near its overlaps.
        """
        drafts = [_draft(tile, image) for tile, image in zip(self._tiles, images, strict=True)]
        covers = [  # what is clipped says nothing of exposure
            tile.cover(known) & (draft.max(axis=2) < CLIPPED)
            for tile, known, draft in zip(self._tiles, valid, drafts, strict=True)
        ]
        count = self._sum([cover[..., None] for cover in covers])[..., 0]
        shared = [cover & (count[tile.window] > 1) for tile, cover in zip(self._tiles, covers, strict=True)]
        gain, offset = np.ones((len(drafts), drafts[0].shape[2])), np.zeros((len(drafts), drafts[0].shape[2]))
        if gains:
            gain, offset = self._fit(drafts, covers, shared)
        matched = [draft * each[0] + each[1] for draft, *each in zip(drafts, gain, offset, strict=True)]
        corrections = []
        for number, mean in enumerate(self._means(matched, [inner_distance(cover) for cover in covers])):
            rest, where = mean - matched[number], shared[number]
            shading = smooth_field(rest, covers[number] * _trust(rest, where), 1.5) if where.any() else 0 * rest
            corrections.append(
                Correction(gain[number], offset[number], shading, self._tiles[number].window, self._map_hw)
            )
        return corrections

    def _fit(
        self, drafts: Sequence[np.ndarray], covers: Sequence[np.ndarray], shared: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Gains and offsets (views, channels). Exposure multiplies; a thermal camera stretches and shifts."""

        def levelled(maps: Sequence[np.ndarray]) -> np.ndarray:
            """What to add to each map so that they agree where they meet, and keep their level on average."""
            steps = np.zeros((len(maps), maps[0].shape[2]), np.float32)
            for _ in range(min(ROUNDS, len(maps) - 1)):
                means = self._means([each + step for each, step in zip(maps, steps, strict=True)], covers)
                for number, (mean, where) in enumerate(zip(means, shared, strict=True)):
                    if where.sum() >= 4:
                        steps[number] = np.median((mean - maps[number])[where], axis=0)
            return steps - steps.mean(axis=0)

        if drafts[0].shape[2] == 3:
            gain = np.exp(levelled([np.log(draft + 8) for draft in drafts])).clip(1 / 3, 3)
            return gain, 0 * gain
        gain = np.exp(levelled([np.log(_contrast(draft) + 1) for draft in drafts])).clip(0.5, 2)
        return gain, levelled([draft * each for draft, each in zip(drafts, gain, strict=True)])

    def _means(self, drafts: Sequence[np.ndarray], weights: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The weighted mean of all drafts, in the window of each."""
        total = self._sum([np.dstack([draft * w[..., None], w]) for draft, w in zip(drafts, weights, strict=True)])
        mean = total[..., :-1] / (total[..., -1:] + 1e-6)
        return [mean[tile.window] for tile in self._tiles]

    def _sum(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        total = np.zeros((*self._map_hw, parts[0].shape[2]), np.float32)
        for tile, part in zip(self._tiles, parts, strict=True):
            total[tile.window] += part
        return total


def _trust(rest: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Something that moved differs by far more than shading does, and must cast no halo."""
    size = np.abs(rest).max(axis=2)
    return 1 / (1 + (size / (3 * np.median(size[shared]) + 3)) ** 4)


def _white_kept(pixels: np.ndarray, corrected: np.ndarray) -> np.ndarray:
    """A camera clips a bright sky to white at any exposure and colour balance, so a gain would only tint it."""
    left, top, width, height = cv2.boundingRect(cv2.inRange(pixels, (NEAR_WHITE,) * 3, (255,) * 3))
    if width:
        box = np.s_[top : top + height, left : left + width]
        darkest = reduce(np.minimum, cv2.split(pixels[box])).astype(np.float32)
        white = ((darkest - NEAR_WHITE) / (CLIPPED - NEAR_WHITE)).clip(0, 1)
        corrected[box] = cv2.blendLinear(pixels[box], corrected[box], white, 1 - white)
    return corrected


def _draft(tile: Tile, image: np.ndarray) -> np.ndarray:
    step = max(1, image.shape[1] // (4 * tile.source_hw[1]))  # averaging every pixel would cost more than all the rest
    thinned = cv2.resize(image, None, fx=1 / step, fy=1 / step)
    return np.atleast_3d(tile.take(thinned)).astype(np.float32)


def _contrast(draft: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.morphologyEx(draft, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), (3, 3))[..., None]
