"""Solve all views' poses together, so that errors do not pile up along a chain and loops close."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from mosaic_ir.geometry import SizeHW, project
from mosaic_ir.stitching.placing.graph import Edge
from mosaic_ir.stitching.placing.link import Link
from mosaic_ir.stitching.placing.model import changes, motion

Poses = dict[int, np.ndarray]  # canvas_from_view, by the view's index
# For a view and its pose: the eight numbers that part it from an ideal pose, and the (8, 8) weights to hold against it.
Ideal = Callable[[int, np.ndarray], tuple[np.ndarray, np.ndarray]]

STIFFNESS = 2e-4  # of the pull towards an ideal pose, beside one link's


def adjust(poses: Poses, links: Mapping[Edge, Link], sizes: Mapping[int, SizeHW], ideal: Ideal) -> Poses:
    """Gauss-Newton on errors measured in the views' own pixels, which shrinking the canvas cannot lower."""
    from scipy import sparse  # two views seldom come here, and need not wait for it
    from scipy.sparse.linalg import spsolve

    slots = {view: 8 * number + np.arange(8) for number, view in enumerate(poses)}
    bases = {view: changes(sizes[view]) for view in poses}
    for _ in range(15):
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
            gradient[slots[view]] -= STIFFNESS * weights @ departure
            blocks.append((slots[view], STIFFNESS * weights + 1e-8 * np.eye(8)))
        rows = np.concatenate([np.repeat(where, len(where)) for where, _ in blocks])
        columns = np.concatenate([np.tile(where, len(where)) for where, _ in blocks])
        hessian = sparse.csc_array((np.concatenate([block.ravel() for _, block in blocks]), (rows, columns)))
        step = spsolve(hessian, gradient)
        step /= max(1, 2 * np.abs(step).max())
        poses = {view: pose + pose @ np.tensordot(step[slots[view]], bases[view], 1) for view, pose in poses.items()}
        if np.abs(step).max() < 1e-4:
            break
    return poses


def misfit(poses: Poses, edge: Edge, link: Link, a_hw: SizeHW) -> float:
    """How far the poses are from what a link says, as a share of the view's longer side."""
    a_from_b = np.linalg.inv(poses[edge[0]]) @ poses[edge[1]]
    miss = project(link.a_from_b, link.points) - project(a_from_b, link.points)
    return float(np.linalg.norm(miss, axis=1).mean() / max(a_hw))
