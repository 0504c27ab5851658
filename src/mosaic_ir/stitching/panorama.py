"""What stitching gives back."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.pair import Pair
from mosaic_ir.stitching.layout import Layout, Placement


@dataclass(frozen=True, eq=False)
class Panorama:
    """Views are numbered as they were given, and their points are on their own grid (`Pair.size_hw`)."""

    pair: Pair  # both bands on the canvas; thermal is NaN where no view has data, and unaltered if it was measured
    fused: np.ndarray  # (H, W, 3) uint8
    valid: np.ndarray  # (H, W) bool: where every band holds data
    sources: np.ndarray  # (H, W) uint16: 1 + the number of the view that the seams put here, or 0 for none
    layout: Layout
    dropped: tuple[Problem, ...] = ()

    @property
    def canvas_from_view(self) -> list[np.ndarray | None]:
        """The planar part of each view's mapping, or None for a dropped view. `to_canvas` is the whole of it."""
        matrices = {placement.index: placement.canvas_from_view for placement in self.layout.placements}
        return [matrices.get(view) for view in range(self.layout.view_count)]

    def to_canvas(self, view: int, view_xy: ArrayLike) -> np.ndarray:
        return self._placement(view).to_canvas(view_xy)

    def to_view(self, view: int, canvas_xy: ArrayLike) -> np.ndarray:
        return self._placement(view).to_view(canvas_xy)

    def _placement(self, view: int) -> Placement:
        for placement in self.layout.placements:
            if placement.index == view:
                return placement
        raise MosaicError(f"view {view} is not in this panorama. `dropped` names the views that were left out.")
