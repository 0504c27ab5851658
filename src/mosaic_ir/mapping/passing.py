"""Real things that no two frames put in one place: those that stand above the ground, and those that walk."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mosaic_ir.mapping.sightings import RADIUS_95, Located, Thing

NEAREST = 0.25  # of the camera's height
WALKING = 3.0  # metres a second, at most
LONGEST_STEP = 5.0  # seconds
LARGEST_WALKER = 4.0  # metres


def join_raised(passing: Sequence[Thing], fewest: int) -> tuple[list[Thing], list[Thing]]:
    """Things whose rays from several frames meet in the air, such as a clamp on a power line; and the rest."""
    bests = [thing.best for thing in passing]
    nadirs = np.array([complex(*best.view.nadir) for best in bests])
    outward = np.array([complex(*best.point) for best in bests]) - nadirs
    kinds = np.array([best.sighting.kind for best in bests])
    free, joined = np.array([best.view.basis == "matches" for best in bests], bool), []
    left = np.ones(len(passing), bool)
    for at, best in enumerate(bests):
        flown, closing = nadirs - nadirs[at], outward[at] - outward
        near = (np.abs(flown) > 0) & (np.abs(flown) < best.view.height) & (np.abs(closing) > 0)
        others = np.flatnonzero(free & free[at] & near & (kinds == kinds[at]))
        shares = (flown[others] / closing[others]).real
        shares = shares[(shares > NEAREST) & (shares < 1)]
        meets = np.abs(flown[others] - np.outer(shares, closing[others])) < RADIUS_95 * best.scatter
        if meets.sum(axis=1).max(initial=0) + 1 >= fewest:
            chosen = others[meets[meets.sum(axis=1).argmax()]]
            members = [at, *chosen[np.unique(nadirs[chosen], return_index=True)[1]]]
            free[members] = left[members] = False
            share = np.vdot(closing[members], flown[members]).real / np.vdot(closing[members], closing[members]).real
            joined.append(Thing([each for index in members for each in passing[index].sightings], nearer=float(share)))
    return joined, [passing[index] for index in np.flatnonzero(left).tolist()]


def join_walks(passing: Sequence[Thing]) -> tuple[list[Thing], list[Thing]]:
    """Chains of three or more, each a few steps and seconds from the last; and the rest."""
    ended: list[list[Thing]] = []
    walks: list[list[Thing]] = []
    for thing in sorted(passing, key=lambda thing: thing.best.seconds):
        now = thing.best
        ended += [walk for walk in walks if now.seconds - walk[-1].best.seconds > LONGEST_STEP]
        walks = [walk for walk in walks if now.seconds - walk[-1].best.seconds <= LONGEST_STEP]
        paces = [_pace(walk[-1].best, now) for walk in walks]
        if min(paces, default=np.inf) < WALKING:
            walks[int(np.argmin(paces))].append(thing)
        else:
            walks.append([thing])
    walks += ended
    joined = [
        Thing([each for step in walk for each in step.sightings], moving=True) for walk in walks if len(walk) >= 3
    ]
    return joined, [step for walk in walks if len(walk) < 3 for step in walk]


def _pace(a: Located, b: Located) -> float:
    if a.sighting.kind != b.sighting.kind or a.view is b.view or max(a.length, b.length) > LARGEST_WALKER:
        return np.inf
    return float(np.hypot(*(b.point - a.point))) / max(1, b.seconds - a.seconds)
