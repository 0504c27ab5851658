"""Which of a card's frames make a map together, and which belong on none."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mosaic_ir.mapping.camera import recorded_view
from mosaic_ir.mapping.frames import FlightFrame
from mosaic_ir.mapping.utm import Zone

Flight = list[FlightFrame]  # in the order of capture

MOST_TILT = 30.5  # degrees from straight down
PAUSE_SECONDS = 20
LANDING_SECONDS = 120  # a longer pause ends a flight
BATTERY_SECONDS = 1800  # within this, a flight over fresh ground next to the last one continues its map
SAME_GROUND = 0.2  # frame lengths
FEWEST_FRAMES = 3


def looks_down(frame: FlightFrame) -> bool:
    """Of a frame that can be located."""
    assert frame.position and frame.position.pitch is not None
    return abs(frame.position.pitch + 90) <= MOST_TILT and bool(np.isfinite(recorded_view(frame).footprint).all())


def zone_of(frames: Sequence[FlightFrame]) -> Zone:
    places = sorted((frame.position.longitude, frame.position.latitude) for frame in frames if frame.position)
    return Zone.at(*places[len(places) // 2])


def split_flights(frames: Sequence[FlightFrame]) -> tuple[list[Flight], dict[str, str]]:
    """The frames of each map, and why each other frame is on none. All must look down."""
    by_camera = defaultdict(list)
    for frame in sorted(frames, key=lambda frame: (frame.seconds or 0, frame.name)):
        by_camera[frame.camera, frame.size_hw, frame.unit].append(frame)
    flights: list[Flight] = []
    left_out: dict[str, str] = {}
    for own in by_camera.values():
        earlier = len(flights)
        for sortie in _cut_at_pauses(own):
            for reason, find in (("take-off or landing", _climbing), ("transit", _in_transit)):
                left_out |= {frame.name: reason for frame, out in zip(sortie, find(sortie), strict=True) if out}
                sortie = [frame for frame in sortie if frame.name not in left_out]
            for site in _sites(sortie):
                if len(flights) > earlier and _continues(flights[-1], site):
                    flights[-1] += site
                else:
                    flights.append(site)
    fewest = FEWEST_FRAMES if len(frames) > FEWEST_FRAMES else 1
    strays = (frame for flight in flights if len(flight) < fewest for frame in flight)
    left_out |= {frame.name: "apart from the other frames" for frame in strays}
    kept = [flight for flight in flights if len(flight) >= fewest]
    return sorted(kept, key=lambda flight: flight[0].seconds or 0), left_out


def groups_of(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each of `count` items, the number of the group that the (N, 2) pairs join it to."""
    first, second = np.reshape(pairs, (-1, 2)).astype(int).T
    return connected_components(coo_array((np.ones(len(first)), (first, second)), (count, count)), directed=False)[1]


def _cut_at_pauses(frames: Flight) -> list[Flight]:
    """At a landing, and at a shorter pause after which the drone flies the same site again."""
    steps = np.diff([frame.seconds or 0 for frame in frames])
    pauses: Iterable[int] = np.flatnonzero(steps > max(PAUSE_SECONDS, 5 * np.median(steps))) + 1 if len(steps) else []
    sorties: list[Flight] = []
    for start, end in pairwise([0, *pauses, len(frames)]):
        part = frames[start:end]
        if sorties and steps[start - 1] < LANDING_SECONDS and not _repeats(sorties[-1], part):
            sorties[-1] += part
        else:
            sorties.append(part)
    return sorties


def _repeats(earlier: Flight, later: Flight) -> bool:
    if min(len(earlier), len(later)) < 20:
        return False
    return all(np.median(_apart(*order)) < SAME_GROUND for order in ((earlier, later), (later, earlier)))


def _path(frames: Flight) -> tuple[np.ndarray, float]:
    """The cameras' places in metres, and the usual length of a frame on the ground."""
    zone = zone_of(frames)
    views = [recorded_view(frame, zone) for frame in frames]
    length = float(np.median([view.metres_per_pixel * max(view.lens.size_hw) for view in views]))
    return np.nan_to_num([view.nadir for view in views]), length  # a wild fix may lie outside the zone's reach


