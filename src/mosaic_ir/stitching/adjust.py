"""Solve all views' poses together, so that errors do not pile up along a chain and loops close."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from mosaic_ir.geometry import SizeHW, corners, project
from mosaic_ir.stitching.placing.homography import generators, mean_distance, point_jacobian
from mosaic_ir.stitching.placing.link import Links
from mosaic_ir.stitching.tree import Poses, spanning_tree

Sizes = Mapping[int, SizeHW]
Anchors = Mapping[int, np.ndarray]  # where on the canvas the recorded positions put views' centres
# For a view and its pose: the eight numbers that part it from an ideal pose, and the (8, 8) weights to hold against it.
Ideal = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]

STIFFNESSES = 1e-4, 1e-3, 1e-2, 1e-1, 1  # the pull towards each view's ideal pose, beside one link's
ANCHORING = 2e-3  # the pull of a recorded position, beside one link's: enough to keep a whole wall from curling
WORST_MISFIT = 0.03  # of a view's longer side
MOST_FALSE_LINKS = 20


def adjust(poses: Poses, links: Links, sizes: Sizes, ideal: Ideal, anchors: Anchors | None = None) -> Poses | None:
    """The poses that suit all links best, starting from these. None if there are none that suit."""
    descend = partial(_descend, sizes=sizes, ideal=ideal, anchors=anchors or {})
    if len(links) == 1:
        return descend(poses, links, 1e-7)  # just enough to choose the canvas's tilt
    for _ in range(MOST_FALSE_LINKS):
        poses = descend(poses, links, STIFFNESSES[0])
        misfits = _misfits(poses, links, sizes)
        if misfits.max() <= WORST_MISFIT:
            break
        # A repeating pattern can fool one pair of views, which the others then contradict.
        rest = {edge: links[edge] for number, edge in enumerate(links) if number != misfits.argmax()}
        if len(spanning_tree(rest)) < len(poses):
            return None
        links = rest
    if not misfits.mean() <= WORST_MISFIT:
        return None
    # A lens's distortion biases every link alike, which curls a long strip. So views are held as straight as the
    # links allow: by their disagreement with each other, or by how much of each overlap no homography fitted.
    unfitted = 1 - np.mean([link.verdict.share for link in links.values()])
    allowed = max(1.6 * misfits.mean(), min(0.04 * unfitted**2, WORST_MISFIT / 4))
    # A camera that is held at an angle to a long wall would curl it too, if its views were forced into shape.
    stiffest = max(STIFFNESSES[1], 0.1 / len(poses)) if anchors else 1
    for stiffness in (each for each in STIFFNESSES[1:] if each <= stiffest):
        stiffer = descend(poses, links, stiffness)
        if not _misfits(stiffer, links, sizes).mean() < allowed:
            break
        poses = stiffer
    return poses


def _descend(poses: Poses, links: Links, stiffness: float, sizes: Sizes, ideal: Ideal, anchors: Anchors) -> Poses:
    """Gauss-Newton on errors measured in the views' own pixels, which shrinking the canvas cannot lower."""
    from scipy import sparse  # two views seldom come here, and need not wait for it
    from scipy.sparse.linalg import spsolve

    slots = {view: 8 * number + np.arange(8) for number, view in enumerate(poses)}
    bases = {view: generators(sizes[view]) for view in poses}
    for _ in range(12):
        gradient, blocks = np.zeros(8 * len(poses)), []
        for (a, b), link in links.items():
            a_from_b = np.linalg.inv(poses[a]) @ poses[b]
            directions = np.concatenate([-bases[a] @ a_from_b, a_from_b @ bases[b]])
            scale = 2 / max(sizes[a]) / np.sqrt(len(link.points))
            jacobian = scale * point_jacobian(directions, a_from_b, link.points).reshape(-1, 16)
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
        for view, anchor_xy in anchors.items():
            centre, scale = corners(sizes[view]).mean(axis=0)[None], 2 / max(sizes[view])
            jacobian = scale * point_jacobian(poses[view] @ bases[view], poses[view], centre)[0]
            miss = scale * (anchor_xy - project(poses[view], centre)[0])
            weight = ANCHORING / (1 + miss @ miss)  # a receiver sometimes jumps
            gradient[slots[view]] += weight * jacobian.T @ miss
            blocks.append((slots[view], weight * jacobian.T @ jacobian))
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
            mean_distance(link.a_from_b, np.linalg.inv(poses[a]) @ poses[b], link.points) / max(sizes[a])
            for (a, b), link in links.items()
        ]
    )
