"""Views from a camera that turns on the spot: its focal length, and the cylinder that it sweeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mosaic_ir.geometry import SizeHW, project
from mosaic_ir.stitching.placing.homography import parameters_of, unit_from_view
from mosaic_ir.stitching.placing.link import Links

FOCALS = np.geomspace(0.5, 20, 250)  # in half sides: fields of view from 127 down to 6 degrees
WORST_FIT = 0.05  # in half sides


@dataclass(frozen=True)
class RotatingCamera:
    """A pose here takes a view's pixels to rays."""

    focal: float
    sizes: Mapping[int, SizeHW]

    def ray_from_view(self, view: int) -> np.ndarray:
        return np.diag([1, 1, self.focal]) @ unit_from_view(self.sizes[view])

    def nearest(self, view: int, pose: np.ndarray) -> np.ndarray:
        """The pose of a pure turn that is most like this one."""
        return _rotation(pose @ np.linalg.inv(self.ray_from_view(view))) @ self.ray_from_view(view)

    def ideal(self, view: int, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lens, size_hw = self.ray_from_view(view), self.sizes[view]
        turns = np.linalg.inv(lens) @ np.array([np.cross(np.eye(3), axis) for axis in np.eye(3)]) @ lens
        allowed = np.array([parameters_of(np.eye(3) + turn, size_hw) for turn in turns]).T
        departure = parameters_of(np.linalg.inv(self.nearest(view, pose)) @ pose, size_hw)
        return departure, np.eye(8) - allowed @ np.linalg.pinv(allowed)

    def upright(self, poses: Mapping[int, np.ndarray]) -> np.ndarray:
        """The rotation that levels the horizon and faces the middle of the sweep."""
        turns = np.array([_rotation(pose @ np.linalg.inv(self.ray_from_view(view))) for view, pose in poses.items()])
        across, down, ahead = turns.transpose(2, 0, 1)
        usual = down.mean(axis=0)
        # People seldom roll a camera, so the vertical is square to every view's rows.
        vertical = np.linalg.eigh(across.T @ across - 0.01 * np.outer(usual, usual))[1][:, 0]
        vertical *= np.sign(vertical @ usual) or 1
        right = np.cross(vertical, ahead.sum(axis=0) + 0.1 * ahead[0])
        right /= np.linalg.norm(right)
        return np.array([right, vertical, np.cross(right, vertical)])


def fit_rotating_camera(links: Links, sizes: Mapping[int, SizeHW]) -> RotatingCamera | None:
    """None where no focal length explains the links as turns."""
    fits = []
    for (a, b), link in list(links.items())[:: 1 + len(links) // 40]:
        points = project(unit_from_view(sizes[b]), link.points)
        matrix = unit_from_view(sizes[a]) @ link.a_from_b @ np.linalg.inv(unit_from_view(sizes[b]))
        rays_a, rays_b = (_rays(xy) for xy in (project(matrix, points), points))
        turned = rays_b @ _rotation(rays_b.transpose(0, 2, 1) @ rays_a)
        fits.append(np.linalg.norm(turned - rays_a, axis=2).mean(axis=1) * FOCALS)
    fit = np.mean(fits, axis=0)
    return RotatingCamera(float(FOCALS[fit.argmin()]), sizes) if fit.min() < WORST_FIT else None


def _rays(points_xy: np.ndarray) -> np.ndarray:
    """Unit rays (focals, N, 3)."""
    rays = np.stack(np.broadcast_arrays(*points_xy.T, FOCALS[:, None]), axis=2)
    return rays / np.linalg.norm(rays, axis=2, keepdims=True)


def _rotation(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
