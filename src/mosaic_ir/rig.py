"""Where a visible camera looks, relative to a thermal one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW, corners, project

Basis = Literal["given", "pictures", "metadata", "points"]


@dataclass(frozen=True, eq=False)
class Rig:
    thermal_from_rgb: np.ndarray  # (3, 3): the planar part, which is all of it where `distortion` is 0
    rgb_hw: SizeHW
    thermal_hw: SizeHW
    basis: Basis = "given"  # what it was found from
    confidence: float | None = None  # how far the bands' agreement stands above chance, in standard deviations
    distortion: float = 0.0  # of the thermal lens against the visible one; below 0 is barrel

    def __post_init__(self) -> None:
        matrix = np.asarray(self.thermal_from_rgb, np.float64)
        if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix) < 3:
            raise MosaicError("a rig's thermal_from_rgb must be an invertible 3x3 matrix.")
        if not -0.5 < self.distortion < 0.25:
            raise MosaicError(f"a rig's distortion must lie between -0.5 and 0.25, not at {self.distortion}.")
        object.__setattr__(self, "thermal_from_rgb", matrix)

    def to_thermal(self, rgb_xy: ArrayLike) -> np.ndarray:
        return distort(project(self.thermal_from_rgb, rgb_xy), self.distortion, self.thermal_hw)

    def to_rgb(self, thermal_xy: ArrayLike) -> np.ndarray:
        return project(np.linalg.inv(self.thermal_from_rgb), undistort(thermal_xy, self.distortion, self.thermal_hw))

    @property
    def zoom(self) -> float:
        """Visible pixels for each thermal pixel, along a line through the middle of the thermal frame."""
        middle = (np.array(self.thermal_hw[::-1]) - 1) / 2
        origin, *ends = self.to_rgb(middle + np.array([[0, 0], [1, 0], [0, 1]]))
        return float(np.sqrt(abs(np.linalg.det(np.subtract(ends, origin)))))


def undistort(recorded_xy: ArrayLike, distortion: float, frame_hw: SizeHW) -> np.ndarray:
    """The division model: a point at r half-diagonals from the centre belongs at r / (1 + distortion * r**2)."""
    centre, outward, r2 = _from_centre(recorded_xy, frame_hw)
    return centre + outward / (1 + distortion * r2).clip(0.05)


def distort(ideal_xy: ArrayLike, distortion: float, frame_hw: SizeHW) -> np.ndarray:
    centre, outward, r2 = _from_centre(ideal_xy, frame_hw)
    return centre + outward * (2 / (1 + np.sqrt((1 - 4 * distortion * r2).clip(0))))


def _from_centre(points_xy: ArrayLike, frame_hw: SizeHW) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre = corners(frame_hw)[2] / 2
    outward = np.subtract(points_xy, centre)
    return centre, outward, (outward[..., :1] ** 2 + outward[..., 1:] ** 2) / max(centre @ centre, 1)
