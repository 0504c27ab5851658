"""The eight numbers of a small change to a homography, and what is believed of them before looking."""

from __future__ import annotations

import numpy as np

from mosaic_ir.geometry import SizeHW, corners, project

# In coordinates that run from -1 to 1 across a view. The first four keep shapes: shift, shift, zoom, turn.
GENERATORS = np.array(
    [
        [[0, 0, 1], [0, 0, 0], [0, 0, 0]],
        [[0, 0, 0], [0, 0, 1], [0, 0, 0]],
        [[1, 0, 0], [0, 1, 0], [0, 0, 0]],
        [[0, -1, 0], [1, 0, 0], [0, 0, 0]],
        [[1, 0, 0], [0, -1, 0], [0, 0, 0]],
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
        [[0, 0, 0], [0, 0, 0], [1, 0, 0]],
        [[0, 0, 0], [0, 0, 0], [0, 1, 0]],
    ],
    np.float64,
)
USUAL_DISTORTION = 0.05  # of the last four, between two views of one scene


def unit_from_view(size_hw: SizeHW) -> np.ndarray:
    height, width = size_hw
    return np.array([[2, 0, 1 - width], [0, 2, 1 - height], [0, 0, max(size_hw)]]) / max(size_hw)


def changes(size_hw: SizeHW) -> np.ndarray:
    """The generators (8, 3, 3) in a view's pixels."""
    unit = unit_from_view(size_hw)
    return np.linalg.inv(unit) @ GENERATORS @ unit


def motion(matrices: np.ndarray, dst_from_src: np.ndarray, points_xy: np.ndarray) -> np.ndarray:
    """How fast (N, 2, K) mapped points move as each of `matrices` (K, 3, 3) is added to `dst_from_src`."""
    points = np.column_stack([points_xy, np.ones(len(points_xy))])
    mapped = points @ dst_from_src.T
    moved = (points @ matrices.transpose(2, 1, 0).reshape(3, -1)).reshape(len(points), 3, len(matrices))
    depth = mapped[:, 2:, None]
    return (moved[:, :2] - mapped[:, :2, None] / depth * moved[:, 2:]) / depth


def distortion(dst_from_src: np.ndarray, src_hw: SizeHW) -> np.ndarray:
    """The last four numbers: how far the transform is from keeping shapes, at the centre of the source."""
    matrix = dst_from_src @ np.linalg.inv(unit_from_view(src_hw))
    matrix = matrix / matrix[2, 2]
    linear = matrix[:2, :2] - np.outer(matrix[:2, 2], matrix[2, :2])
    cos, sin = (linear[0, 0] + linear[1, 1]) / 2, (linear[1, 0] - linear[0, 1]) / 2
    rest = np.array([[cos, sin], [-sin, cos]]) @ linear / (cos**2 + sin**2 + 1e-12)
    return np.array([rest[0, 0] - 1, rest[0, 1], *matrix[2, :2]])


def improve(
    a_from_b: np.ndarray, b_hw: SizeHW, in_b: np.ndarray, information: np.ndarray, pull: np.ndarray
) -> np.ndarray:
    """One Gauss-Newton step. Each point's evidence is an `information` (2, 2), and `pull`: that times its shift in a.

    The belief that shapes are kept steadies the far corners where the overlap is narrow.
    """
    directions = a_from_b @ changes(b_hw)
    jacobian = motion(directions, a_from_b, in_b)
    flat = jacobian.reshape(-1, 8)
    belief = np.array([1e-3] * 4 + [USUAL_DISTORTION**-2] * 4)
    hessian = flat.T @ (information @ jacobian).reshape(-1, 8) + np.diag(belief)
    gradient = flat.T @ pull.ravel() - belief * np.r_[np.zeros(4), distortion(a_from_b, b_hw)]
    return a_from_b + np.tensordot(np.linalg.solve(hessian, gradient), directions, 1)


def plausible(a_from_b: np.ndarray, a_hw: SizeHW, b_hw: SizeHW) -> bool:
    """Whether two cameras could see one scene so: no mirror, no horizon inside a view, no extreme zoom."""
    if not np.isfinite(a_from_b).all() or abs(np.linalg.det(a_from_b)) < 1e-9:
        return False
    for matrix, size_hw in ((a_from_b, b_hw), (np.linalg.inv(a_from_b), a_hw)):
        depths = corners(size_hw) @ matrix[2, :2] + matrix[2, 2]
        if depths.min() * depths.max() <= 0 or not 1 / 30 < np.linalg.det(matrix) / depths.mean() ** 3 < 30:
            return False
    return bool(np.abs(distortion(a_from_b, b_hw)[:2]).max() < 0.5)


def apart(first: np.ndarray, second: np.ndarray, points_xy: np.ndarray) -> float:
    """The mean distance between where two transforms put the points."""
    return float(np.linalg.norm(project(first, points_xy) - project(second, points_xy), axis=-1).mean())
