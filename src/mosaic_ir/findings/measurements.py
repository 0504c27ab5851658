"""Values read off a measured thermal band, in its own pixels and its own unit."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from mosaic_ir.errors import MosaicError
from mosaic_ir.thermal import Thermal, Unit

MIN_HOTSPOT_AREA = 2  # a single pixel cannot be told from a faulty one


@dataclass(frozen=True)
class Measurement:
    highest: float
    mean: float
    unit: Unit


@dataclass(frozen=True)
class Hotspot:
    box: tuple[int, int, int, int]  # xyxy along pixel edges
    peak_xy: tuple[int, int]
    highest: float
    mean: float
    surroundings: float  # the level around the peak
    area: int  # pixels
    unit: Unit


def measure_boxes(thermal: Thermal, boxes: ArrayLike) -> list[Measurement | None]:
    """Over the pixels that each xyxy box touches. None where the band is not measured or has no data."""
    found: list[Measurement | None] = []
    for box in np.reshape(boxes, (-1, 4)).round(3).clip(0):
        (left, top), (right, bottom) = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
        inside = thermal.values[top:bottom, left:right]
        inside = inside[np.isfinite(inside)]
        known = thermal.measured and inside.size
        found.append(Measurement(float(inside.max()), float(inside.mean(dtype=float)), thermal.unit) if known else None)
    return found


def find_hotspots(thermal: Thermal, delta: float) -> list[Hotspot]:
    """The regions at least `delta` warmer than their surroundings, the most outstanding first."""
    if not delta > 0:
        raise MosaicError(
            f"a hot spot cannot be {delta} warmer than its surroundings. Give --hotspots a value above 0."
        )
    if not thermal.measured:
        raise MosaicError(
            "hot spots need measured values, and this thermal band is only a picture. "
            "Use the camera's radiometric, 16-bit or float files."
        )
    values, known = thermal.values, np.isfinite(thermal.values)
    if not known.any():
        return []
    around = _surroundings(values, known)
    count, regions, stats, _ = cv2.connectedComponentsWithStats((known & (values - around >= delta)).astype(np.uint8))
    spots = []
    for label in range(1, count):
        left, top, width, height, area = stats[label].tolist()
        if area >= MIN_HOTSPOT_AREA:
            window = np.s_[top : top + height, left : left + width]
            inside = np.where(regions[window] == label, values[window], np.nan)
            y, x = divmod(int(np.nanargmax(inside)), width)
            levels = float(inside[y, x]), float(np.nanmean(inside, dtype=float)), float(around[window][y, x])
            spots.append(
                Hotspot((left, top, left + width, top + height), (left + x, top + y), *levels, area, thermal.unit)
            )
    return sorted(spots, key=lambda spot: spot.surroundings - spot.highest)


def _surroundings(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The scene with its warm spots levelled: an opening by a square a quarter of the frame across.

    Unlike a local mean, it follows the edge between a cold sky and warm ground, so the horizon is no hot spot.
    SciPy's filters cost the same for any size of square, which OpenCV's do not.
    """
    side = max(3, min(values.shape) // 4 | 1)
    # Closing small cold gaps first keeps noise and dead pixels from dragging the level down.
    filled = cv2.medianBlur(np.where(known, values, values[known].min()), 5)
    closed = ndimage.grey_closing(filled, side // 16 * 2 + 3)
    floor = ndimage.minimum_filter(np.where(known, closed, np.inf), side)
    return ndimage.maximum_filter(np.where(floor < np.inf, floor, -np.inf), side)
