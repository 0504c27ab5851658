"""Wide video from cameras that do not move: the maps and seams are made once."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import numpy as np

from mosaic_ir.pair import Pair
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.painting.exposure import Exposure
from mosaic_ir.stitching.painting.looks import look_at, thermal_sample
from mosaic_ir.stitching.painting.painter import paint, plan_layers
from mosaic_ir.stitching.pipeline import check_alike, fused_picture
from mosaic_ir.thermal import Levels, SteadyLevels

MOST_WORKERS = 4


class FixedRig:
    def __init__(self, layout: Layout, first_views: Sequence[Pair]) -> None:
        check_alike(first_views)
        self._layout = layout
        self._layers = list(plan_layers(layout, [view.valid for view in layout.select(first_views)]))
        self._exposure = Exposure(layout.placements, layout.size_hw)
        self._levels = SteadyLevels()

    def play(self, moments: Iterable[Sequence[Pair]]) -> Iterator[np.ndarray]:
        """The fused frame of each moment's views, in order. A few are painted at once."""
        workers = min(cv2.getNumberOfCPUs(), MOST_WORKERS)
        pending: deque[Future[np.ndarray]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            for moment in moments:
                views = self._layout.select(moment)
                measured = views[0].thermal and views[0].thermal.measured
                levels = self._levels.update(thermal_sample(views)) if measured else None
                pending.append(pool.submit(self._fused, views, levels))
                if len(pending) > workers:
                    yield pending.popleft().result()
            yield from (frame.result() for frame in pending)

    def _fused(self, views: Sequence[Pair], levels: Levels | None) -> np.ndarray:
        looks = look_at(views, self._exposure, levels)  # matched anew, since each camera sets its own exposure
        return fused_picture(paint(self._layout.size_hw, self._layers, looks, measure=False))
