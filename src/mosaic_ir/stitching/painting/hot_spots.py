"""Put back the hot spots that painting lost: between the canvas's pixels, or on the wrong side of a seam."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from mosaic_ir.geometry import project, resizing
from mosaic_ir.stitching.layout import Layout, Placement
from mosaic_ir.stitching.painting.movers import seen_elsewhere, within_reach
from mosaic_ir.stitching.painting.tiles import Tile, Window, cut_tile, in_window
from mosaic_ir.stitching.sensor import MOST_POOLED, stuck_pixels
from mosaic_ir.stitching.view import View

MOST_PEAKS = 500  # of a view
MOST_SPOTS = 50  # that one view has and the canvas lacks
PARALLAX = 0.012  # of a view's longer side: within this, two views show the same thing
SIGNIFICANT = 3  # standard deviations of the difference between two views
FAINTEST = 0.05  # of the range of display


def restore_hot_spots(
    measured: np.ndarray, sources: np.ndarray, layout: Layout, views: Sequence[View], span: float
) -> np.ndarray:
    """Write the views' own values into `measured`, and return the mask of the spots that were missing altogether."""
    restored, stuck = np.zeros(layout.size_hw, bool), _stuck(views)
    for number, (placement, view) in enumerate(zip(layout.placements, views, strict=True)):
        assert view.thermal
        values, tile = view.thermal.values, cut_tile(placement, layout.size_hw, layout.size_hw)
        own = _sampled(np.where(stuck, np.nan, values) if stuck.shape == values.shape else values, placement, tile)
        shown, rows, columns = measured[tile.window], *tile.window
        np.fmax(shown, own, out=shown, where=sources[tile.window] == number + 1)
        slack = round(PARALLAX * max(placement.size_hw)) + 1
        for box, spot in _missing(own, shown, sources[tile.window], slack, FAINTEST * span):
            reach = within_reach(columns.start + box[1].start, rows.start + box[0].start, spot.shape, layout.size_hw)
            behind, thing = float(np.median(shown[box][spot])), own[box][spot]
            # Something alike that this view lacks is the same thing at another moment, or seen from another side.
            lacks = ~(in_window(own, tile.window, reach, np.nan) > (behind + thing.max()) / 2)
            if not seen_elsewhere(thing, behind, measured[reach], lacks):
                shown[box][spot] = thing
                restored[tile.window][box] |= spot
    return restored


def _stuck(views: Sequence[View]) -> np.ndarray:
    frames = [view.filled_thermal() for view in views[:: 1 + len(views) // MOST_POOLED]]
    return stuck_pixels(frames) if len({frame.shape for frame in frames}) == 1 else np.zeros((0, 0), bool)


def _sampled(values: np.ndarray, placement: Placement, tile: Tile) -> np.ndarray:
    """The view on its tile. Where several of its pixels fall on one of the canvas, a peak among them wins."""
    own, known = np.where(tile.inside, tile.nearest(values), np.nan), np.isfinite(values)
    if not known.any():
        return own
    values = np.where(known, values, np.median(values[known]))
    y, x = np.nonzero(known & (values == cv2.dilate(values, np.ones((5, 5), np.uint8))))
    prominent = np.argsort((values - cv2.blur(values, (31, 31)))[y, x])[-MOST_PEAKS:]
    y, x = (np.r_[axis[prominent], axis[values[y, x].argsort()[-1:]]] for axis in (y, x))
    on_canvas = placement.to_canvas(project(resizing(values.shape, placement.size_hw), np.column_stack([x, y])))
    places = np.rint(on_canvas[:, ::-1]).astype(int) - [part.start for part in tile.window]
    on_tile = ((places >= 0) & (places < own.shape)).all(axis=1)
    np.fmax.at(own, tuple(places[on_tile].T), values[y, x][on_tile])
    return own


def _missing(
    own: np.ndarray, shown: np.ndarray, sources: np.ndarray, slack: int, faintest: float
) -> Iterator[tuple[Window, np.ndarray]]:
    """The box and mask of each patch that is clearly warmer in the view than anything near it on the canvas."""
    difference = own - shown
    drifts, margins = np.full((2, sources.max() + 1), np.inf, np.float32)
    sample, sample_sources = difference[::4, ::4], sources[::4, ::4]
    known = np.isfinite(sample)
    for source in np.unique(sample_sources[known]):  # a sensor drifts from view to view
        steps = sample[known & (sample_sources == source)]
        drifts[source] = np.median(steps)
        margins[source] = max(SIGNIFICANT * 1.48 * np.median(np.abs(steps - drifts[source])), faintest)
    limit = (drifts.clip(0) + margins)[sources]
    nearby = cv2.dilate(np.nan_to_num(shown, nan=-np.inf), np.ones((2 * slack + 1,) * 2, np.uint8))
    warmer = difference > limit
    if not (seeds := warmer & (own - nearby > limit)).any():
        return
    _, labels, stats, _ = cv2.connectedComponentsWithStats(warmer.view(np.uint8))
    hottest_first = labels[seeds][np.argsort(-own[seeds])]
    for label in hottest_first[np.sort(np.unique(hottest_first, return_index=True)[1])][:MOST_SPOTS]:
        left, top, width, height, _ = stats[label].tolist()
        box = np.s_[top : top + height, left : left + width]
        around = np.s_[max(top - slack, 0) : top + height + slack, max(left - slack, 0) : left + width + slack]
        inside = labels[around] == label
        source = np.bincount(sources[around][inside]).argmax()
        rim = difference[around][~inside & (sources[around] == source) & np.isfinite(difference[around])]
        # A lens's shading also differs from view to view, but has no edge.
        if rim.size and np.quantile(difference[around][inside], 0.75) - np.median(rim) > margins[source]:
            yield box, labels[box] == label
