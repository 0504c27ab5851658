"""Where a visible camera looks, relative to a thermal one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW, project

Basis = Literal["given", "pictures", "metadata", "points"]


@dataclass(frozen=True, eq=False)
class Rig:
    thermal_from_rgb: np.ndarray  # (3, 3)
    rgb_hw: SizeHW
    thermal_hw: SizeHW
    basis: Basis = "given"  # what it was found from
    confidence: float | None = None  # how far its match stands above that of any other placement; see docs/align.md

    def __post_init__(self) -> None:
        matrix = np.asarray(self.thermal_from_rgb, np.float64)
        if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix) < 3:
            raise MosaicError("a rig's thermal_from_rgb must be an invertible 3x3 matrix.")
        object.__setattr__(self, "thermal_from_rgb", matrix)

    def to_thermal(self, rgb_xy: ArrayLike) -> np.ndarray:
        return project(self.thermal_from_rgb, rgb_xy)

    def to_rgb(self, thermal_xy: ArrayLike) -> np.ndarray:
        return project(np.linalg.inv(self.thermal_from_rgb), thermal_xy)

    @property
    def zoom(self) -> float:
        """Visible pixels for each thermal pixel, along a line through the middle of the thermal frame."""
        middle = (np.array(self.thermal_hw[::-1]) - 1) / 2
        origin, *ends = self.to_rgb(middle + np.array([[0, 0], [1, 0], [0, 1]]))
        return float(np.sqrt(abs(np.linalg.det(np.subtract(ends, origin)))))
