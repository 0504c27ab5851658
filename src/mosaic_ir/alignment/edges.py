"""What the two bands have in common: where edges lie and which way they run, but not which side is brighter."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, pixel_grid, project, resizing
from mosaic_ir.rig import distort
from mosaic_ir.thermal import Thermal, display_levels

_MAX_SIDE = 2048  # kept of a large photo
_NEIGHBOURHOOD = (13, 13)  # grid pixels
_FAINT = 0.8  # grey levels per pixel: a weaker gradient is mostly noise


class Band:
    """One band in grey, at whatever resolution is asked for. Transforms refer to its recorded pixels."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.size_hw: SizeHW = pixels.shape[0], pixels.shape[1]
        if pixels.ndim == 3:
            grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        else:
            low, high = display_levels(pixels)
            grey = ((pixels - low) * (255 / (high - low))).clip(-128, 512)
        self._levels = [_shrunk(grey, min(1, _MAX_SIDE / max(self.size_hw)))]
        if pixels.ndim == 3:
            _blank_margins(self._levels[0])

    def edges(self, grid_from_band: np.ndarray, grid_hw: SizeHW, distortion: float = 0) -> np.ndarray:
        """(H, W) complex64 on a grid: the gradient with its angle doubled, so that its sign drops out."""
        level = self._level(float(np.sqrt(abs(np.linalg.det(grid_from_band[:2, :2])))))
        grid_from_level = grid_from_band @ resizing(level.shape, self.size_hw)
        if not distortion:
            return _edge_field(cv2.warpPerspective(level, grid_from_level, grid_hw[::-1], borderValue=np.nan))
        ideal_xy = project(np.linalg.inv(grid_from_level), pixel_grid(grid_hw))
        sources_xy = distort(ideal_xy, distortion, level.shape).astype(np.float32)
        return _edge_field(cv2.remap(level, sources_xy, None, cv2.INTER_LINEAR, borderValue=np.nan))

    def _level(self, scale: float) -> np.ndarray:
        """The smallest copy that is still as fine as `scale`."""
        index = max(0, int(2 * np.log2(self._levels[0].shape[1] / (scale * self.size_hw[1]))))
        while len(self._levels) <= index:
            self._levels.append(
                _shrunk(self._levels[-2], 0.5) if len(self._levels) > 1 else _shrunk(self._levels[0], 0.5**0.5)
            )
        return self._levels[index]


class Shot(NamedTuple):
    rgb: Band
    thermal: Band

    @classmethod
    def of(cls, rgb: np.ndarray, thermal: Thermal) -> Shot:
        return cls(Band(rgb), Band(thermal.values))


def _shrunk(grey: np.ndarray, scale: float) -> np.ndarray:
    size_wh = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    small = cv2.resize(grey, size_wh, interpolation=cv2.INTER_AREA).astype(np.float32, copy=False)
    if not np.isnan(small).any():
        return small
    # A mean of what is known, so that scattered gaps close and do not spread.
    total, weight = (
        cv2.resize(part, size_wh, interpolation=cv2.INTER_AREA)
        for part in (np.nan_to_num(grey), np.isfinite(grey).astype(np.float32))
    )
    return total / np.where(weight > 0, weight, np.nan)


def _blank_margins(grey: np.ndarray) -> None:
    """Some cameras pad a photo with black. Where that begins is no edge of the scene."""
    rows, columns = (np.flatnonzero(grey.max(axis=axis) > 12) for axis in (1, 0))
    if rows.size:
        grey[: rows[0]] = grey[rows[-1] + 1 :] = grey[:, : columns[0]] = grey[:, columns[-1] + 1 :] = np.nan


def _edge_field(grey: np.ndarray) -> np.ndarray:
    smooth = cv2.GaussianBlur(grey, (3, 3), 0.7)
    x, y = (cv2.patchNaNs(cv2.Sobel(smooth, -1, *order, scale=1 / 8), 0) for order in ((1, 0), (0, 1)))
    xx, yy = x * x, y * y
    power = xx + yy
    # Each edge is weighed against its neighbours, so that a dark street counts as much as a lit one.
    usual = cv2.blur(np.sqrt(power), _NEIGHBOURHOOD)
    weight = 1 / (power + 3 * usual * usual + _FAINT**2)
    field = cv2.merge([(xx - yy) * weight, 2 * x * y * weight])
    # All streets are full of upright and level lines. Only what sets a spot apart from its neighbours places it.
    field -= cv2.blur(field, _NEIGHBOURHOOD)
    return field.view(np.complex64)[..., 0]
