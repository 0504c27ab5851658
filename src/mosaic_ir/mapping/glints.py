"""A defect stays where it is on the ground. A glint travels with the camera, or shows in one view alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, islice

import numpy as np
from scipy.spatial import KDTree

from mosaic_ir.geometry import SizeHW
from mosaic_ir.mapping.camera import RECEIVER_NOISE, View
from mosaic_ir.mapping.flights import groups_of
from mosaic_ir.mapping.passing import join_raised, join_walks
from mosaic_ir.mapping.sightings import RADIUS_95, Located, Sighting, Thing

Load = Callable[[str], np.ndarray]  # a frame's values, by its name

MOST_WITNESSES = 24  # frames that are asked about one thing
CONFIRMING = 0.35  # of the contrast in the best frame
SAME_DIRECTION = np.radians(4)
LARGEST_GLINT = 0.2  # of the height
_MOST_STEPS = 8  # frames


def is_shading(sighting: Sighting, size_hw: SizeHW, shading: np.ndarray) -> bool:
    """Whether the sensor's shading accounts for most of a difference, as it does for a cold corner."""
    shrink = np.divide(shading.shape, size_hw)[::-1]
    low, high = np.reshape(sighting.box, (2, 2)) * shrink
    (left, top), (right, bottom) = np.array([1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low + 1]).clip(0).astype(int)
    x, y = np.minimum([sighting.x, sighting.y] * shrink, np.subtract(shading.shape[::-1], 1)).astype(int)
    return bool(sighting.delta and (shading[y, x] - np.median(shading[top:bottom, left:right])) / sighting.delta > 0.4)


def find_glints(located: Sequence[Located], order: Sequence[str], load: Load) -> list[Thing]:
    """Sightings that kept their direction from the camera in a nearby frame, and left their place on the ground."""
    load, in_frame = lru_cache(12)(load), defaultdict(list)
    for index, each in enumerate(located):
        in_frame[each.sighting.frame].append(index)

    def has_left(one: Located, other: Located) -> bool | None:
        reach = 0.4 * float(np.hypot(*np.subtract(one.view.nadir, other.view.nadir)))
        there = _contrast(load(other.sighting.frame), other.view, one, reach)
        return None if there is None else there < CONFIRMING * (_contrast(load(one.sighting.frame), one.view, one) or 0)

    pairs = []
    for at, name in enumerate(order):
        for first in in_frame[name]:
            a = located[first]
            later = (in_frame[other] for other in order[at + 1 : at + 1 + _MOST_STEPS])
            # Only the next two frames far enough on, since over a long way two things line up by chance.
            far_enough = (each for each in later if not each or _has_flown(a, located[each[0]]))
            for second in chain.from_iterable(islice(far_enough, 2)):
                b = located[second]
                if _travels_with_camera(a, b) and {has_left(a, b), has_left(b, a)} - {None} == {True}:
                    pairs.append((first, second))
    groups, trails = groups_of(len(located), np.array(pairs)), defaultdict(list)
    for index in np.unique(pairs).astype(int):
        trails[groups[index]].append(located[index])
    return [Thing(trail, "it moves with the camera") for trail in trails.values()]


def cross_check(things: Sequence[Thing], views: Mapping[str, View], load: Load) -> list[Thing]:
    """Look for things in the other frames of their flight, and judge those that are not there."""
    names, questions = list(views), defaultdict(list)
    tree = KDTree([view.centre for view in views.values()])
    for thing in things:
        asked = np.atleast_1d(tree.query(thing.best.centre, min(MOST_WITNESSES, len(names)))[1])
        for name in {names[index] for index in asked} - thing.confirming | {thing.best.sighting.frame}:
            questions[name].append(thing)
    contrasts: dict[Thing, dict[str, float]] = defaultdict(dict)
    for name, asking in questions.items():
        values = load(name)
        for thing in asking:
            if (contrast := _contrast(values, views[name], thing.best)) is not None:
                contrasts[thing][name] = contrast
    for thing in things:
        own = contrasts[thing].pop(thing.best.sighting.frame, 0)
        for name, contrast in contrasts[thing].items() if own > 0 else ():
            (thing.confirming if contrast > CONFIRMING * own else thing.denying).add(name)

    passing = [thing for thing in things if len(thing.confirming) <= min(2, len(thing.denying))]
    found = [thing for thing in things if len(thing.confirming) > min(2, len(thing.denying))]
    for explain in (partial(join_raised, fewest=3), join_walks, partial(join_raised, fewest=2)):
        joined, passing = explain(passing)
        found += joined
    for thing in passing:
        # Only frames that matches hold on flat ground can prove that nothing is there.
        witnesses = [name for name in thing.denying if views[name].is_exact]
        if thing.best.view.is_exact and len(thing.confirming) == 1 and len(witnesses) >= 3:
            thing.glint = f"{len(witnesses)} other frames show nothing there"
    return found + passing


def _contrast(values: np.ndarray, view: View, seen: Located, reach: float = np.inf) -> float | None:
    """How far the most extreme pixel near a sighting's place stands out. None if the frame may miss that place."""
    xy, own = view.to_pixels(seen.point), view is seen.view
    doubt = 0 if own else min(reach, RADIUS_95 * np.hypot(seen.scatter, view.scatter(seen.point)))
    doubt /= view.metres_per_pixel
    if not view.lens.margin(xy) > (-1 if own else doubt / 2 + 2):
        return None

    def window(radius: float) -> np.ndarray:
        (left, top), (right, bottom) = np.rint([xy - radius, xy + radius + 1]).clip(0).astype(int)
        patch = values[top:bottom, left:right]
        return patch[np.isfinite(patch)]

    inner, outer = window(doubt + 1), window(doubt + 6 + 1.5 * seen.length / view.metres_per_pixel)
    if not inner.size:
        return None
    sign = 1 if seen.sighting.kind == "hot" else -1
    # Against the warmer quarter, or any module in reach would confirm a hot cell.
    return float((sign * inner).max() - np.percentile(sign * outer[:: outer.size // 500 + 1], 75))


def _has_flown(a: Located, b: Located) -> bool:
    least = 3 * RECEIVER_NOISE if a.view.basis == "position" else 10 * a.view.metres_per_pixel
    return abs(complex(*b.view.nadir) - complex(*a.view.nadir)) > max(least, a.length)


def _travels_with_camera(a: Located, b: Located) -> bool:
    """The sun's mirror image lies in one direction from the camera, and a faulty pixel at one place in the frame."""
    flown = complex(*b.view.nadir) - complex(*a.view.nadir)
    slipped = abs(complex(*b.point) - complex(*a.point) - flown)
    same_pixel = abs(complex(a.sighting.x - b.sighting.x, a.sighting.y - b.sighting.y)) < 1.5
    locked = same_pixel or slipped < min(SAME_DIRECTION * a.view.height, 0.4 * abs(flown))
    alike = a.sighting.kind == b.sighting.kind and max(a.length, b.length) <= 3 * min(a.length, b.length)
    return alike and locked and b.length < LARGEST_GLINT * b.view.height
