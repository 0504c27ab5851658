"""Link two views: cheap proposals first, dearer ones only while none has been borne out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from mosaic_ir.geometry import project
from mosaic_ir.stitching.placing import direct, keypoints, patches, tracking
from mosaic_ir.stitching.placing.evidence import Evidence
from mosaic_ir.stitching.placing.model import apart, overlap, plausible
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


def link(a: Evidence, b: Evidence, method: Method, thorough: bool, model: str | Path, device: str) -> Link | None:
    """The best placement, in the views' own pixels. It counts only if its verdict holds.

    `model` and `device` are the homography network's.
    """
    view_from_a, view_from_b = np.linalg.inv(a.working_from_view), np.linalg.inv(b.working_from_view)
    if method == "network":
        from mosaic_ir.stitching.networks.placement import propose

        guess = a.working_from_view @ propose(a.view, b.view, model, device).a_from_b @ view_from_b
        best = _verified(a, b, guess)
    else:
        best = _best(a, b, _proposals(a, b, search=method == "auto" and thorough))
    if best is None:
        return None
    matrix = view_from_a @ best.a_from_b @ b.working_from_view
    return Link(matrix / np.cbrt(np.linalg.det(matrix)), project(view_from_b, best.points), best.verdict)


def _verified(a: Evidence, b: Evidence, guess: np.ndarray) -> Link | None:
    """The guess as it is. Refinement only shows whether the views meet near there."""
    if (found := _follow(a, b, guess)) is None:
        return None
    near = apart(guess, found.a_from_b, overlap(found.a_from_b, a.size_hw, b.size_hw)) <= ASTRAY * max(a.size_hw)
    return Link(guess, found.points, replace(found.verdict, astray=found.verdict.holds and not near))


def _proposals(a: Evidence, b: Evidence, search: bool) -> Iterator[np.ndarray]:
    yield from keypoints.propose(a.keypoints, b.keypoints)
    if search:
        yield from patches.search(a, b, count=6)
        for angle, zoom in TURNS:
            yield from patches.search(a, b, angle, zoom)


def _best(a: Evidence, b: Evidence, guesses: Iterator[np.ndarray]) -> Link | None:
    found: list[Link] = []
    for guess in guesses:
        if one := _follow(a, b, guess):
            if one.verdict.sure:
                return one
            found.append(one)
    if not found:
        return None
    best = max(found, key=_merit)
    if again := _follow(a, b, best.a_from_b):  # a weak fit often finds more of the overlap from where it now stands
        best = max(best, again, key=_merit)
    rivalled = any(
        one.verdict.holds
        and one.verdict.strength > 0.75 * best.verdict.strength
        and apart(one.a_from_b, best.a_from_b, best.points) > ELSEWHERE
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
        guess, moved = tracked, apart(guess, tracked, overlap(tracked, a.size_hw, b.size_hw))
        if moved < 1.5:
            break
    for steps in (2, 12):
        if (refined := direct.refine(a, b, guess, steps)) is None:
            return None
        guess, seen = refined
        verdict = judge(seen, unmoved=apart(guess, np.eye(3), seen.points) < 2)
        if verdict.strength < HOPELESS:
            break
    points = project(np.linalg.inv(guess), seen.points[seen.likeness.max(axis=0) > AGREES])
    return Link(guess, points[:: 1 + len(points) // 100], verdict)
