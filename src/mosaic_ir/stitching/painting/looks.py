"""The views as the eye will see them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mosaic_ir.pair import Pair
from mosaic_ir.stitching.painting.exposure import Correction, Exposure
from mosaic_ir.thermal import Levels, display_levels, to_display


@dataclass(frozen=True, eq=False)
class Band:
    """One band of every view in 8 bits, with what makes their exposures match."""

    images: list[np.ndarray]
    corrections: list[Correction]


@dataclass(frozen=True, eq=False)
class Looks:
    views: Sequence[Pair]  # aligned, in the order of painting
    valid: list[np.ndarray]
    rgb: Band | None
    heat: Band | None

    @property
    def bands(self) -> list[Band]:
        return [band for band in (self.rgb, self.heat) if band]


def look_at(views: Sequence[Pair], exposure: Exposure, levels: Levels | None = None) -> Looks:
    valid, rgb, heat = [view.valid for view in views], None, None
    if images := [view.rgb for view in views if view.rgb is not None]:
        rgb = Band(images, exposure.match(images, valid, gains=True))
    if thermals := [view.thermal for view in views if view.thermal]:
        measured = thermals[0].measured
        levels = (levels or display_levels(thermal_sample(views))) if measured else (0, 255)
        images = [to_display(thermal.values, levels) for thermal in thermals]
        heat = Band(images, exposure.match(images, valid, gains=not measured))
    return Looks(views, valid, rgb, heat)


def thermal_sample(views: Sequence[Pair]) -> np.ndarray:
    """A column of values from all views, to choose one range of display for them."""
    return np.concatenate([view.thermal.values[::5, ::5].ravel() for view in views if view.thermal])[:, None]
