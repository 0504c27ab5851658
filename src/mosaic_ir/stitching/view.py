"""A pair in the form in which it is stitched."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mosaic_ir.capture import Capture
from mosaic_ir.fusion.holes import fill_holes
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.thermal import Thermal


@dataclass(frozen=True, eq=False)
class View:
    """It holds no large photo, so that hundreds fit in memory."""

    name: str
    size_hw: SizeHW  # the pair's grid
    rgb: np.ndarray | None  # on the grid
    covered: np.ndarray | None  # where `rgb` holds a picture, if not everywhere
    thermal: Thermal | None  # in its own pixels, which span the grid: resampling would lower its peaks
    capture: Capture

    @classmethod
    def of(cls, pair: Pair | View) -> View:
        if isinstance(pair, View):
            return pair
        grid = pair.aligned()
        return cls(pair.name, pair.size_hw, grid.rgb, grid.covered, pair.thermal, pair.capture)

    @property
    def measured(self) -> bool:
        return self.thermal is not None and self.thermal.measured

    def filled_thermal(self) -> np.ndarray:
        assert self.thermal
        return fill_holes(self.thermal.values, np.isfinite(self.thermal.values))

    def as_pair(self) -> Pair:
        """Both bands on the grid."""
        thermal = self.thermal and replace(self.thermal, values=cv2.resize(self.thermal.values, self.size_hw[::-1]))
        return Pair(self.rgb, thermal, name=self.name, covered=self.covered)
