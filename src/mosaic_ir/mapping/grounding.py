"""A survey's findings, each listed once and with its place on Earth."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, floor, log10
from pathlib import Path

import numpy as np

from mosaic_ir.mapping.frames import FlightFrame, load_values
from mosaic_ir.mapping.glints import cross_check, find_glints, is_shading
from mosaic_ir.mapping.pinning import shown_at
from mosaic_ir.mapping.sightings import Located, Sighting, Thing, merge, place_of
from mosaic_ir.mapping.site import Site

SITE_COLUMNS = ("longitude", "latitude", "uncertainty_m", "width_m", "length_m", "frames", "unlocated")
_THERMAL = ("hot", "cold")


@dataclass(frozen=True)
class GroundFinding:
    best: int  # the sighting to list, by its index
    sightings: tuple[int, ...]
    frames: int = 1  # that confirm it
    place: tuple[float, float] | None = None  # longitude, latitude
    uncertainty: float = 0.0  # metres: the radius that should hold the true place 19 times in 20
    size: tuple[float, float] | None = None  # metres, the shorter side first
    flight: int | None = None  # the map that it was seen on, by its index
    moving: bool = False
    glint: str = ""  # why it is taken for one
    unlocated: str = ""  # why it has no place

    @property
    def columns(self) -> dict[str, object]:
        place = [round(degrees, 8) for degrees in self.place] if self.place else [None, None]
        size = [float(f"{side:.2g}") if side < 10 else round(side) for side in self.size] if self.size else [None] * 2
        cells = [*place, _rounded_up(self.uncertainty) if self.place else None, *size, self.frames, self.unlocated]
        return dict(zip(SITE_COLUMNS, cells, strict=True))

    @property
    def summary(self) -> str:
        if not self.place:
            return self.unlocated and f"No coordinates: {self.unlocated}."
        (longitude, latitude), cells = self.place, self.columns
        parts = [
            f"{abs(latitude):.6f}° {'NS'[latitude < 0]}, {abs(longitude):.6f}° {'EW'[longitude < 0]} "
            f"±{cells['uncertainty_m']:g} m",
            self.size and f"{cells['width_m']:g} \N{MULTIPLICATION SIGN} {cells['length_m']:g} m",
            f"in {self.frames} frame{'s' * (self.frames > 1)}",
            self.moving and "moving",
        ]
        return " · ".join(str(part) for part in parts if part)


def ground_findings(
    out: Path, site: Site, frames: Sequence[FlightFrame], sightings: Sequence[Sighting]
) -> list[GroundFinding]:
    """Every sighting is in exactly one of them. Glints are marked, not dropped."""
    by_name = {frame.name: frame for frame in frames}
    flights = {name: index for index, each in enumerate(site.maps) for name in each.frames}
    findings, located = [], []
    for index, sighting in enumerate(sightings):
        name = sighting.frame
        if name in site.views:
            each = Located(index, sighting, site.views[name], flights.get(name), by_name[name].seconds or 0)
            if np.isfinite(each.point).all():
                located.append(each)
                continue
        reason = "it lies too near the horizon, or above it" if name in site.views else site.left_out.get(name, "")
        findings.append(GroundFinding(index, (index,), unlocated=reason))

    @lru_cache(1)
    def load(name: str) -> np.ndarray:
        return load_values(out, by_name[name])

    things: list[Thing] = []
    for flight, source in enumerate(site.maps):
        own = [each for each in located if each.flight == flight and each.sighting.kind in _THERMAL]
        shading = np.array(source.shading)
        shaded = {each for each in own if is_shading(each.sighting, each.view.lens.size_hw, shading)}
        things += [Thing([each], "the sensor's shading accounts for it") for each in shaded]
        things += find_glints([each for each in own if each not in shaded], source.frames, load)
    explained = {each for thing in things for each in thing.sightings}

    to_check: dict[int | None, list[Thing]] = defaultdict(list)
    for thing in map(Thing, merge([each for each in located if each not in explained])):
        to_check[thing.best.flight if thing.best.sighting.kind in _THERMAL else None].append(thing)
    for flight, source in enumerate(site.maps):
        things += cross_check(to_check[flight], {name: site.views[name] for name in source.frames}, load)
    views = [[site.views[name] for name in source.frames] for source in site.maps]
    for thing in sorted(things + to_check[None], key=lambda thing: thing.best.sighting.frame):
        best, shown = thing.best, None
        if best.flight is not None and thing.on_ground:
            source = site.maps[best.flight]
            shown = shown_at(out / source.file, source.grid, views[best.flight], best, load(best.sighting.frame))
        findings.append(_finding(thing, shown))
    return sorted(findings, key=lambda finding: finding.best)


def _finding(thing: Thing, shown: np.ndarray | None) -> GroundFinding:
    best = thing.best
    point, uncertainty = place_of(thing.sightings if thing.on_ground else [best], best)
    point = best.view.nadir + thing.nearer * (point - best.view.nadir) if shown is None else shown
    longitude, latitude = best.view.zone.to_degrees(point).tolist()
    return GroundFinding(
        best.index,
        tuple(sorted(each.index for each in thing.sightings)),
        len(thing.confirming),
        (longitude, latitude),
        uncertainty,
        best.size and (thing.nearer * best.size[0], thing.nearer * best.size[1]),
        next((each.flight for each in thing.sightings if each.flight is not None), None),
        thing.moving,
        thing.glint,
    )


def _rounded_up(metres: float) -> float:
    digits = 1 - floor(log10(metres))
    return round(ceil(metres * 10**digits) / 10**digits, digits)
