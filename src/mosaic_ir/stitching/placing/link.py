"""Link two views: cheap proposals first, dearer ones only while none has been borne out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mosaic_ir.geometry import project
from mosaic_ir.stitching.placing import direct, keypoints, patches
from mosaic_ir.stitching.placing.evidence import Evidence
from mosaic_ir.stitching.placing.model import apart, overlap, plausible
from mosaic_ir.stitching.placing.verdict import AGREES, Verdict, judge

Method = Literal["auto", "features", "network"]
TURNS = ((14, 1.0), (-14, 1.0), (0, 1.2), (0, 0.83), (28, 1.0), (-28, 1.0))  # degrees and zoom


@dataclass(frozen=True, eq=False)
class Link:
    a_from_b: np.ndarray  # in the views' own pixels, with determinant 1
    points: np.ndarray  # (N, 2) in b: where the views agree
    verdict: Verdict


def link(a: Evidence, b: Evidence, method: Method, thorough: bool = True, device: str = "auto") -> Link | None:
    """The best placement found, which counts only if its verdict holds. None where nothing even suggests one."""
    best = None
    for guess in _proposals(a, b, method, thorough, device):
        found = _follow(a, b, guess, as_proposed=method == "network")
        if found is None:
            continue
        best = max(best or found, found, key=lambda one: (one.verdict.holds, one.verdict.strength))
        if best.verdict.sure:
            break
    return best


def _proposals(a: Evidence, b: Evidence, method: Method, thorough: bool, device: str) -> Iterator[np.ndarray]:
    if method == "network":
        from mosaic_ir.stitching.networks.placement import propose

        yield a.working_from_view @ propose(a.view, b.view, device=device).a_from_b @ np.linalg.inv(b.working_from_view)
        return
    yield from keypoints.propose(a.keypoints, b.keypoints)
    if method == "auto" and thorough:
        yield from patches.search(a, b, count=4)
        for angle, zoom in TURNS:
            yield from patches.search(a, b, angle, zoom, count=1)


def _follow(a: Evidence, b: Evidence, guess: np.ndarray, as_proposed: bool) -> Link | None:
    """Refine a guess and judge where that leads."""
    if not plausible(guess, a.size_hw, b.size_hw):
        return None
    tracked = guess
    for radius in (6, 3, 3):
        if (moved := patches.track(a, b, tracked, radius)) is None:
            return None
        tracked, before = moved, tracked
        if apart(before, tracked, overlap(tracked, a.size_hw, b.size_hw)) < 1:
            break
    if (refined := direct.refine(a, b, tracked, steps=8)) is None:
        return None
    a_from_b, seen = refined
    verdict = judge(seen, unmoved=apart(a_from_b, np.eye(3), seen.points) < 2)
    view_from_a, view_from_b = np.linalg.inv(a.working_from_view), np.linalg.inv(b.working_from_view)
    points = project(view_from_b @ np.linalg.inv(a_from_b), seen.points[seen.likeness.max(axis=0) > AGREES])
    matrix = view_from_a @ (guess if as_proposed else a_from_b) @ b.working_from_view
    return Link(matrix / np.cbrt(np.linalg.det(matrix)), points[:: 1 + len(points) // 100], verdict)
