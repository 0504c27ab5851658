"""The eight numbers of a small change to a homography, and what is believed of them before looking."""

from __future__ import annotations

import numpy as np

from mosaic_ir.geometry import SizeHW, project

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
_FLAT = GENERATORS.reshape(8, 9)
_LATTICE = np.stack([*np.mgrid[0:1:21j, 0:1:21j].reshape(2, -1), np.ones(21 * 21)], axis=1)


def unit_from_view(size_hw: SizeHW) -> np.ndarray:
    height, width = size_hw
    return np.array([[2, 0, 1 - width], [0, 2, 1 - height], [0, 0, max(size_hw)]]) / max(size_hw)


def generators(size_hw: SizeHW) -> np.ndarray:
    """The generators (8, 3, 3) in a view's pixels."""
    unit = unit_from_view(size_hw)
    return np.linalg.inv(unit) @ GENERATORS @ unit


def point_jacobian(matrices: np.ndarray, dst_from_src: np.ndarray, points_xy: np.ndarray) -> np.ndarray:
    """How fast (N, 2, K) mapped points move as each of `matrices` (K, 3, 3) is added to `dst_from_src`."""
    points = np.column_stack([points_xy, np.ones(len(points_xy))])
    mapped = points @ dst_from_src.T
    moved = (points @ matrices.transpose(2, 1, 0).reshape(3, -1)).reshape(len(points), 3, len(matrices))
    depth = mapped[:, 2:, None]
    return (moved[:, :2] - mapped[:, :2, None] / depth * moved[:, 2:]) / depth


def similarity(dst_from_src: np.ndarray, src_hw: SizeHW) -> np.ndarray:
    """The shift, turn and zoom that act as the transform does at the centre of the source."""
    unit = unit_from_view(src_hw)
    matrix = dst_from_src @ np.linalg.inv(unit)
    matrix /= matrix[2, 2]
    (xx, xy), (yx, yy) = matrix[:2, :2] - np.outer(matrix[:2, 2], matrix[2, :2])
    cos, sin = (xx + yy) / 2, (yx - xy) / 2
    return np.array([[cos, -sin, matrix[0, 2]], [sin, cos, matrix[1, 2]], [0, 0, 1]]) @ unit


def distortion(dst_from_src: np.ndarray, src_hw: SizeHW) -> np.ndarray:
    """The last four numbers: how far the transform is from its `similarity`."""
    return parameters_of(np.linalg.inv(similarity(dst_from_src, src_hw)) @ dst_from_src, src_hw)[4:]


def parameters_of(change: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    """The eight numbers of a small change of a view's pixels."""
    unit = unit_from_view(size_hw)
    matrix = unit @ change @ np.linalg.inv(unit)
    return _FLAT @ (matrix / matrix[2, 2] - np.eye(3)).ravel() / (_FLAT**2).sum(axis=1)


def gauss_newton_step(
    a_from_b: np.ndarray, b_hw: SizeHW, in_b: np.ndarray, information: np.ndarray, pull: np.ndarray
) -> np.ndarray:
    """One Gauss-Newton step. Each point's evidence is an `information` (2, 2), and `pull`: that times its shift in a.

    The belief that shapes are kept steadies the far corners where the overlap is narrow.
    """
    directions = a_from_b @ generators(b_hw)
    jacobian = point_jacobian(directions, a_from_b, in_b)
    flat = jacobian.reshape(-1, 8)
    bent = distortion(a_from_b, b_hw)
    belief = np.repeat([1e-3, 1 / max(USUAL_DISTORTION**2, bent @ bent / 8)], 4)  # it yields to a clear perspective
    hessian = flat.T @ (information @ jacobian).reshape(-1, 8) + np.diag(belief)
    gradient = flat.T @ pull.ravel() - belief * np.r_[np.zeros(4), bent]
    return a_from_b + np.tensordot(np.linalg.solve(hessian, gradient), directions, 1)


def overlap(a_from_b: np.ndarray, a_hw: SizeHW, b_hw: SizeHW) -> np.ndarray:
    """Points (N, 2) of a lattice on b that lie in a. Through a wide lens, part of b may even be behind a's camera."""
    points = _LATTICE * [b_hw[1] - 1, b_hw[0] - 1, 1]
    x, y, depth = np.sign(np.linalg.det(a_from_b)) * a_from_b @ points.T
    return points[(x > 0) & (x < a_hw[1] * depth) & (y > 0) & (y < a_hw[0] * depth), :2]


def plausible(a_from_b: np.ndarray, a_hw: SizeHW, b_hw: SizeHW) -> bool:
    """Whether two cameras could see one scene so: with an overlap that is not mirrored, squashed or zoomed far."""
    if not np.isfinite(a_from_b).all() or len(points := overlap(a_from_b, a_hw, b_hw)) < 10:
        return False
    steps = project(a_from_b, points.mean(axis=0) + np.array([[0, 0], [1, 0], [0, 1]]))
    most, least = np.linalg.svd(steps[1:] - steps[0], compute_uv=False)
    return bool(least > 0.25 and most < min(4, 2 * least))


def mean_distance(first: np.ndarray, second: np.ndarray, points_xy: np.ndarray) -> float:
    """The mean distance between where two transforms put the points."""
    return float(np.linalg.norm(project(first, points_xy) - project(second, points_xy), axis=-1).mean())


def least_eigenvalue(xx: np.ndarray, xy: np.ndarray, yy: np.ndarray) -> np.ndarray:
    return (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)


def semidefinite(xx: np.ndarray, xy: np.ndarray, yy: np.ndarray) -> np.ndarray:
    """Symmetric matrices (N, 2, 2), raised just enough that none is negative in any direction."""
    lift = (-least_eigenvalue(xx, xy, yy)).clip(0)
    return np.stack([xx + lift, xy, xy, yy + lift], axis=1).reshape(-1, 2, 2)
