"""The views' bands as 8-bit pictures, with the corrections that make them match."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mosaic_ir.stitching.painting.exposure import Correction, Exposure
from mosaic_ir.stitching.view import View
from mosaic_ir.thermal import Levels, display_levels, to_display


@dataclass(frozen=True, eq=False)
class Band:
    """One band of every view."""

    images: list[np.ndarray]
    valid: list[np.ndarray | None]  # where each image holds data, if not everywhere
    corrections: list[Correction]


@dataclass(frozen=True, eq=False)
class Pictures:
    views: Sequence[View]  # in the order of painting
    rgb: Band | None
    heat: Band | None
    levels: Levels  # the thermal values that `heat` shows as black and as white

    @property
    def bands(self) -> list[Band]:
        return [band for band in (self.rgb, self.heat) if band]


def make_pictures(views: Sequence[View], exposure: Exposure, levels: Levels | None = None) -> Pictures:
    rgb = heat = None
    levels = (levels or display_levels(thermal_sample(views))) if views[0].measured else (0, 255)
    if images := [view.rgb for view in views if view.rgb is not None]:
        valid = [_unless_full(view.covered) for view in views]
        rgb = Band(images, valid, exposure.match(images, valid, gains=True))
    if valid := [_unless_full(np.isfinite(view.thermal.values)) for view in views if view.thermal]:
        images = [to_display(view.filled_thermal(), levels) for view in views]
        heat = Band(images, valid, exposure.match(images, valid, gains=not views[0].measured))
    return Pictures(views, rgb, heat, levels)


def thermal_sample(views: Sequence[View]) -> np.ndarray:
    """A column of values from all views, to choose one range of display for them."""
    return np.concatenate([view.thermal.values[::5, ::5].ravel() for view in views if view.thermal])[:, None]


def _unless_full(valid: np.ndarray | None) -> np.ndarray | None:
    return None if valid is None or valid.all() else valid
