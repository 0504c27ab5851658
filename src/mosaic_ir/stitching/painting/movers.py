"""Warm things that moved between two shots, and that the panorama should show once."""

from __future__ import annotations

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW
from mosaic_ir.stitching.painting.tiles import Window, window_around

AREA_RATIO = 2.0  # at most, between two sights of one thing
COOLER, WARMER = 0.2, 0.5  # at most, as shares of the thing's excess over what lies behind it
REACH = 6  # how far a thing moves, in its own lengths


def seen_elsewhere(thing: np.ndarray, behind: float, heat: np.ndarray, zone: np.ndarray) -> bool:
    """Whether `heat` shows, inside `zone`, a patch of the size and warmth of the one whose values are `thing`."""
    level = float(np.quantile(thing, 0.9))
    excess, half = level - behind, (level + behind) / 2
    _, labels, stats, _ = cv2.connectedComponentsWithStats((zone & (heat > half)).astype(np.uint8))
    ratios = stats[1:, cv2.CC_STAT_AREA] / max(1, np.count_nonzero(thing > half))
    for label in 1 + np.flatnonzero((ratios >= 1 / AREA_RATIO) & (ratios <= AREA_RATIO)):
        left, top, width, height, _ = stats[label]
        box = np.s_[top : top + height, left : left + width]
        if -COOLER * excess <= np.quantile(heat[box][labels[box] == label], 0.9) - level <= WARMER * excess:
            return True
    return False


def within_reach(left: int, top: int, size_hw: SizeHW, grid_hw: SizeHW) -> Window:
    """Where the thing in this box may have gone."""
    reach = REACH * max(size_hw)
    ends = [[left - reach, top - reach], [left + size_hw[1] + reach, top + size_hw[0] + reach]]
    return window_around(np.array(ends), grid_hw)
