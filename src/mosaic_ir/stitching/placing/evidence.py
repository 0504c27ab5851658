"""A view's bands in the form in which they are compared: detail of even contrast, with noise kept faint."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from mosaic_ir.fusion.holes import fill_holes
from mosaic_ir.geometry import SizeHW, pixel_grid, resizing
from mosaic_ir.stitching import sensor
from mosaic_ir.stitching.lens import Lens
from mosaic_ir.stitching.placing.keypoints import Keypoints, detect
from mosaic_ir.stitching.view import View

# Larger views are placed at the upper size, which is still good to a small part of a pixel. Smaller ones are enlarged
# to the lower, so that one size of patch serves all.
FINE_PIXELS = 60_000, 160_000
COARSE_PIXELS = 30_000, 30_000
LEVELS = 3
FAINT = 0.05  # added to the energy of each pixel of a patch, so that a blank one matches nothing


@dataclass(frozen=True, eq=False)
class Evidence:
    view: View
    pixels: tuple[int, int] = FINE_PIXELS
    patterns: Sequence[np.ndarray] | None = None  # each band's fixed pattern, at the working size
    lens: Lens | None = None

    @cached_property
    def size_hw(self) -> SizeHW:
        """The working size."""
        pixels = self.view.size_hw[0] * self.view.size_hw[1]
        height, width = (
            max(4, round(side * np.sqrt(np.clip(pixels, *self.pixels) / pixels) / 4)) * 4 for side in self.view.size_hw
        )
        return height, width

    @property
    def working_from_view(self) -> np.ndarray:
        return resizing(self.view.size_hw, self.size_hw)

    @cached_property
    def levels(self) -> list[list[np.ndarray]]:
        """`levels[n]` holds one float32 map per band, at the working size halved n times."""
        greys = self.greys()
        if self.patterns:
            greys = [grey - pattern for grey, pattern in zip(greys, self.patterns, strict=True)]
        levels = [list(level) for level in zip(*map(_pyramid, greys), strict=True)]
        if self.lens:
            for level in levels:
                source_xy = self.lens.recorded(pixel_grid(level[0].shape), level[0].shape).astype(np.float32)
                level[:] = [cv2.remap(band, source_xy, None, cv2.INTER_CUBIC) for band in level]
        return levels

    @cached_property
    def keypoints(self) -> list[Keypoints]:
        return [detect(band) for band in self.levels[1]]

    def straightened(self, lens: Lens) -> Evidence:
        return replace(self, lens=lens)

    def greys(self) -> list[np.ndarray]:
        """Each band at the working size, without the sensor's faulty pixels and stripes."""
        view, greys = self.view, []
        if view.rgb is not None:
            rgb = view.rgb if view.covered is None else fill_holes(view.rgb, view.covered)
            grey = cv2.transform(rgb.astype(np.float32), np.array([[0.33, 0.42, 0.25]]))
            greys.append(self._resized(sensor.without_specks(grey, 3)))
        if view.thermal is not None:
            greys.append(self._resized(sensor.without_stripes(sensor.without_specks(view.filled_thermal(), 5))))
        return greys

    def _resized(self, band: np.ndarray) -> np.ndarray:
        shrinks = band.shape[0] > self.size_hw[0]
        return cv2.resize(band, self.size_hw[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def coarse_evidence(views: Sequence[View]) -> list[Evidence]:
    """For views whose finest detail is only noise, such as those that a camera enlarged from a small sensor."""
    evidence = [Evidence(view, COARSE_PIXELS) for view in views]
    if len(views) < sensor.FEWEST_POOLED or len({view.size_hw for view in views}) > 1:
        return evidence
    pooled = (one.greys() for one in evidence[:: 1 + len(views) // sensor.MOST_POOLED])
    patterns = [sensor.fixed_pattern(band) for band in zip(*pooled, strict=True)]
    return [replace(one, patterns=patterns) for one in evidence]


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


def _pyramid(grey: np.ndarray) -> list[np.ndarray]:
    noise, levels = sensor.noise_of(grey), []
    grey = grey - grey.mean()
    for level in range(LEVELS):
        detail = even_detail(grey, 0.6 * noise * 0.5**level, fine=0.5 if level else 0.9)
        detail[[0, -1]] = detail[:, [0, -1]] = 0  # filters see a mirror image there
        levels.append(detail)
        grey = cv2.pyrDown(grey)
    return levels
