"""What levelling takes off a frame: an offset, a tilt, and a polynomial that all frames share."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander

from mosaic_ir.geometry import SizeHW, pixel_grid

THUMBNAIL_HW = (32, 40)
SAMPLES_HW = (8, 10)
_DEGREE = 6
# The powers of x and y in each term of the shading. None is constant, so the shading's mean is 0.
TERMS = np.array([(total - y, y) for total in range(1, _DEGREE + 1) for y in range(total + 1)])


@dataclass(frozen=True, eq=False)
class Levelling:
    drift: np.ndarray  # (N,) for each frame, with a mean of 0, which keeps the flight's overall level
    terms: np.ndarray  # of the shading
    tilts: np.ndarray  # (N, 2) that each frame adds to the shading, from its middle to its right and its lower edge

    def own(self, index: int, size_hw: SizeHW) -> np.ndarray:
        """One frame's drift and tilt."""
        across, down = (np.linspace(-1, 1, side, dtype=np.float32) for side in size_hw[::-1])
        right, lower = self.tilts[index].tolist()
        return float(self.drift[index]) + right * across + lower * down[:, None]

    def shading(self, size_hw: SizeHW) -> np.ndarray:
        small_hw = min(size_hw[0], 128), min(size_hw[1], 160)
        small = basis(pixel_grid(small_hw), small_hw) @ self.terms
        return cv2.resize(small.astype(np.float32), size_hw[::-1])


def thumbnail(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, THUMBNAIL_HW[::-1], interpolation=cv2.INTER_AREA)


def basis(xy: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    powers = legvander((2 * xy + 1) / size_hw[::-1] - 1, _DEGREE)
    return powers[..., 0, TERMS[:, 0]] * powers[..., 1, TERMS[:, 1]]


def robust_weights(misses: np.ndarray) -> np.ndarray:
    return (1 / (1 + (misses / (4 * np.median(np.abs(misses)) + 1e-9)) ** 2)).astype(np.float32)
