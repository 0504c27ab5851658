"""A view's bands in the form in which they are compared: detail of even contrast, with noise kept faint."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, resizing
from mosaic_ir.pair import Pair
from mosaic_ir.stitching.placing.keypoints import Keypoints, detect

WORKING_PIXELS = 160_000  # larger views are placed at this size, which is still good to a small part of a pixel
SMALLEST_PIXELS = 60_000  # smaller ones are enlarged, so that one size of patch serves all
LEVELS = 3
FAINT = 0.05  # added to the energy of each pixel of a patch, so that a blank one matches nothing


class Evidence:
    """`levels[n]` holds one float32 map per band, at the working size halved n times."""

    def __init__(self, view: Pair) -> None:
        self.view = view
        pixels = view.size_hw[0] * view.size_hw[1]
        scale = np.sqrt(np.clip(pixels, SMALLEST_PIXELS, WORKING_PIXELS) / pixels)
        height, width = (max(4, round(side * scale / 4)) * 4 for side in view.size_hw)
        self.size_hw: SizeHW = (height, width)
        self.working_from_view = resizing(view.size_hw, self.size_hw)
        greys = []
        if view.rgb is not None:
            greys.append(self._resized(view.rgb).astype(np.float32) @ np.array([0.33, 0.42, 0.25], np.float32))
        if view.thermal is not None:
            greys.append(self._resized(_without_stripes(_filled(view.thermal.values))))
        self.levels = [list(level) for level in zip(*map(_pyramid, greys), strict=True)]

    @cached_property
    def keypoints(self) -> list[Keypoints]:
        return [detect(band) for band in self.levels[1]]

    def _resized(self, band: np.ndarray) -> np.ndarray:
        shrinks = band.shape[0] > self.size_hw[0]
        return cv2.resize(band, self.size_hw[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def level_from_working(level: int) -> np.ndarray:
    """cv2.pyrDown keeps the first pixel's centre in place."""
    return np.diag([0.5**level, 0.5**level, 1])


def warp(band: np.ndarray, dst_from_src: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    return cv2.warpPerspective(band, dst_from_src, size_hw[::-1], flags=cv2.INTER_LINEAR)


def even_detail(grey: np.ndarray, noise: float, fine: float = 0.8, coarse: float = 3.0) -> np.ndarray:
    """Band-pass, then divide by the local contrast, so that a bright person who moves outvotes no faint wall."""
    detail = cv2.GaussianBlur(grey, (0, 0), fine) - cv2.GaussianBlur(grey, (0, 0), coarse)
    energy = cv2.blur(cv2.blur(detail * detail, (7, 7)), (7, 7))
    return detail / np.sqrt(np.abs(energy) + np.float32(noise**2))


def noise_of(grey: np.ndarray) -> float:
    """The deviation of white noise, from a filter that is blind to smooth shading and to stripes."""
    second = np.array([1, -2, 1], np.float32)
    response = np.abs(cv2.sepFilter2D(grey, -1, second, second)[::3, ::3])
    floor = 2e-3 * float(grey[::3, ::3].std()) + 1e-6 * float(np.abs(grey[0, 0])) + 1e-9  # for clean or blank frames
    return max(float(np.median(response)) / (0.6745 * 6), floor)


def _pyramid(grey: np.ndarray) -> list[np.ndarray]:
    noise, levels = noise_of(grey), []
    grey = grey - grey.mean()
    for level in range(LEVELS):
        detail = even_detail(grey, 0.6 * noise * 0.5**level, fine=0.5 if level else 0.9)
        detail[[0, -1]] = detail[:, [0, -1]] = 0  # filters see a mirror image there
        levels.append(detail)
        grey = cv2.pyrDown(grey)
    return levels


def _filled(values: np.ndarray) -> np.ndarray:
    known = np.isfinite(values)
    if known.all():
        return values
    return np.where(known, values, np.median(values[known]) if known.any() else 0).astype(np.float32)


def _without_stripes(values: np.ndarray) -> np.ndarray:
    """A sensor's column stripes are the same in every view, and would pull them all onto each other."""
    rows = values[:: max(1, len(values) // 256)]
    detail = rows - cv2.GaussianBlur(rows, (25, 1), 4)
    # They are read off the flat parts of each column, or a person's legs would be taken for stripes.
    energy = np.abs(cv2.blur(detail * detail, (15, 5)))
    usual = np.quantile(energy[::4, ::4], 0.3) + 1e-12
    weight = (usual / (energy + usual)) ** 2 + 1e-12
    return values - ((weight * detail).sum(axis=0) / weight.sum(axis=0)).astype(np.float32)
