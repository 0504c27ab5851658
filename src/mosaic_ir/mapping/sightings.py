"""One thing on the ground, from the sightings of it in many frames."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from mosaic_ir.mapping.camera import View

SPOT = "spot"  # the kind that an inspector adds by hand
RADIUS_95 = 2.45  # standard deviations, for a round error in two dimensions
_NEIGHBOURS = 12
_MINUTES_APART = 30


@dataclass(frozen=True)
class Sighting:
    """A finding of one frame, in the thermal band's own pixels."""

    frame: str
    kind: str  # "hot", "cold", SPOT, or a model's class
    x: float
    y: float
    box: Sequence[float]  # xyxy along pixel edges
    severity: float = 0.0
    value: float | None = None
    delta: float | None = None


@dataclass(frozen=True, eq=False)
class Located:
    """A sighting on the ground."""

    index: int  # among all sightings
    sighting: Sighting
    view: View
    flight: int | None  # the map that its frame is on
    seconds: float

    @cached_property
    def point(self) -> np.ndarray:
        return self.view.to_ground([self.sighting.x, self.sighting.y])

    @cached_property
    def corners(self) -> np.ndarray:
        return self.view.to_ground(np.array(self.sighting.box)[[[0, 1], [2, 1], [2, 3], [0, 3]]] - 0.5)

    @cached_property
    def centre(self) -> np.ndarray:
        """Steadier than the extreme pixel, which wanders over a large region."""
        return self.corners.mean(axis=0) if self.size else self.point

    @cached_property
    def size(self) -> tuple[float, float] | None:
        """The shorter and the longer side of its box, in metres. None if the box reaches the horizon."""
        sides = np.linalg.norm(self.corners - np.roll(self.corners, 1, axis=0), axis=1).reshape(2, 2).mean(axis=0)
        return (float(sides.min()), float(sides.max())) if np.isfinite(sides).all() else None

    @property
    def length(self) -> float:
        return self.size[1] if self.size else 0.0

    @cached_property
    def scatter(self) -> float:
        return float(self.view.scatter(self.point))


@dataclass(eq=False)
class Thing:
    sightings: list[Located]
    glint: str = ""  # why it is taken for no thing on the ground
    moving: bool = False
    nearer: float = 1.0  # below 1 for a thing above the ground: its share of the way from the camera to the ground
    confirming: set[str] = field(default_factory=set)  # frames that show it, whether or not it was a finding there
    denying: set[str] = field(default_factory=set)  # frames that show its place without it

    def __post_init__(self) -> None:
        self.confirming |= {each.sighting.frame for each in self.sightings}

    @cached_property
    def best(self) -> Located:
        return best_of(self.sightings)

    @property
    def on_ground(self) -> bool:
        return not (self.moving or self.glint) and self.nearer == 1


def merge(located: Sequence[Located]) -> list[list[Located]]:
    """Join sightings of one kind, the nearest first. Two that one frame shows apart are never joined."""
    alike: dict[object, list[_Cluster]] = defaultdict(list)
    for each in located:
        alike[each.index if each.sighting.kind == SPOT else (each.sighting.kind, each.view.zone)].append(_Cluster(each))
    return [cluster.members for clusters in alike.values() for cluster in _joined(clusters)]


def best_of(thing: Sequence[Located]) -> Located:
    """The most severe sighting, with a liking for the middle of a frame, where a camera measures best."""

    def merit(each: Located) -> float:
        lens, sighting = each.view.lens, each.sighting
        outward = float(np.hypot(*(lens.centre - [sighting.x, sighting.y]))) / lens.half_diagonal
        cut = lens.margin(np.reshape(sighting.box, (2, 2)) - 0.5).min() < 0.5
        return sighting.severity - abs(sighting.severity) * (0.2 * outward**2 + 0.2 * cut)

    return max(thing, key=merit)


def place_of(thing: Sequence[Located], best: Located) -> tuple[np.ndarray, float]:
    """The ground point of the best sighting's pixel, and the radius that should hold the true one 19 times in 20."""
    thing = [each for each in thing if each.length <= 2 * best.length]  # the others take in more than this one
    scatters = np.array([np.hypot(each.scatter, each.view.bias * (each.flight != best.flight)) for each in thing])
    surest = min(thing, key=lambda each: np.hypot(each.scatter, each.view.bias))
    centres, weights = np.array([each.centre for each in thing]), scatters**-2.0
    middle = np.average(centres, axis=0, weights=weights)
    # The boxes of a large region differ by more than the frames do, so their mean would add nothing.
    small = best.length < 3 * best.scatter or best.length < 20 * best.view.metres_per_pixel
    point = best.point + (middle - best.centre) * small
    spread = np.sqrt(np.average(((centres - middle) ** 2).sum(axis=1), weights=weights) / 2)
    own = max(surest.scatter, spread) if small else best.scatter  # frames share their errors, so more do not lessen it
    return point, RADIUS_95 * float(np.hypot(own, surest.view.bias if small else best.view.bias))


class _Cluster:
    def __init__(self, first: Located) -> None:
        self.members, self.frames = [first], {first.sighting.frame}
        self.places, self.weight = np.array([first.centre, first.point]), first.scatter**-2
        self.length, self.flight, self.seconds, self.bias = first.length, first.flight, first.seconds, first.view.bias

    @property
    def scatter(self) -> float:
        return float(np.sqrt(len(self.members) / self.weight))

    def fits(self, other: _Cluster) -> bool:
        scatter = np.hypot(self.scatter, other.scatter)
        if self.flight is None or other.flight is None:
            if abs(self.seconds - other.seconds) > 60 * _MINUTES_APART:
                return False
            scatter = np.hypot(scatter, abs(self.bias - other.bias))  # control points may have moved one of them
        elif self.flight != other.flight:
            return False
        # A small thing that lies on a large one is a thing of its own, unless it is the large one's visible edge.
        reach = RADIUS_95 * scatter + 0.5 * np.sqrt(self.length * other.length)
        return bool(np.hypot(*(self.places - other.places).T).min() < reach) and self.frames.isdisjoint(other.frames)

    def absorb(self, other: _Cluster) -> None:
        self.places = (self.places * self.weight + other.places * other.weight) / (self.weight + other.weight)
        self.weight, self.length = self.weight + other.weight, max(self.length, other.length)
        self.flight = other.flight if self.flight is None else self.flight
        self.members += other.members
        self.frames |= other.frames
        other.members = []


def _joined(clusters: list[_Cluster]) -> list[_Cluster]:
    """In rounds. Each cluster tries only its nearest few, so a long hover costs no more for each frame."""
    while len(clusters) > 1:
        centres = np.array([cluster.places[0] for cluster in clusters])
        distances, others = KDTree(centres).query(centres, min(_NEIGHBOURS, len(clusters)))
        reaches = np.array([2 * RADIUS_95 * (each.scatter + each.bias) + each.length for each in clusters])
        firsts, ranks = np.nonzero(distances < reaches[:, None])
        owners = list(range(len(clusters)))
        for at in np.argsort(distances[firsts, ranks], kind="stable"):
            a, b = firsts[at], others[firsts[at], ranks[at]]
            while owners[a] != a or owners[b] != b:
                a, b = owners[a], owners[b]
            if a != b and clusters[a].fits(clusters[b]):
                a, b = (a, b) if len(clusters[a].members) >= len(clusters[b].members) else (b, a)
                clusters[a].absorb(clusters[b])
                owners[b] = a
        if all(cluster.members for cluster in clusters):
            break
        clusters = [cluster for cluster in clusters if cluster.members]
    return clusters
