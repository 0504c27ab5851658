"""Which regions stand out by more than their scene explains."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mosaic_ir.findings.faults import noise_of
from mosaic_ir.findings.regions import Pyramid, Region, distinct, overlapping
from mosaic_ir.findings.repeats import Series, find_series
from mosaic_ir.findings.sky import CLEAR_SKY, NO_WALL, is_featureless
from mosaic_ir.thermal import Thermal

SIGNS = {"hot": 1, "cold": -1}
LEAST_DEGREES = 0.4  # a smaller difference is within an uncooled sensor's unevenness
_PEAKS = 32  # tried in each octave of a frame; up to four times as many in a panorama
_FEW = 8  # a rise that this many other regions reach is the scene's texture
_FRAYED = 4  # pixels; small regions that are nearer than this are pieces of one thing
_BAR = {"hot": 1.6, "cold": 2.4}  # shade, water and shiny metal make cold places common


@dataclass(frozen=True)
class Judged:
    region: Region
    margin: float  # its rise over the least that counts


class Search:
    """For one kind of finding in one frame. A cold search sees the frame negated."""

    def __init__(
        self, scene: Thermal, sky: np.ndarray, kind: str, delta: float | None, views: np.ndarray | None
    ) -> None:
        values = SIGNS[kind] * scene.values
        self._scene = scene
        self._kind, self._delta, self._celsius = kind, delta, scene.unit == "celsius"
        self._least = max(6 * noise_of(values), LEAST_DEGREES if self._celsius else 4 * _finest_step(values))
        self._sky_range = np.percentile(values[sky], [2, 99.5]) if sky.any() else None
        self._pyramid = Pyramid(values, sky, views)
        self._finest = finest = self._pyramid.octaves[0]
        surfaces = finest.values[finest.known & ~sky]
        self._extremes = np.quantile(surfaces if surfaces.size else [0], [0.95, 0.995, 1])
        most = round(_PEAKS * np.clip(np.sqrt(values.size / (640 * 512)) / 2, 1, 4))
        self._regions = self._pyramid.regions(*((0.7 * delta, 16 * most) if delta else (self._least / 2, most)))
        rivals = distinct(self._regions, lambda one, other: one.is_like(other, 15))
        self._rivals = np.reshape([(each.rise, each.peak, each.area, *each.peak_xy) for each in rivals], (-1, 5))

    def run(self) -> list[Judged]:
        # With a threshold given, only things that lie side by side excuse each other.
        series = [each for each in find_series(self._finest.values) if each.packed or not self._delta]
        odd = [one for each in series for one in self._odd_ones(each)]
        judged = [*odd]
        for region in distinct([each for each in self._regions if self._margin(each) > 0.7], _has_one_box):
            sharp = self._pyramid.sharpened(region)
            if not sharp or any(each.explains(sharp, self._odd_by(each)) for each in series):
                continue
            if any(sharp.is_like(each.region, 2) for each in odd):
                continue
            if (margin := self._margin(sharp)) >= 1 and self._is_real(sharp, margin):
                judged.append(Judged(sharp, margin))
        return _one_for_each_thing(judged)

    def _margin(self, region: Region) -> float:
        if self._delta:
            chance = np.interp(region.area, [20, 120], [6, 2.5])  # texture makes specks far more often than patches
            return float(region.rise / max(self._delta, chance * region.unrest))
        bar = max(_BAR[self._kind] * max(self._texture(region), 2.5 * region.unrest), self._least)
        ground = self._finest.ground
        gap = region.surroundings < ground and abs(region.mean - ground) < ground - region.surroundings
        extreme = float(np.interp(region.peak, self._extremes, [0.7, 1, 1.3]))
        return max(region.rise / bar * (1 - region.cut / 2) * (0.5 if gap else 1) * extreme, self._lead(region))

    def _lead(self, region: Region) -> float:
        """The margin of a region that lies beyond all else in the frame, however restless its surroundings are."""
        if region.peak < self._extremes[2] - region.rise / 2 or region.rise < self._least:
            return 0.0
        values, x, y = self._sample
        left, top, right, bottom = np.add(region.box, np.multiply(_FRAYED + region.scale, [-1, -1, 1, 1]))
        rest = values[(x < left) | (x >= right) | (y < top) | (y >= bottom)]
        if rest.size < 100:
            return 0.0
        low, high = rest[rest.size // 50], rest[-1 - rest.size // 2000]
        return float((region.mean - high) / max(0.2 * (high - low), self._least / 2))

    @cached_property
    def _sample(self) -> tuple[np.ndarray, ...]:
        """The value, x and y of some pixels all over the scene, in rising order."""
        finest, step = self._finest, max(1, min(self._finest.values.shape) // 100)
        y, x = np.multiply(np.nonzero(finest.known[::step, ::step] & ~finest.sky[::step, ::step]), step)
        order = np.argsort(finest.values[y, x])
        return finest.values[y, x][order], x[order], y[order]

    def _texture(self, region: Region) -> float:
        """The rise that is common in this frame. Rivals count less where they stay below this region's surroundings."""
        rise, peak, area, x, y = self._rivals.T
        left, top, right, bottom = region.box
        elsewhere = (x < left) | (x >= right) | (y < top) | (y >= bottom)
        reach = np.clip(peak - region.surroundings, 0.4 * rise, rise)[elsewhere & (area > region.area / 30)]
        if len(reach) < _FEW:
            return 0.0
        # Many faults do not excuse each other where each is alone on an even surface.
        return min(float(np.sort(reach)[-_FEW]), 16 * max(region.unrest, self._least / 4))

    def _is_real(self, region: Region, margin: float) -> bool:
        """Not the sky, a cloud, the lens's shading, or the ordinary scene seen beside something unusual."""
        cold, ground, share = self._kind == "cold", self._finest.ground, region.area / self._finest.values.size
        if cold and self._is_backdrop(region):
            return False
        ordinary = region.mean - ground < (ground - region.surroundings) / 2 and region.in_sky < 0.75
        if ordinary and (share > 0.02 or region.cut > 0.3):
            return False
        sign = SIGNS[self._kind]
        frosty = self._celsius and min(sign * region.surroundings, sign * ground) < CLEAR_SKY and sign * region.peak < 0
        frosty = frosty and (sign * region.peak < NO_WALL or is_featureless(self._scene.values, ~self._finest.sky))
        shading = (region.cut > 0.1 and cold) or (share > 0.03 and (region.cut > 0.1 or margin < 2.5))
        return not ((region.in_sky > 0.5 or frosty or shading) and self._is_soft(region))

    def _is_backdrop(self, region: Region) -> bool:
        """Whether a cold region is sky, or the ground between rows of warm things."""
        (width, height), (rows, columns) = region.size, self._finest.values.shape
        if region.in_sky > 0.05 or (region.box[1] == 0 and width > 2.5 * height):
            return True
        if self._sky_range is not None and self._sky_range[0] < region.peak < self._sky_range[1]:
            return True
        runs_on = region.cut > 0.4 or (region.cut > 0 and max(width / columns, height / rows) > 0.4)
        return width * height > 0.7 * rows * columns or (runs_on and self._lead(region) < 1)

    def _odd_by(self, series: Series) -> float:
        return self._delta or max(6 * series.spread, self._least, (series.level - series.cut) / 8)

    def _odd_ones(self, series: Series) -> Iterator[Judged]:
        bar = self._odd_by(series)
        for region in series.apart_by(bar, self._finest.values):
            if series.packed or region.mean > series.level:
                yield Judged(region, abs(region.mean - series.level) / bar)

    def _is_soft(self, region: Region) -> bool:
        sharp = min(np.sqrt(region.area) / 5, region.area / max(region.size) / 2)
        return self._pyramid.edge_width(region) > max(3, sharp)


