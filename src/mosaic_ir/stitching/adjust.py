"""Solve all views' poses together, so that errors do not pile up along a chain and loops close."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from mosaic_ir.geometry import SizeHW, project
from mosaic_ir.stitching.placing.graph import Links
from mosaic_ir.stitching.placing.model import apart, changes, motion
from mosaic_ir.stitching.tree import Poses, span

Sizes = Mapping[int, SizeHW]
# For a view and its pose: the eight numbers that part it from an ideal pose, and the (8, 8) weights to hold against it.
Ideal = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]

STIFFNESSES = 1e-4, 1e-3, 1e-2, 1e-1, 1  # the pull towards each view's ideal pose, beside one link's
WORST_MISFIT = 0.03  # of a view's longer side
MOST_FALSE_LINKS = 20


def adjust(poses: Poses, links: Links, sizes: Sizes, ideal: Ideal) -> Poses | None:
    """The poses that suit all links best, starting from these. None if there are none that suit."""
    if len(links) == 1:
        return _descend(poses, links, sizes, ideal, 1e-7)  # just enough to choose the canvas's tilt
    for _ in range(MOST_FALSE_LINKS):
        poses = _descend(poses, links, sizes, ideal, STIFFNESSES[0])
        misfits = _misfits(poses, links, sizes)
        if misfits.max() <= WORST_MISFIT:
            break
        # A repeating pattern can fool one pair of views, which the others then contradict.
        rest = {edge: links[edge] for number, edge in enumerate(links) if number != misfits.argmax()}
        if len(span(rest)) < len(poses):
            return None
        links = rest
    if not misfits.mean() <= WORST_MISFIT:
        return None
    # A lens's distortion biases every link alike, which curls a long strip. So views are held as straight as the
    # links allow: by their disagreement with each other, or by how much of each overlap no homography fitted.
    unfitted = 1 - np.mean([link.verdict.share for link in links.values()])
    allowed = max(1.6 * misfits.mean(), min(0.04 * unfitted**2, WORST_MISFIT / 4))
    for stiffness in STIFFNESSES[1:]:
        stiffer = _descend(poses, links, sizes, ideal, stiffness)
        if not _misfits(stiffer, links, sizes).mean() < allowed:
            break
        poses = stiffer
    return poses


def _descend(poses: Poses, links: Links, sizes: Sizes, ideal: Ideal, stiffness: float) -> Poses:
    """Gauss-Newton on errors measured in the views' own pixels, which shrinking the canvas cannot lower."""
    from scipy import sparse  # two views seldom come here, and need not wait for it
    from scipy.sparse.linalg import spsolve

    slots = {view: 8 * number + np.arange(8) for number, view in enumerate(poses)}
    bases = {view: changes(sizes[view]) for view in poses}
    for _ in range(12):
        gradient, blocks = np.zeros(8 * len(poses)), []
        for (a, b), link in links.items():
            a_from_b = np.linalg.inv(poses[a]) @ poses[b]
            directions = np.concatenate([-bases[a] @ a_from_b, a_from_b @ bases[b]])
            scale = 2 / max(sizes[a]) / np.sqrt(len(link.points))
            jacobian = scale * motion(directions, a_from_b, link.points).reshape(-1, 16)
            miss = scale * (project(link.a_from_b, link.points) - project(a_from_b, link.points)).ravel()
            both = np.r_[slots[a], slots[b]]
            gradient[both] += jacobian.T @ miss
            blocks.append((both, jacobian.T @ jacobian))
        for view, pose in poses.items():
            departure, weights = ideal(view, pose)
            gradient[slots[view]] -= stiffness * weights @ departure
            # Moving all views together changes nothing, so the first is pinned, or the whole would wander off.
            pin = (np.eye(8) - weights) * (view == next(iter(poses)))
            blocks.append((slots[view], stiffness * weights + pin))
        rows = np.concatenate([np.repeat(where, len(where)) for where, _ in blocks])
        columns = np.concatenate([np.tile(where, len(where)) for where, _ in blocks])
        hessian = sparse.csc_array((np.concatenate([block.ravel() for _, block in blocks]), (rows, columns)))
        step = spsolve(hessian, gradient)
        step /= max(1, 2 * np.abs(step).max())
        poses = {view: pose + pose @ np.tensordot(step[slots[view]], bases[view], 1) for view, pose in poses.items()}
        if np.abs(step).max() < 3e-4:
            break
    return poses


def _misfits(poses: Poses, links: Links, sizes: Sizes) -> np.ndarray:
    """How far the poses are from what each link says, as a share of a view's longer side."""
    return np.array(
        [
            apart(link.a_from_b, np.linalg.inv(poses[a]) @ poses[b], link.points) / max(sizes[a])
            for (a, b), link in links.items()
        ]
    )
