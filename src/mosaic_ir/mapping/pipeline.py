"""From a card's frames to its maps."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TypeVar

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.geotiff import TILE, write_colours, write_values
from mosaic_ir.mapping.camera import View, recorded_view, why_unlocated
from mosaic_ir.mapping.control import ControlPoint, by_frame, hold_to_control
from mosaic_ir.mapping.flights import Flight, looks_down, split_flights, zone_of
from mosaic_ir.mapping.frames import FlightFrame, load_photo, load_values
from mosaic_ir.mapping.levelling import level
from mosaic_ir.mapping.matching import Keypoints, Link, choose_pairs, find_keypoints, link_pair
from mosaic_ir.mapping.painting import grid_for, paint
from mosaic_ir.mapping.placing import adjust, placed_views
from mosaic_ir.mapping.shading import THUMBNAIL_HW, Levelling, thumbnail
from mosaic_ir.mapping.site import Map, Site

# Opens a bar with a label and a total, and yields what to call after each item.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
Item = TypeVar("Item")

THREADS = min(8, os.cpu_count() or 1)


def map_site(
    out: Path,
    frames: Sequence[FlightFrame],
    control: Sequence[ControlPoint] = (),
    progress: Progress = lambda *_: nullcontext(lambda: None),
) -> Site:
    """Write a map for each flight. The frames' pixels are those that `store_pixels` left in `out`."""
    left_out = {frame.name: reason for frame in frames if (reason := why_unlocated(frame))}
    located = [frame for frame in frames if frame.name not in left_out]
    views = {frame.name: recorded_view(frame) for frame in located}
    left_out |= {frame.name: "oblique" for frame in located if not looks_down(frame)}
    flights, strays = split_flights([frame for frame in located if frame.name not in left_out])
    left_out |= strays

    points = by_frame(control, frames)
    used = sum(len(points.get(frame.name, ())) for flight in flights for frame in flight)
    if control and not used:
        raise MosaicError(
            f"{control[0].file} names no frame that is on a map; its first is {control[0].frame!r}. "
            "Correct it or drop --control, then run the same command with --resume."
        )
    notes = [f"{len(control) - used} control point(s) lie in frames that are on no map."] * (used < len(control))

    maps = []
    for number, flight in enumerate(flights, start=1):
        placed, levelling, fit = _solve(out, flight, points, progress)
        views |= {frame.name: view for frame, view in zip(flight, placed, strict=True)}
        maps.append(_write(out, "map" if number == 1 else f"map-{number}", flight, placed, levelling, fit, progress))
    return Site(maps, views, dict(sorted(left_out.items())), notes)


def _solve(
    out: Path, flight: Flight, control: Mapping[str, Sequence[ControlPoint]], progress: Progress
) -> tuple[list[View], Levelling, str]:
    zone = zone_of(flight)
    recorded = [recorded_view(frame, zone) for frame in flight]
    links, thumbnails = _match(out, flight, recorded, progress)
    adjustment, links = adjust(recorded, links)
    points = [(index, point) for index, frame in enumerate(flight) for point in control.get(frame.name, ())]
    views, fit = hold_to_control(adjustment, links, points) if points else (placed_views(adjustment, links), "")
    return views, level(views, thumbnails, choose_pairs(views)), fit


def _match(
    out: Path, flight: Flight, recorded: Sequence[View], progress: Progress
) -> tuple[list[Link], Sequence[np.ndarray]]:
    def look_at(frame: FlightFrame) -> tuple[Keypoints, np.ndarray]:
        values = load_values(out, frame)
        return find_keypoints(values), thumbnail(values)

    pairs, threads = choose_pairs(recorded), ThreadPoolExecutor(THREADS)
    try:
        looks = _counted(threads.map(look_at, flight), progress("Keypoints", len(flight)))
        keypoints, thumbnails = zip(*looks, strict=True)
        links = threads.map(lambda pair: link_pair(pair, recorded, keypoints), pairs)
        return [link for link in _counted(links, progress("Matches", len(pairs))) if link], thumbnails
    finally:
        threads.shutdown(cancel_futures=True)  # or Ctrl-C would wait for the whole flight


def _write(
    out: Path, stem: str, flight: Flight, views: list[View], levelling: Levelling, fit: str, progress: Progress
) -> Map:
    grid, unit, shading = grid_for(views), flight[0].unit, levelling.shading(flight[0].size_hw)
    count = int(np.ceil(np.divide(grid.size_hw, TILE)).prod())

    def levelled(index: int) -> np.ndarray:
        return load_values(out, flight[index]) - shading - levelling.own(index, flight[index].size_hw)

    tiles = _counted(paint(grid, views, levelled), progress("Map", count))
    write_values(out / f"{stem}.tif", grid, tiles, unit)
    photo_file = None
    if with_photo := [index for index, frame in enumerate(flight) if frame.has_photo]:
        photo_file = f"{stem}-visible.tif"
        photos = paint(grid, [views[index] for index in with_photo], lambda at: load_photo(out, flight[with_photo[at]]))
        write_colours(out / photo_file, grid, _counted(photos, progress("Colour map", count)))
    removed = levelling.drift.round(4).tolist(), levelling.shading(THUMBNAIL_HW).astype(float).round(4).tolist()
    tilts = levelling.tilts.round(4).tolist()
    return Map(f"{stem}.tif", photo_file, grid, unit, [frame.name for frame in flight], *removed, fit, tilts)


def _counted(items: Iterable[Item], bar: AbstractContextManager[Callable[[], None]]) -> Iterator[Item]:
    with bar as advance:
        for item in items:
            advance()
            yield item
