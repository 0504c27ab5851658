"""From recorded values to what a network sees. Both scalings ignore a camera's level and gain.

A missing band is all zeros, the same as a blank one. An export runs these same functions on symbols, to put them into
its graph, so they must not branch on a value.
"""

from __future__ import annotations

from functools import singledispatch

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW

QUANTILES = np.array([0.02, 0.5, 0.98])
THERMAL_GAIN = 3.0
THERMAL_BOUND = 4.0
VISIBLE_GAMMA = 0.6
VISIBLE_FLOOR = 0.05  # added to the deviation, so that a black frame's noise stays small
SAMPLED_SIDE = 160


def thinned(image: np.ndarray) -> np.ndarray:
    """Enough pixels to take statistics from."""
    step = np.maximum(image.shape[0], image.shape[1]) // SAMPLED_SIDE + 1
    return image[::step, ::step]


def scale_thermal(values: np.ndarray) -> np.ndarray:
    """Centre on the median, and divide by a spread that dead pixels cannot move.

    asinh keeps hot things in their order, where clipping would flatten them.
    """
    sample = thinned(values).ravel()
    known = np.isfinite(sample)
    ranks = (QUANTILES * np.maximum(known.sum() - 1, 0)).astype(np.int64)
    low, median, high = np.sort(np.where(known, sample, np.inf))[ranks]
    with np.errstate(invalid="ignore", over="ignore"):  # a frame with no value at all becomes NaN, and then zeros
        gain = (THERMAL_GAIN / np.maximum(high - low, 1e-6)).astype(np.float32)
        scaled = asinh(((values - median) * gain).astype(np.float32)).clip(-THERMAL_BOUND, THERMAL_BOUND)
    return np.where(np.isnan(scaled), 0, scaled)


def scale_visible(rgb: np.ndarray) -> np.ndarray:
    """Lift the shadows, where a night scene has all its content, and standardise."""
    curve = np.linspace(0, 1, 256, dtype=np.float32) ** VISIBLE_GAMMA
    sample = looked_up(thinned(rgb), curve)
    return looked_up(rgb, (curve - sample.mean()) / (sample.std() + np.float32(VISIBLE_FLOOR)))


@singledispatch
def asinh(x: np.ndarray) -> np.ndarray:
    """NumPy's own takes four times as long on a CPU without AVX-512."""
    return np.sign(x) * np.log(np.abs(x) + np.sqrt(x * x + 1))


@singledispatch
def looked_up(image: np.ndarray, table: np.ndarray) -> np.ndarray:
    return cv2.LUT(image, table)


@singledispatch
def resized(image: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    if image.shape[:2] == size_hw:
        return image
    shrinks = size_hw[0] * size_hw[1] < image.shape[0] * image.shape[1] / 2
    return cv2.resize(image, size_hw[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def scaled_bands(rgb: np.ndarray | None, thermal: np.ndarray | None, size_hw: SizeHW) -> np.ndarray:
    """(H, W, 4) float32: red, green, blue and thermal."""
    blank = np.zeros(size_hw, np.float32)
    colours = [blank] * 3 if rgb is None else [scale_visible(resized(rgb, size_hw))]
    # Scaled before it is resized, or NaN and dead pixels would spread.
    return cv2.merge([*colours, blank if thermal is None else resized(scale_thermal(thermal), size_hw)])