def _climbing(frames: Flight) -> np.ndarray:
    """Away from the working height, and either far from it or not travelling. Following a slope is neither."""
    heights = np.array([(frame.position and frame.position.height) or np.nan for frame in frames])
    if len(frames) <= FEWEST_FRAMES or not (heights > 0).all():
        return np.zeros(len(frames), bool)
    travel = np.linalg.norm(np.diff(_path(frames)[0], axis=0), axis=1)
    steep = np.abs(np.diff(heights)) + 0.3 > 0.5 * travel
    cruising = np.r_[~steep, False] | np.r_[False, ~steep]
    if not cruising.any():
        return cruising
    off = np.abs(np.log(heights / np.quantile(heights[cruising], 0.5, method="higher")))
    return (off > np.log(3)) | ((off > 0.15) & (np.r_[steep, True] & np.r_[True, steep])) | _ramps(off, heights)


def _ramps(off: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The slanting climb that opens a flight which then holds its height, and the descent that ends it."""
    away = (off > 0.15) & (np.mean(off < 0.05) > 0.5)
    changing = np.abs(np.diff(np.log(heights))) > 0.03
    opening = np.logical_and.accumulate(away & np.r_[changing, False])
    return opening | np.logical_and.accumulate((away & np.r_[False, changing])[::-1])[::-1]


def _in_transit(frames: Flight) -> np.ndarray:
    """On the way to, from or between sites: with no strip beside it, in a flight that is mostly strips."""
    transit = np.zeros(len(frames), bool)
    if len(frames) <= FEWEST_FRAMES:
        return transit
    places, length = _path(frames)
    beside = _distance_to_next_strip(places, length)
    if np.isfinite(beside).mean() <= 0.5:  # a road, a pipe or a power line
        return transit
    alone = beside > max(2 * np.median(beside), 0.6 * length)
    strips = np.sum((np.diff(places, axis=0) @ [1, 1j])[~alone[1:]] ** 2) or 1  # squared, so both ways count alike
    for start, end in np.flatnonzero(np.diff(np.r_[False, alone, False])).reshape(-1, 2):
        way = (places[min(end, len(frames) - 1)] - places[max(start - 1, 0)]) @ [1, 1j]
        if start == 0 or end == len(frames):  # a strip that runs a little further than its neighbour is still one
            transit[start:end] = abs(way) > length or abs(np.angle(way**2 / strips)) > np.radians(30)
        else:
            transit[start:end] = abs(way) > 2 * length
    return transit


def _distance_to_next_strip(places: np.ndarray, length: float) -> np.ndarray:
    courses, tree = np.gradient(places, axis=0), KDTree(places)
    courses /= np.linalg.norm(courses, axis=1, keepdims=True).clip(1e-9)
    distances = np.full(len(places), np.inf)
    for index, (place, (east, north)) in enumerate(zip(places, courses, strict=True)):
        offsets = places[tree.query_ball_point(place, 1.5 * length)] - place
        apart, aside = np.linalg.norm(offsets, axis=1), np.abs(offsets @ [north, -east])
        distances[index] = apart[aside > np.maximum(0.5 * apart, 0.08 * length)].min(initial=np.inf)
    return distances


def _sites(frames: Flight) -> list[Flight]:
    if not frames:
        return []
    places, length = _path(frames)
    groups = groups_of(len(frames), KDTree(places).query_pairs(2 * length, output_type="ndarray"))
    return [[frames[index] for index in np.flatnonzero(groups == group)] for group in range(groups.max() + 1)]


def _continues(earlier: Flight, later: Flight) -> bool:
    if (later[0].seconds or 0) - (earlier[-1].seconds or 0) > BATTERY_SECONDS:
        return False
    apart = _apart(earlier, later)
    if len(later) < FEWEST_FRAMES:
        return bool(apart.min() < 1)
    same_scale = 0.75 < _path(later)[1] / _path(earlier)[1] < 1.33
    return bool(apart.min() < 1 and np.median(apart) > SAME_GROUND and same_scale)


def _apart(these: Flight, those: Flight) -> np.ndarray:
    """From each of those to the nearest of these, in frame lengths."""
    places, length = _path(these + those)
    return KDTree(places[: len(these)]).query(places[len(these) :])[0] / length
