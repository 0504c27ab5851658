"""The maps as the report shows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mosaic_ir.formats.geotiff import Grid, read_overview
from mosaic_ir.formats.writing import whole_file
from mosaic_ir.mapping.camera import View
from mosaic_ir.mapping.grounding import GroundFinding
from mosaic_ir.mapping.sightings import RADIUS_95, Sighting
from mosaic_ir.mapping.site import Map, Site
from mosaic_ir.mapping.utm import Zone
from mosaic_ir.report.drawing import heat_picture
from mosaic_ir.report.map_figure import ColourScale, Greys, MapFigure, MapPin, Point, Removed
from mosaic_ir.thermal import to_display

FOLDER = "map-pictures"
PICTURE_SIDE = 3600
PLAN_SIDE = 1000
WIDEST_PLAN = 20_000  # metres
# How a value and a difference are written.
_UNITS = {
    "celsius": ("°C", "K"),
    "degrees": ("degrees",) * 2,
    "counts": ("counts",) * 2,
    "display": ("grey levels",) * 2,
}


@dataclass(frozen=True)
class Pin:
    number: int
    finding: GroundFinding
    label: str
    href: str
    note: str = ""
    unit: str = ""  # of its value


def figures_of(out: Path, site: Site, pins: Sequence[Pin], sightings: Sequence[Sighting]) -> list[MapFigure]:
    """One for each map, and a bare plan for the findings that lie on none."""
    located, figures, shown = [pin for pin in pins if pin.finding.place], [], set()
    for index, each in enumerate(site.maps):
        views = [site.views[name] for name in each.frames]
        own = [pin for pin in located if pin.finding.flight in (index, None)]
        title = "Map" if len(site.maps) == 1 else f"Map {index + 1}"
        figures.append(_map_figure(out, title, each, views, own, sightings))
        shown |= {pin.number for pin in figures[-1].pins}
    if rest := [pin for pin in located if pin.number not in shown]:
        figures += _plan(site, rest, sightings)
    return figures


def _map_figure(
    out: Path, title: str, source: Map, views: Sequence[View], pins: Sequence[Pin], sightings: Sequence[Sighting]
) -> MapFigure:
    values, stem = read_overview(out / source.file, PICTURE_SIDE), f"{FOLDER}/{Path(source.file).stem}"
    shrink = 2 ** round(np.log2(max(source.grid.size_hw) / max(values.shape)))
    grid = Grid(source.grid.epsg, source.grid.west, source.grid.north, source.grid.pixel * shrink, values.shape)
    steps, (unit, difference) = grey_steps(values), _UNITS[source.unit]
    grey = np.searchsorted((steps[1:] + steps[:-1]) / 2, values).astype(np.uint8)
    opaque = np.isfinite(values) * np.uint8(255)
    layers = {"Thermal": _save(out, f"{stem}.webp", np.dstack([heat_picture(grey), opaque]))}
    greys = Greys(_save(out, f"{stem}-grey.webp", np.dstack([grey, opaque])), steps.round(3).tolist(), unit)
    if source.photo_file:
        layers["Visible"] = _save(out, f"{stem}-visible.webp", read_overview(out / source.photo_file, PICTURE_SIDE))
    removed = None
    if np.any(source.drift):
        shading = cv2.resize(np.array(source.shading, np.float32), None, fx=4, fy=4)
        span = float(shading.min()), float(shading.max())
        picture = _save(out, f"{stem}-shading.webp", heat_picture(to_display(shading, span)))
        tilt = float(np.abs(source.tilts).max(initial=0))
        removed = Removed(source.drift, difference, picture, _scale(span, difference, "+"), tilt)
    zone, unmatched = views[0].zone, [view.nadir for view in views if view.basis == "position"]
    caption = (
        f"{source.file}: {len(views)} frame(s), {100 * source.grid.pixel:g} cm a pixel, {zone}. "
        f"As a whole it may lie up to {RADIUS_95 * np.median([view.bias for view in views]):.1f} m off. "
        + f"{len(unmatched)} frame(s), marked by white dots, were placed by position alone. " * bool(unmatched)
        + "Its values are levelled; a finding keeps the value that its own frame recorded." * bool(removed)
    )
    return MapFigure(
        title,
        caption.strip(),
        layers,
        values.shape[::-1],
        grid.pixel,
        zone.north_at(*zone.to_degrees(views[0].nadir)),
        _scale(steps[[0, 64, 128, 191, 255]].tolist(), unit),
        _on(grid, [view.nadir for view in views]),
        _on(grid, unmatched),
        _pins(grid, zone, pins, sightings),
        removed,
        greys,
    )


def grey_steps(values: np.ndarray) -> np.ndarray:
    """The value of each of 256 greys. They lie closest where most of the map does, so a hot roof blackens nothing."""
    known = values[np.isfinite(values)]
    if not known.size or not np.ptp(known):
        return np.linspace(0, 1, 256) + known[:1].sum()
    shares = np.linspace(0, 1, 257)
    quantiles = np.quantile(known[:: known.size // 200_000 + 1], shares).astype(float)
    quantiles[[0, -1]] = known.min(), known.max()
    evenly = (quantiles - quantiles[0]) / np.ptp(quantiles)
    return np.interp(np.linspace(0, 1, 256), (shares + evenly) / 2, quantiles)


def _plan(site: Site, pins: Sequence[Pin], sightings: Sequence[Sighting]) -> list[MapFigure]:
    views = [site.views[sightings[pin.finding.best].frame] for pin in pins]
    zone = views[0].zone
    cameras = zone.to_metres([view.zone.to_degrees(view.nadir) for view in views])
    places = np.vstack([cameras, zone.to_metres(np.array([pin.finding.place for pin in pins]))])
    width, depth = np.ptp(places, axis=0)
    if not max(width, depth) < WIDEST_PLAN:
        return []
    side = 1.3 * max(width, 2 * depth, 30)
    east, north = (places.min(axis=0) + places.max(axis=0)) / 2
    grid = Grid(zone.epsg, east - side / 2, north + side / 4, side / PLAN_SIDE, (PLAN_SIDE // 2, PLAN_SIDE))
    caption = "These findings lie on no map. Each was located from its frame's own record. White dots are the cameras."
    up, marks = zone.north_at(*zone.to_degrees(cameras[0])), _pins(grid, zone, pins, sightings)
    return [MapFigure("Plan", caption, {}, grid.size_hw[::-1], grid.pixel, up, None, [], _on(grid, cameras), marks)]


def _on(grid: Grid, ground: Sequence[Point] | np.ndarray) -> list[Point]:
    return [(x, y) for x, y in (grid.to_pixels(np.reshape(ground, (-1, 2))) + 0.5).round(1).tolist()]


def _pins(grid: Grid, zone: Zone, pins: Sequence[Pin], sightings: Sequence[Sighting]) -> list[MapPin]:
    places = _on(grid, zone.to_metres(np.array([pin.finding.place for pin in pins])))
    return [
        MapPin(pin.number, sightings[pin.finding.best].kind, (x, y), pin.label, pin.href)
        for pin, (x, y) in zip(pins, places, strict=True)
        if 0 <= x <= grid.size_hw[1] and 0 <= y <= grid.size_hw[0]
    ]


def _scale(ticks: Sequence[float], unit: str, sign: str = "") -> ColourScale:
    colours = heat_picture(np.linspace(0, 255, 32).astype(np.uint8)[None])[0]
    *lower, high = (f"{tick:{sign}.{0 if np.diff(ticks).min() > 20 else 1}f}" for tick in ticks)
    return ColourScale([*lower, f"{high} {unit}"], [f"#{bytes(colour).hex()}" for colour in colours])


def _save(out: Path, file: str, picture: np.ndarray) -> str:
    with whole_file(out / file) as draft:
        Image.fromarray(picture).save(draft, "WEBP", quality=88, method=1)
    return file
