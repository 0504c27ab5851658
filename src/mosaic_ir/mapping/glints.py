"""A defect stays where it is on the ground. A glint travels with the camera, and a walker goes their own way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from mosaic_ir.mapping.camera import View
from mosaic_ir.mapping.sightings import RADIUS_95, Located, best_of

MOST_WITNESSES = 24  # frames that are asked about one thing
CONFIRMING = 0.35  # of the contrast in the best frame
SAME_DIRECTION = np.radians(4)
WALKING = 3.0  # metres a second, at most
FLAT = 2.0  # pixels of misfit; with more, the scene has depth, and one thing can hide another


@dataclass(eq=False)
class Thing:
    sightings: list[Located]
    confirming: set[str] = field(default_factory=set)  # frames that show it, whether or not it was a finding there
    denying: set[str] = field(default_factory=set)  # frames that show its place without it
    moving: bool = False
    glint: str = ""  # why it is taken for one

    @property
    def doubtful(self) -> bool:
        return len(self.confirming) <= 2 and len(self.denying) >= max(1, 3 * len(self.confirming) - 3)


def cross_check(things: Sequence[Thing], views: Mapping[str, View], load: Callable[[str], np.ndarray]) -> list[Thing]:
    """Look for hot and cold things in all of a flight's frames that cover them. Each frame is read once."""
    names = list(views)
    tree = KDTree([views[name].centre for name in names])
    bests = {thing: best_of(thing.sightings) for thing in things}
    questions = defaultdict(list)
    for thing, best in bests.items():
        asked = np.atleast_1d(tree.query(best.centre, min(MOST_WITNESSES, len(names)))[1])
        for name in {names[index] for index in asked} - thing.confirming | {best.sighting.frame}:
            questions[name].append(thing)
    contrasts: dict[Thing, dict[str, float]] = defaultdict(dict)
    for name, asking in questions.items():
        values = load(name)
        for thing in asking:
            if (contrast := _contrast(values, views[name], bests[thing])) is not None:
                contrasts[thing][name] = contrast
    for thing, best in bests.items():
        own = contrasts[thing].pop(best.sighting.frame, 0)
        for name, contrast in contrasts[thing].items() if own > 0 else ():
            (thing.confirming if contrast > CONFIRMING * own else thing.denying).add(name)
    return _judged(things, bests, views)


def _contrast(values: np.ndarray, view: View, best: Located) -> float | None:
    """How far the most extreme pixel near the thing's place stands out. None if the frame may miss that place."""
    xy, own = view.to_pixels(best.point), view is best.view
    doubt = 0 if own else RADIUS_95 * float(np.hypot(best.scatter, view.scatter(best.point))) / view.metres_per_pixel
    if not view.lens.margin(xy) > (-1 if own else doubt / 2 + 2):
        return None

    def window(radius: float) -> np.ndarray:
        (left, top), (right, bottom) = np.rint([xy - radius, xy + radius + 1]).clip(0).astype(int)
        patch = values[top:bottom, left:right]
        return patch[np.isfinite(patch)]

    inner, outer = window(doubt + 1), window(doubt + 6 + 1.5 * best.length / view.metres_per_pixel)
    if not inner.size:
        return None
    around = np.median(outer[:: outer.size // 500 + 1])
    return float(inner.max() - around if best.sighting.kind == "hot" else around - inner.min())


def _judged(things: Sequence[Thing], bests: Mapping[Thing, Located], views: Mapping[str, View]) -> list[Thing]:
    order = {name: index for index, name in enumerate(views)}
    doubtful = defaultdict(list)
    for thing in things:
        if thing.doubtful:
            doubtful[order[bests[thing].sighting.frame]].append(thing)
    walks: dict[Thing, list[Thing]] = {}
    for index in sorted(doubtful):
        earlier = [thing for step in (1, 2, 3) for thing in doubtful.get(index - step, ())]
        for thing in doubtful[index]:
            alike = [other for other in earlier if bests[other].sighting.kind == bests[thing].sighting.kind]
            for other in alike:
                if _travels_with_camera(bests[other], bests[thing]):
                    thing.glint = other.glint = "it moves with the camera"
            behind = [other for other in alike if walks[other][-1] is other and _walks(bests[other], bests[thing])]
            nearest = min(behind, key=lambda other: np.hypot(*(bests[other].point - bests[thing].point)), default=None)
            walks[thing] = walks[nearest] if nearest and not (thing.glint or nearest.glint) else []
            walks[thing].append(thing)
    kept = []
    for thing in things:
        walk, best = walks.get(thing, [thing]), bests[thing]
        if len(walk) > 1:
            if thing is walk[0]:
                sightings = [each for step in walk for each in step.sightings]
                kept.append(Thing(sightings, {each.sighting.frame for each in sightings}, moving=True))
            continue
        flat = best.view.misfit is None or best.view.misfit < FLAT * best.view.metres_per_pixel
        if not thing.glint and flat and len(thing.confirming) == 1 and len(thing.denying) >= 3:
            thing.glint = f"{len(thing.denying)} other frames show nothing there"
        kept.append(thing)
    return kept


def _travels_with_camera(a: Located, b: Located) -> bool:
    """The sun's mirror image lies in one direction from the camera, and a faulty pixel at one place in the frame."""
    flown = np.subtract(b.view.nadir, a.view.nadir)
    slipped = float(np.hypot(*(b.point - a.point - flown)))
    same_pixel = np.hypot(a.sighting.x - b.sighting.x, a.sighting.y - b.sighting.y) < 1.5
    return bool(same_pixel or slipped < min(SAME_DIRECTION * a.view.height, 0.5 * np.hypot(*flown)))


def _walks(a: Located, b: Located) -> bool:
    return bool(np.hypot(*(b.point - a.point)) < WALKING * max(1, abs(b.seconds - a.seconds)))
