"""From recorded values to what a network sees. Both scalings ignore a camera's level and gain.

A missing band is all zeros, the same as a blank one.
"""

from __future__ import annotations

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW

QUANTILES = (0.02, 0.5, 0.98)
THERMAL_GAIN = 3.0
THERMAL_BOUND = 4.0
VISIBLE_GAMMA = 0.6
VISIBLE_FLOOR = 0.05  # added to the deviation, so that a black frame's noise stays small
SAMPLED_SIDE = 160


def thinned(image: np.ndarray) -> np.ndarray:
    """Enough pixels to take statistics from."""
    step = max(image.shape[:2]) // SAMPLED_SIDE + 1
    return image[::step, ::step]


def scale_thermal(values: np.ndarray) -> np.ndarray:
    """Centre on the median, and divide by a spread that dead pixels cannot move.

    asinh keeps hot things in their order, where clipping would flatten them.
    """
    sample = thinned(values)
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return np.zeros(values.shape, np.float32)
    low, median, high = np.quantile(sample, QUANTILES, method="lower")
    scaled = np.arcsinh((values - median) * np.float32(THERMAL_GAIN / max(high - low, 1e-6)), dtype=np.float32)
    return cv2.patchNaNs(np.ascontiguousarray(scaled.clip(-THERMAL_BOUND, THERMAL_BOUND)), 0)


def scale_visible(rgb: np.ndarray) -> np.ndarray:
    """Lift the shadows, where a night scene has all its content, and standardise."""
    curve = np.linspace(0, 1, 256, dtype=np.float32) ** VISIBLE_GAMMA
    sample = curve[thinned(rgb)]
    return cv2.LUT(rgb, (curve - sample.mean()) / (sample.std() + np.float32(VISIBLE_FLOOR)))


def resized(image: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    if image.shape[:2] == size_hw:
        return image
    shrinks = size_hw[0] * size_hw[1] < image.shape[0] * image.shape[1] / 2
    return cv2.resize(image, size_hw[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def scaled_bands(rgb: np.ndarray | None, thermal: np.ndarray | None, size_hw: SizeHW) -> np.ndarray:
    """(H, W, 4) float32: red, green, blue and thermal."""
    bands = np.zeros((*size_hw, 4), np.float32)
    if rgb is not None:
        bands[..., :3] = scale_visible(resized(rgb, size_hw))
    if thermal is not None:
        bands[..., 3] = resized(scale_thermal(thermal), size_hw)  # scaled first, or NaN and dead pixels would spread
    return bands
