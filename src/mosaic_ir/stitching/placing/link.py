"""Link two views: cheap proposals first, dearer ones only while none has been borne out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from mosaic_ir.geometry import project
from mosaic_ir.stitching.placing import direct, keypoints, patches, tracking
from mosaic_ir.stitching.placing.evidence import Evidence
from mosaic_ir.stitching.placing.homography import mean_distance, overlap, plausible
from mosaic_ir.stitching.placing.positions import Edge, Expectation
from mosaic_ir.stitching.placing.verdict import AGREES, Verdict, judge

Method = Literal["auto", "features", "network"]
TURNS = ((9, 1.0), (-9, 1.0), (0, 1.13), (0, 0.88), (21, 1.0), (-21, 1.0))  # degrees and zoom
HOPELESS = 2  # a strength that more refinement does not lift to one that holds
ELSEWHERE = 20  # working pixels between two placements that are rivals, not versions of one
ASTRAY = 0.02  # of a view's longer side: how far the network's answer may lie from where the views meet


@dataclass(frozen=True, eq=False)
class Link:
    a_from_b: np.ndarray
    points: np.ndarray  # (N, 2) in b: where the views agree
    verdict: Verdict


Links = Mapping[Edge, Link]


@dataclass(frozen=True)
class Linker:
    method: Method = "auto"
    model: str | Path = "homography"  # the network that the method "network" runs
    device: str = "auto"

    def link(self, a: Evidence, b: Evidence, thorough: bool, expected: Expectation | None = None) -> Link | None:
        """The best placement, in the views' own pixels. It counts only if its verdict holds."""
        if self.method == "network":
            from mosaic_ir.stitching.networks.placement import propose

            guess = propose(a.view.as_pair(), b.view.as_pair(), self.model, self.device).a_from_b
            return _in_views(a, b, _verified(a, b, _in_working(a, b, guess)))
        return _in_views(a, b, _best(a, b, self._proposals(a, b, thorough, expected), expected))

    def _proposals(self, a: Evidence, b: Evidence, thorough: bool, near: Expectation | None) -> Iterator[np.ndarray]:
        yield from keypoints.propose(a.keypoints, b.keypoints)
        if self.method != "auto":
            return
        if near:
            for zoom in (1.0, 1.13, 0.88) if thorough else (1.0,):
                yield from patches.search(a, b, -np.degrees(near.turn), zoom, 2, near)
        elif thorough:
            yield from patches.search(a, b, count=6)
            for angle, zoom in TURNS:
                yield from patches.search(a, b, angle, zoom)


def refined(a: Evidence, b: Evidence, guess: np.ndarray) -> Link | None:
    """The link that a guess at a_from_b leads to, both in the views' own pixels."""
    return _in_views(a, b, _follow(a, b, _in_working(a, b, guess)))


def _in_working(a: Evidence, b: Evidence, a_from_b: np.ndarray) -> np.ndarray:
    return a.working_from_view @ a_from_b @ np.linalg.inv(b.working_from_view)


def _in_views(a: Evidence, b: Evidence, found: Link | None) -> Link | None:
    if found is None:
        return None
    matrix = np.linalg.inv(a.working_from_view) @ found.a_from_b @ b.working_from_view
    points = project(np.linalg.inv(b.working_from_view), found.points)
    return Link(matrix / np.cbrt(np.linalg.det(matrix)), points, found.verdict)


def _verified(a: Evidence, b: Evidence, guess: np.ndarray) -> Link | None:
    """The guess as it is. Refinement only shows whether the views meet near there."""
    if (found := _follow(a, b, guess)) is None:
        return None
    near = mean_distance(guess, found.a_from_b, overlap(found.a_from_b, a.size_hw, b.size_hw)) <= ASTRAY * max(
        a.size_hw
    )
    return Link(guess, found.points, replace(found.verdict, astray=found.verdict.holds and not near))


def _best(a: Evidence, b: Evidence, guesses: Iterator[np.ndarray], expected: Expectation | None) -> Link | None:
    def follow(guess: np.ndarray) -> Link | None:
        if (one := _follow(a, b, guess)) and expected:
            admitted = expected.admits(one.a_from_b, a.size_hw, b.size_hw)
            return replace(one, verdict=replace(one.verdict, expected=admitted))
        return one

    found: list[Link] = []
    for guess in guesses:
        if one := follow(guess):
            if one.verdict.sure:
                return one
            found.append(one)
    if not found:
        return None
    best = max(found, key=_merit)
    if again := follow(best.a_from_b):  # a weak fit often finds more of the overlap from where it now stands
        best = max(best, again, key=_merit)
    rivalled = any(
        one.verdict.holds
        and one.verdict.strength > 0.75 * best.verdict.strength
        and mean_distance(one.a_from_b, best.a_from_b, best.points) > ELSEWHERE
        for one in found
    )
    return replace(best, verdict=replace(best.verdict, rivalled=rivalled))


def _merit(found: Link) -> tuple[bool, float]:
    return found.verdict.holds, found.verdict.strength


def _follow(a: Evidence, b: Evidence, guess: np.ndarray) -> Link | None:
    """Refine a guess and judge where that leads, all in working pixels."""
    if not plausible(guess, a.size_hw, b.size_hw):
        return None
    for radius in (7, 4, 4):
        if (tracked := tracking.track(a, b, guess, radius)) is None:
            return None
        guess, moved = tracked, mean_distance(guess, tracked, overlap(tracked, a.size_hw, b.size_hw))
        if moved < 1.5:
            break
    for steps in (2, 12):
        if (refined := direct.refine(a, b, guess, steps)) is None:
            return None
        guess, seen = refined
        verdict = judge(seen, unmoved=mean_distance(guess, np.eye(3), seen.points) < 2)
        if verdict.strength < HOPELESS:
            break
    points = project(np.linalg.inv(guess), seen.points[seen.correlations.max(axis=0) > AGREES])
    return Link(guess, points[:: 1 + len(points) // 100], verdict)
