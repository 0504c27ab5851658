"""Warm regions of every size, each measured against the ring that lies around it. For cold ones, negate the frame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir.findings.faults import without_spikes

LARGEST = 0.55  # of the frame; a larger region is the scene itself
_QUARTILE = 0.675  # of a normal distribution, in deviations
_WINDOW = 15  # a region stands out from an opening by this square, in the octave where it first fits inside


@dataclass(frozen=True, eq=False)
class Region:
    """The pixels around a peak that lie above half of its rise. Places and lengths are in the frame's pixels."""

    scale: int  # frame pixels to a pixel of `mask`
    box: tuple[int, int, int, int]
    mask: np.ndarray  # bool, over the box
    peak_xy: tuple[int, int]
    peak: float
    mean: float
    area: float
    surroundings: float  # the ring's median
    unrest: float  # the deviation of the ring's warmer half
    cut: float  # the share of its outline that runs along the edge of the frame or its data
    in_sky: float  # the share of the ring that is sky

    @property
    def rise(self) -> float:
        return self.peak - self.surroundings

    @property
    def size(self) -> tuple[int, int]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    def holds(self, x: int, y: int) -> bool:
        left, top, right, bottom = self.box
        within = left <= x < right and top <= y < bottom
        return within and bool(self.mask[(y - top) // self.scale, (x - left) // self.scale])

    def touches(self, other: Region) -> bool:
        return self.holds(*other.peak_xy) or other.holds(*self.peak_xy)

    def is_like(self, other: Region, ratio: float) -> bool:
        return 1 / ratio < self.area / other.area < ratio and self.touches(other)


def overlapping(regions: Sequence[Region], gap: int = 0) -> list[list[int]]:
    """For each region, the others whose boxes come within `gap` of its own."""
    boxes = np.reshape([region.box for region in regions], (-1, 4)) + np.array([0, 0, gap, gap])
    meeting = (np.flatnonzero(((boxes[:, :2] < box[2:]) & (boxes[:, 2:] > box[:2])).all(axis=1)) for box in boxes)
    return [[other for other in others.tolist() if other != index] for index, others in enumerate(meeting)]


def distinct(regions: Sequence[Region], same: Callable[[Region, Region], bool]) -> list[Region]:
    """Of those that are the same thing, the one that stands out most from its ring."""
    regions = sorted(regions, key=lambda region: region.unrest - region.rise)
    kept: set[int] = set()
    for index, others in enumerate(overlapping(regions)):
        if not any(same(regions[index], regions[other]) for other in kept.intersection(others)):
            kept.add(index)
    return [regions[index] for index in sorted(kept)]


class Octave:
    """The frame at one resolution. No data is -inf."""

    def __init__(self, values: np.ndarray, sky: np.ndarray, scale: int, views: np.ndarray | None) -> None:
        self.values, self.sky, self.scale, self.views = values, sky, scale, views
        self.known = values > -np.inf
        ground = values[::3, ::3][(self.known & ~sky)[::3, ::3]]
        self.ground = float(np.median(ground)) if ground.size else 0.0
        self._grounded = np.count_nonzero(self.known & ~sky)
        self._largest = LARGEST * np.count_nonzero(self.known)
        self._filled = np.zeros((values.shape[0] + 2, values.shape[1] + 2), np.uint8)

    def halved(self) -> Octave:
        size_wh = self.values.shape[1] // 2, self.values.shape[0] // 2
        even = np.s_[: 2 * size_wh[1], : 2 * size_wh[0]]
        total, share = (
            cv2.resize(each[even], size_wh, interpolation=cv2.INTER_AREA)
            for each in (np.where(self.known, self.values, 0), self.known.astype(np.float32))
        )
        values = np.divide(total, share, out=np.full_like(total, -np.inf), where=share >= 0.5)
        views = None if self.views is None else self.views[even][::2, ::2]
        return Octave(values, self.sky[even][::2, ::2], 2 * self.scale, views)

    def peaks(self, window: int, least: float, most: int) -> Iterator[tuple[int, int, float]]:
        """The x, y and base of the peaks that rise most above an opening of the frame."""
        square = np.ones((window, window), np.uint8)
        floor = cv2.erode(np.where(self.known, self.values, np.inf), square)
        base = cv2.dilate(np.where(self.known, floor, -np.inf), square)
        tops = self.known & ~self.sky & (self.values >= cv2.dilate(self.values, np.ones((5, 5), np.uint8)))
        tops &= self.values > base + least
        tops[1:] &= ~tops[:-1]  # one of each plateau will do
        tops[:, 1:] &= ~tops[:, :-1]
        ys, xs = np.nonzero(tops)
        # The highest peaks are tried too: a fault on a warm part may rise less than the clutter of the ground.
        heights, rises = self.values[ys, xs], self.values[ys, xs] - base[ys, xs]
        for index in dict.fromkeys([*np.argsort(-heights)[: most // 4], *np.argsort(-rises)[:most]]):
            yield int(xs[index]), int(ys[index]), float(base[ys[index], xs[index]])

    def grow(self, x: int, y: int, level: float, largest: float = np.inf) -> Region | None:
        """The region above `level` that holds the pixel. None if it is too large, or its peak is another's."""
        height = float(self.values[y, x])
        flags = 8 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY | 1 << 8
        if not height > level:
            return None
        area, *_, (left, top, width, tall) = cv2.floodFill(
            self.values, self._filled, (x, y), (0,), (height - level,), (1e30,), flags
        )
        filled = self._filled[top + 1 : top + tall + 1, left + 1 : left + width + 1]
        mask = filled > 0
        filled[:] = 0
        if not 0 < area <= min(largest, self._largest):
            return None
        window = self.values[top : top + tall, left : left + width]
        _, peak, _, (dx, dy) = cv2.minMaxLoc(window, mask.view(np.uint8))
        if peak - height > (height - level) / 2:
            return None
        around = self._ring(left, top, mask, area, (left + dx, top + dy))
        if around is None or around[0] >= level + (peak - level) / 2:
            return None
        scale, mean = self.scale, float(window[mask].mean(dtype=float))
        box = left * scale, top * scale, (left + width) * scale, (top + tall) * scale
        peak_xy = (left + dx) * scale + scale // 2, (top + dy) * scale + scale // 2
        return Region(scale, box, mask, peak_xy, peak, mean, area * scale**2, *around)

    def _ring(
        self, left: int, top: int, mask: np.ndarray, area: int, peak_xy: tuple[int, int]
    ) -> tuple[float, float, float, float] | None:
        thickness = area / max(mask.shape)
        gap = 1.5 + min(thickness / 5, min(self.values.shape) / 20)  # leaves out the blurred edge
        reach = int(gap + max(2.5, thickness * 0.6))
        outside = cv2.copyMakeBorder((~mask).view(np.uint8), reach, reach, reach, reach, cv2.BORDER_CONSTANT, value=1)
        away = cv2.distanceTransform(outside, cv2.DIST_L2, 3)
        ring = (away > gap) & (away <= reach)
        rim = (away > 0) & (away <= 2)
        whole, whole_rim = np.count_nonzero(ring), np.count_nonzero(rim)
        x, y = left - reach, top - reach
        window = np.s_[max(y, 0) : y + ring.shape[0], max(x, 0) : x + ring.shape[1]]
        known = self.known[window]
        ring, rim = (each[max(-y, 0) :, max(-x, 0) :][: len(known), : known.shape[1]] & known for each in (ring, rim))
        if self.views is not None:  # another view's level may be off
            ring &= self.views[window] == self.views[peak_xy[::-1]]
        if (seen := np.count_nonzero(ring)) < whole / 25:
            return None
        values = np.sort(self.values[window][ring & ~self.sky[window]])
        cut, in_sky = 1 - np.count_nonzero(rim) / whole_rim, 1 - len(values) / seen
        if in_sky > 0.75:  # a thing against the sky is compared with the other things, if there are any
            alone = 2 * area > self._grounded and mask.shape[1] < self.values.shape[1] / 2
            return float(np.median(self.values[window][ring])) if alone else self.ground, 0.0, cut, in_sky
        middle = float(values[len(values) // 2])
        return middle, float(values[len(values) * 3 // 4] - middle) / _QUARTILE, cut, in_sky


class Pyramid:
    def __init__(self, values: np.ndarray, sky: np.ndarray, views: np.ndarray | None = None) -> None:
        self.octaves = [Octave(without_spikes(values), sky, 1, views)]
        while min(self.octaves[-1].values.shape) >= 32:
            self.octaves.append(self.octaves[-1].halved())

    def regions(self, least: float, most: int) -> list[Region]:
        """Those that rise by `least`, from up to `most` peaks of each octave. One thing may give several."""
        finest, coarsest = self.octaves[0], self.octaves[-1]
        steps = [(finest, 5), *((octave, _WINDOW) for octave in self.octaves), (coarsest, 63)]
        found = []
        for octave, window in steps:
            for x, y, base in octave.peaks(window, least, most):
                height = float(octave.values[y, x])
                # Where half of the rise spills into a warm part, the peak may still stand out from that part.
                for share in (0.5, 0.75):
                    if region := octave.grow(x, y, base + share * (height - base), 16 * window**2):
                        found.append(region)
                        break
        return [region for region in found if region.rise >= least]

    def sharpened(self, region: Region) -> Region | None:
        """The same region in the frame's own pixels."""
        finest, (left, top, right, bottom) = self.octaves[0], region.box
        inside = np.kron(region.mask, np.ones((region.scale, region.scale), np.uint8))
        _, peak, _, (x, y) = cv2.minMaxLoc(finest.values[top:bottom, left:right], inside)
        rise = min(peak, region.peak + region.rise / 2) - region.surroundings
        for share in (0.5, 0.65, 0.8):
            sharp = finest.grow(left + x, top + y, region.surroundings + share * rise, 3 * region.area)
            if sharp and sharp.rise > 3 * sharp.unrest:
                return sharp
        return region if region.scale == 1 else sharp

    def edge_width(self, region: Region) -> float:
        """The pixels that a sharpened region's edge would take to fall by its whole rise."""
        left, top, right, bottom = region.box
        band = max(2, round(np.sqrt(region.area) / 10))
        x, y = max(left - band, 0), max(top - band, 0)
        window = self.octaves[0].values[y : bottom + band, x : right + band]
        mask: np.ndarray = np.zeros(window.shape, np.uint8)
        mask[top - y : bottom - y, left - x : right - x] = region.mask
        if band > 2:  # noise frays a soft edge, which would then look steep
            mask = cv2.medianBlur(mask, min(2 * band + 1, 255))
        square = np.ones((2 * band + 1,) * 2, np.uint8)
        inner, outer = mask > cv2.erode(mask, square), (cv2.dilate(mask, square) > mask)
        inner, outer = (window[part & (window > -np.inf)] for part in (inner, outer))
        fall = float(inner.mean() - outer.mean()) if inner.size and outer.size else 0.0
        return band * (region.mean - region.surroundings) / fall if fall > 0 else np.inf
