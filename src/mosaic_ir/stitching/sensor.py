"""What a sensor adds to every view at the same place, and which would pull all views onto each other."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

SPECK = 8  # times the noise, by which a faulty pixel differs from its neighbours
MOST_POOLED = 32  # views
FEWEST_POOLED = 12  # with fewer, the scene shows in their median


def noise_of(grey: np.ndarray) -> float:
    """The deviation of white noise, from a filter that is blind to smooth shading and to stripes."""
    second = np.array([1, -2, 1], np.float32)
    response = np.abs(cv2.sepFilter2D(grey, -1, second, second)[::3, ::3])
    floor = 2e-3 * float(grey[::3, ::3].std()) + 1e-6 * float(np.abs(grey[0, 0])) + 1e-9  # for clean or blank frames
    return max(float(np.median(response)) / (0.6745 * 6), floor)


def without_specks(grey: np.ndarray, size: int) -> np.ndarray:
    """Faulty pixels, clusters and lines, up to half of `size` (3 or 5) wide, take their neighbours' median.

    A lens blurs what is real, so that stands out less from the contrast around it.
    """
    median = cv2.medianBlur(grey, size)
    departure = cv2.absdiff(grey, median)
    contrast = cv2.morphologyEx(median, cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8))
    usual = float(np.quantile(departure[::7, ::7], 0.7))
    return np.where(departure > SPECK * usual + 2 * contrast, median, grey)


def stuck_pixels(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Where most of these frames of one size have a speck."""
    return np.mean([without_specks(frame, 5) != frame for frame in frames], axis=0) > 0.5


def without_stripes(values: np.ndarray) -> np.ndarray:
    rows = values[:: max(1, len(values) // 256)]
    detail = rows - cv2.GaussianBlur(rows, (25, 1), 4)
    # They are read off the flat parts of each column, or a person's legs would be taken for stripes.
    energy = np.abs(cv2.blur(detail * detail, (15, 5)))
    usual = np.quantile(energy[::4, ::4], 0.3) + 1e-12
    weight = (usual / (energy + usual)) ** 2 + 1e-12
    return values - ((weight * detail).sum(axis=0) / weight.sum(axis=0)).astype(np.float32)


def fixed_pattern(frames: Sequence[np.ndarray]) -> np.ndarray:
    """The fine detail that frames of one size have in common."""
    return np.median([frame - cv2.GaussianBlur(frame, (0, 0), 3) for frame in frames], axis=0)
