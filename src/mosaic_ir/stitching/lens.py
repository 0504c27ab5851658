"""Barrel distortion, which bends the edges of a wide view so that no homography joins it to the next."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mosaic_ir.geometry import SizeHW, pixel_grid, project, resizing

MESH_SIDE = 40


@dataclass(frozen=True)
class Lens:
    """It maps a straightened view to the recorded one. The corners stay where they are."""

    barrel: float  # how much larger the recorded middle is, for corners at the same place

    def recorded(self, straight_xy: np.ndarray, size_hw: SizeHW) -> np.ndarray:
        centre = (np.array(size_hw[::-1]) - 1) / 2
        offsets = straight_xy - centre
        return centre + offsets * (1 + self.barrel * (1 - (offsets**2).sum(-1, keepdims=True) / (centre @ centre)))

    def warp(self, size_hw: SizeHW) -> np.ndarray:
        """As a `Placement.warp`."""
        rows, columns = (max(2, round(MESH_SIDE * side / max(size_hw))) for side in size_hw)
        nodes = project(resizing((rows, columns), size_hw), pixel_grid((rows, columns)))
        return (self.recorded(nodes, size_hw) - nodes).round(2).astype(np.float32)
