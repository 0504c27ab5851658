"""What the formulas for DJI's encodings share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.radiometry import Overrides

Ranges = Mapping[str, tuple[float, float]]  # by the setting's name
FITTED = "fitted to DJI's SDK"  # with no figure, which a report's reader would take for the camera's accuracy


class Settings(NamedTuple):
    """As in `Radiometry`."""

    emissivity: float
    reflected: float
    distance: float
    humidity: float
    air: float | None = None


class Formula(NamedTuple):
    """One file's way from counts to degrees."""

    to_celsius: Callable[[np.ndarray, Settings], np.ndarray]
    recorded: Settings
    ranges: Ranges  # of the settings that have an effect
    accuracy: str = FITTED
    one_ambient: bool = False  # the SDK uses one temperature for both the air and the reflection


class UnknownVariantError(Exception):
    """The file differs from all that the formula was checked on, in a way that changes its degrees."""


def require(as_in_the_samples: bool | np.bool_) -> None:
    if not as_in_the_samples:
        raise UnknownVariantError


def check_ranges(overrides: Overrides, ranges: Ranges, name: object) -> None:
    for setting, value in overrides.given.items():
        low, high = ranges.get(setting, (value, value))
        if not low <= value <= high:
            raise MosaicError(
                f"{name} is from a camera that is calibrated for --{setting} {low:g} to {high:g}, not {value:g}. "
                f"Give {min(max(value, low), high):g}, the nearest."
            )


def behind(kelvin: np.ndarray, share: np.ndarray | float, own_kelvin: float) -> np.ndarray:
    """What lies behind a layer that passes `share` of it and fills the rest with its own glow, by the T^4 law."""
    return ((kelvin**4 - (1 - share) * own_kelvin**4) / share) ** 0.25
