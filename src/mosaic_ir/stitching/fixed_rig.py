"""Wide video from cameras that do not move: the maps and seams are made once."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2
import numpy as np

from mosaic_ir.pair import Pair
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.painting.exposure import Exposure
from mosaic_ir.stitching.painting.painter import paint, plan_layers
from mosaic_ir.stitching.painting.pictures import make_pictures, thermal_sample
from mosaic_ir.stitching.pipeline import check_alike, fused_picture
from mosaic_ir.stitching.view import View
from mosaic_ir.thermal import Levels, SteadyLevels

MOST_WORKERS = 4

Key = TypeVar("Key")


class FixedRig:
    def __init__(self, layout: Layout, first_views: Sequence[Pair]) -> None:
        views = [View.of(view) for view in first_views]
        check_alike(views)
        self._layout, self._exposure = layout, Exposure(layout.placements, layout.size_hw)
        self._plan = list(plan_layers(layout, make_pictures(layout.select(views), self._exposure)))
        self._levels = SteadyLevels()

    def play(
        self, moments: Iterable[tuple[Key, Sequence[Pair]]], skip: Callable[[Key], bool] = lambda _: False
    ) -> Iterator[tuple[Key, np.ndarray]]:
        """Each moment's key, and the fused frame of its views, in order. A few are painted at once.

        A skipped moment still moves the display levels, so that the rest come out as they would have.
        """
        workers = min(cv2.getNumberOfCPUs(), MOST_WORKERS)
        pending: deque[tuple[Key, Future[np.ndarray]]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            for key, moment in moments:
                views = self._layout.select([View.of(pair) for pair in moment])
                levels = self._levels.update(thermal_sample(views)) if views[0].measured else None
                if not skip(key):
                    pending.append((key, pool.submit(self._fused, views, levels)))
                if len(pending) > workers:
                    earliest, frame = pending.popleft()
                    yield earliest, frame.result()
            yield from ((key, frame.result()) for key, frame in pending)

    def _fused(self, views: Sequence[View], levels: Levels | None) -> np.ndarray:
        pictures = make_pictures(views, self._exposure, levels)  # matched anew, since each camera sets its own exposure
        measure = views[0].measured and not pictures.rgb
        return fused_picture(paint(self._layout.size_hw, self._plan, pictures, measure), pictures.levels)
