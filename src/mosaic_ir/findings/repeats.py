"""Things that repeat, such as solar modules or a row of fuses, are judged against each other."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from mosaic_ir.findings.regions import Region

FEWEST = 5
_LEVELS = 7  # at which the frame is cut into things
_SIDE = 400  # of the reduced frame in which those levels are tried
_SMALLEST = 9  # pixels; smaller specks all have one shape


@dataclass(frozen=True, eq=False)
class Series:
    """Warm things of one shape, evenly spaced."""

    labels: np.ndarray  # (H, W): numbers each thing that lies above the cut
    members: np.ndarray  # the labels that belong to the series
    stats: np.ndarray  # (N, 5): their left, top, width, height and area
    levels: np.ndarray  # their medians, which neither a blurred rim nor a hot cell moves
    peak: float  # the usual member's
    cut: float  # the level that parts them from the gaps
    packed: bool  # they lie side by side, like modules, and not far apart, like their junction boxes

    @property
    def level(self) -> float:
        return float(np.median(self.levels))

    @property
    def area(self) -> float:
        return float(np.median(self.stats[:, 4]))

    @property
    def spread(self) -> float:
        return 1.48 * float(np.median(np.abs(self.levels - self.level)))

    def explains(self, region: Region, least: float) -> bool:
        """Whether the region is a usual member, or a usual part of one."""
        member = self.labels[region.peak_xy[::-1]] in self.members
        return member and (region.mean < self.level + least or region.peak < self.peak + least)

    def apart_by(self, least: float, values: np.ndarray) -> Iterator[Region]:
        """The odd members, with the others as their surroundings."""
        for index in np.flatnonzero(np.abs(self.levels - self.level) >= least):
            left, top, width, height, _ = self.stats[index].tolist()
            window = np.s_[top : top + height, left : left + width]
            mask = self.labels[window] == self.members[index]
            core = cv2.erode(np.pad(mask, 1).view(np.uint8), np.ones((5, 5), np.uint8))[1:-1, 1:-1] > 0
            mask = core if core.any() else mask  # the blurred rim is colder than any member
            _, peak, _, (x, y) = cv2.minMaxLoc(values[window], mask.view(np.uint8))
            box, mean = (left, top, left + width, top + height), float(self.levels[index])
            yield Region(1, box, mask, (left + x, top + y), peak, mean, mask.sum(), self.level, self.spread, 0, 0)


def find_series(values: np.ndarray) -> list[Series]:
    """The longest series of each size. No data is -inf."""
    step = max(1, round(max(values.shape) / _SIDE))
    sample = np.ascontiguousarray(values[::step, ::step])
    if not (known := sample[sample > -np.inf]).size:
        return []
    low, high = np.quantile(known, [0.01, 0.998])
    cuts = np.linspace(low, high, _LEVELS + 2)[1:-1]
    kept: list[Series] = []
    for series in sorted((each for cut in cuts for each in _cut_at(sample, cut)), key=lambda each: -len(each.members)):
        if not any(1 / 4 < series.area / other.area < 4 for other in kept):
            kept.append(series)
    return kept if step == 1 else [each for cut in sorted({each.cut for each in kept}) for each in _cut_at(values, cut)]


def _cut_at(values: np.ndarray, cut: float) -> Iterator[Series]:
    _, labels, stats, centres = cv2.connectedComponentsWithStats((values > cut).view(np.uint8), connectivity=4)
    left = 1 + np.flatnonzero(stats[1:, 4] >= _SMALLEST)
    shapes = np.log(np.column_stack([stats[:, 2:4], np.sqrt(stats[:, 4])]) + 2)
    for _ in range(3):
        if len(left) < FEWEST:
            return
        probes = left[:: max(1, len(left) // 200)]
        alike = np.abs(shapes[probes, None] - shapes[left]).max(axis=2) < 0.15
        chosen = alike[(alike @ np.sqrt(stats[left, 4])).argmax()]
        members, left = left[chosen], left[~chosen]
        if len(members) < FEWEST:
            continue
        apart = KDTree(centres[members]).query(centres[members], 2)[0][:, 1]
        spacing = np.median(apart)
        if (np.abs(apart - spacing) <= 0.06 * spacing + 0.5).mean() >= 0.75:
            pixels = [_pixels_of(values, labels, member, stats[member]) for member in members]
            levels, peak = np.array([np.median(each) for each in pixels]), np.median([each.max() for each in pixels])
            packed = spacing < 3 * np.median(stats[members, 2:4].min(axis=1))
            yield Series(labels, members, stats[members], levels, float(peak), cut, bool(packed))


def _pixels_of(values: np.ndarray, labels: np.ndarray, label: int, stats: np.ndarray) -> np.ndarray:
    window = np.s_[stats[1] : stats[1] + stats[3], stats[0] : stats[0] + stats[2]]
    return values[window][labels[window] == label]
