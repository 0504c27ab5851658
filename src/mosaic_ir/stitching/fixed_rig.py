"""Wide video from cameras that do not move: the maps and seams are made once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mosaic_ir.pair import Pair
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.painting.exposure import Exposure
from mosaic_ir.stitching.painting.looks import look_at, thermal_sample
from mosaic_ir.stitching.painting.painter import paint, plan_strokes
from mosaic_ir.stitching.pipeline import check_alike, fused_picture
from mosaic_ir.thermal import SteadyLevels


class FixedRig:
    def __init__(self, layout: Layout, first_views: Sequence[Pair]) -> None:
        check_alike(first_views)
        self._layout = layout
        self._strokes = list(plan_strokes(layout, [view.valid for view in layout.select(first_views)]))
        self._exposure = Exposure(layout.placements, layout.size_hw)
        self._levels = SteadyLevels()

    def fuse(self, views: Sequence[Pair]) -> np.ndarray:
        """The next fused frame. Exposure is matched anew, since each camera sets its own."""
        views = self._layout.select(views)
        measured = views[0].thermal and views[0].thermal.measured
        looks = look_at(views, self._exposure, self._levels.update(thermal_sample(views)) if measured else None)
        return fused_picture(paint(self._layout.size_hw, self._strokes, looks, measure=False))
