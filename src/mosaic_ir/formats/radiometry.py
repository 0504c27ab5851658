"""What both makers' conversions to degrees share, above all, the settings that a user may override."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.thermal import Radiometry

KELVIN = 273.15


class NoCalibrationError(MosaicError):
    """Measuring settings were given for a file whose values cannot be worked out anew."""


@dataclass(frozen=True)
class Overrides:
    """None leaves the file's own value."""

    emissivity: float | None = None
    reflected: float | None = None  # Celsius
    distance: float | None = None  # metres
    humidity: float | None = None  # relative, in percent
    air: float | None = None  # Celsius

    def __post_init__(self) -> None:
        if self.emissivity is not None and not 0 < self.emissivity <= 1:
            raise MosaicError(f"emissivity {self.emissivity} is impossible. Give a value above 0, up to 1.")
        if self.reflected is not None and not -KELVIN < self.reflected < 5000:
            raise MosaicError(f"reflected temperature {self.reflected} is impossible. Give degrees Celsius.")
        if self.distance is not None and not 0 <= self.distance <= 10_000:
            raise MosaicError(f"distance {self.distance} is out of range. Give metres, from 0 to 10000.")
        if self.humidity is not None and not 1 < self.humidity <= 100:  # 0.5 is meant as a half, never as 0.5%
            raise MosaicError(f"humidity {self.humidity} is out of range. Give percent, above 1 and up to 100.")
        if self.air is not None and not -90 <= self.air <= 100:
            raise MosaicError(f"air temperature {self.air} is out of range. Give degrees Celsius, from -90 to 100.")

    @property
    def given(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def options(self) -> str:
        """As the user typed them, for messages."""
        return " and ".join(f"--{name}" for name in self.given)

    def applied_to(self, recorded: Radiometry) -> Radiometry:
        return replace(recorded, overridden=bool(self.given), **self.given)  # type: ignore[arg-type]

    def leave_no_temperature(self, name: object) -> MosaicError:
        return MosaicError(f"{name} has no temperature at this {self.options}. Check the values.")

    def refuse(self, name: object) -> None:
        """For a file whose values were not worked out from such settings."""
        if self.given:
            raise NoCalibrationError(
                f"{name} is no radiometric file of FLIR's or DJI's, so its values cannot be worked out anew. "
                f"Leave out {self.options}."
            )


AS_RECORDED = Overrides()


def water_vapour(air: float, humidity: float) -> float:
    """Grams in a cubic metre of air at `air` degrees Celsius and a relative humidity from 0 to 1."""
    return humidity * np.exp(np.polyval([6.8455e-7, -2.7816e-4, 6.939e-2, 1.5587], air))


def convert_counts(counts: np.ndarray, convert: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`convert(counts)` as float32. A frame has far fewer values than pixels, so each is worked out once."""
    lowest = counts.min()
    return convert(np.arange(int(lowest), int(counts.max()) + 1)).astype(np.float32).take(counts - lowest)


def saturation_note(celsius: np.ndarray) -> str:
    """Noise keeps a real hot surface from being flat, so a patch at one highest value is the sensor's limit."""
    highest = np.fmax.reduce(celsius, axis=None)
    if highest > 100 and np.count_nonzero(celsius == highest) >= 9:
        return "The hottest pixels are at the top of the camera's range, so they may be hotter than stated."
    return ""