def _has_one_box(one: Region, other: Region) -> bool:
    return max(abs(a - b) for a, b in zip(one.box, other.box, strict=True)) <= max(one.scale, other.scale)


def _finest_step(values: np.ndarray) -> float:
    """Whole counts may be so even that they show no noise, and a step or two is still none of the scene's."""
    sample = np.unique(values[:: max(1, len(values) // 32)])
    steps = np.diff(sample[np.isfinite(sample)])
    return float(steps.min()) if len(steps) > 2 else 1e-6


def _one_for_each_thing(judged: Sequence[Judged]) -> list[Judged]:
    """A thing is listed whole, unless it is an even part with a clear spot on it: then the spot is the finding."""
    regions = [each.region for each in judged]
    others = overlapping(regions, _FRAYED)

    def is_host(outer: Region, inner: Region) -> bool:
        clear = inner.rise > max(outer.rise / 4, 6 * inner.unrest)
        on_it = inner.holds(*outer.peak_xy) and inner.surroundings > outer.surroundings + outer.rise / 4
        return clear and on_it and 8 * inner.area <= outer.area

    def is_piece(one: Region, other: Region) -> bool:
        return one.touches(other) or max(*one.size, *other.size) < 10 * _FRAYED

    kept, passed = [], set[int]()
    for index in sorted(range(len(regions)), key=lambda index: (-regions[index].peak, -regions[index].rise)):
        region = regions[index]
        if any(is_host(region, regions[other]) for other in others[index]):
            continue
        rivals = (other for other in passed.intersection(others[index]) if other in kept or regions[other].area < 100)
        if not any(is_piece(region, regions[other]) for other in rivals):
            kept.append(index)
        passed.add(index)
    return [judged[index] for index in sorted(kept)]
