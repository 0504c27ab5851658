"""Where a visible camera looks, relative to a thermal one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.geometry import SizeHW, project


@dataclass(frozen=True, eq=False)
class Rig:
    thermal_from_rgb: np.ndarray  # (3, 3)
    rgb_hw: SizeHW
    thermal_hw: SizeHW

    def to_thermal(self, rgb_xy: ArrayLike) -> np.ndarray:
        return project(self.thermal_from_rgb, rgb_xy)

    def to_rgb(self, thermal_xy: ArrayLike) -> np.ndarray:
        return project(np.linalg.inv(self.thermal_from_rgb), thermal_xy)
