"""A thermal frame, the unit of its values, and how it is scaled for the eye."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from mosaic_ir.errors import MosaicError

Unit = Literal["celsius", "degrees", "counts", "display"]  # "degrees" are of a scale that the file does not name
Levels = tuple[float, float]  # the values shown as black and as white

# What a user or a file may say that values are in, and the (gain, offset) that turn each into Celsius.
_TO_CELSIUS = {
    "celsius": (1, 0),
    "fahrenheit": (5 / 9, -160 / 9),
    "kelvin": (1, -273.15),
    "centikelvin": (0.01, -273.15),
}
POSSIBLE = (-250, 4000)  # Celsius, of a frame's median
STATED_UNITS = (*_TO_CELSIUS, "counts")


@dataclass(frozen=True)
class Radiometry:
    """The settings that turned a sensor's counts into degrees."""

    emissivity: float
    reflected: float  # Celsius
    overridden: bool = False  # by the user, in place of the file's own
    distance: float | None = None  # metres
    humidity: float | None = None  # percent
    air: float | None = None  # Celsius
    method: str = ""  # how the degrees were worked out, in words
    farthest: float | None = field(default=None, compare=False)  # the greatest distance that the calibration takes


@dataclass(frozen=True, eq=False)
class Thermal:
    values: np.ndarray  # (H, W) float32, warmer is higher; NaN means no data
    unit: Unit = "display"
    radiometry: Radiometry | None = None
    origin: str = "array"  # what it was read from, in words
    levels: Levels | None = None  # of a video frame: display levels that hold steady along the video
    note: str = ""  # what a user must know of these values, such as why they are no degrees

    def __post_init__(self) -> None:
        _check_values(self.values)
        if self.unit not in get_args(Unit):
            raise MosaicError(
                f"a Thermal's unit is one of {', '.join(get_args(Unit))}, not {self.unit!r}. "
                "To convert from another, use Thermal.from_array(values, unit)."
            )
        object.__setattr__(self, "values", np.asarray(self.values, np.float32))

    @classmethod
    def from_array(cls, values: np.ndarray, unit: str | None = None, origin: str = "array") -> Thermal:
        """Values in one of STATED_UNITS, temperatures as Celsius. With no unit, their type alone decides."""
        _check_values(values)
        check_unit(unit)
        if unit in _TO_CELSIUS:
            return cls(_in_celsius(values, unit), "celsius", origin=origin)
        if unit is None and values.dtype == np.uint8:
            return cls(values, "display", origin=origin)
        return cls(values, "degrees" if unit is None and values.dtype.kind == "f" else "counts", origin=origin)

    @property
    def measured(self) -> bool:
        return self.unit != "display"


def _in_celsius(values: np.ndarray, unit: str) -> np.ndarray:
    """Absolute zero and below is no data. A frame that no scene could give was not in that unit."""
    gain, offset = _TO_CELSIUS[unit]
    celsius = values * np.float64(gain) + offset
    sample = celsius[::4, ::4][~np.isin(values[::4, ::4], (0, -9999, -32768)) & np.isfinite(values[::4, ::4])]
    if sample.size and not POSSIBLE[0] < (middle := np.median(sample)) < POSSIBLE[1]:
        raise MosaicError(
            f"these {values.dtype} values are not in {unit}: the scene would be at {middle:.0f} °C. "
            "Check the unit and the type of the camera's numbers."
        )
    return np.where(celsius > -273.15, celsius, np.nan)


def check_unit(unit: object) -> None:
    if unit is not None and unit not in STATED_UNITS:
        raise MosaicError(f"there is no unit {unit!r}. Give one of: {', '.join(STATED_UNITS)}.")


def _check_values(values: object) -> None:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "uifb":
        kind = values.dtype if isinstance(values, np.ndarray) else type(values).__name__
        raise MosaicError(f"a thermal frame must be a NumPy array of numbers, not {kind}.")
    if values.ndim != 2 or values.size == 0:
        raise MosaicError(f"a thermal frame must have the shape (H, W), not {values.shape}.")


def display_levels(values: np.ndarray) -> Levels:
    """The range of the scene, less dead pixels, stuck lines and NaN."""
    step = max(1, int(np.sqrt(values.size / 16384))) | 1
    sample = values[::step, ::step]
    if min(values.shape) >= 16:  # the median of three diagonal neighbours is never a lone faulty pixel or line
        a, b, c = (values[i : i - 3 : step, i : i - 3 : step] for i in range(3))
        sample = np.fmax(np.fmin(a, b), np.fmin(np.fmax(a, b), c))
    sample = np.sort(sample[np.isfinite(sample)]).astype(np.float64)
    if not sample.size:
        return 0.0, 1.0
    ranks = np.rint(np.array([0.002, 0.02, 0.98, 0.999]) * (sample.size - 1)).astype(int)
    low, inner_low, inner_high, high = sample[ranks]
    if reach := inner_high - inner_low:
        # A tail that lies far from the rest is a flame or the sun, which would leave the scene without contrast.
        low, high = max(low, inner_low - reach), min(high, inner_high + 3 * reach)
    if high <= low:
        low, high = sample[0], sample[-1]
    return float(low), float(high if high > low else low + 1)


def to_display(values: np.ndarray, levels: Levels | None = None) -> np.ndarray:
    """Grey levels (H, W) uint8, white-hot. No data is black."""
    low, high = levels or display_levels(values)
    scaled = np.subtract(values, low, dtype=np.float32)
    scaled *= 255 / max(high - low, 1e-12)
    scaled += 0.5
    return np.fmin(np.fmax(scaled, 0, out=scaled), 255, out=scaled).astype(np.uint8)  # fmax also drops NaN


class SteadyLevels:
    """Display levels for video. They follow the scene slowly, so that contrast does not flicker."""

    def __init__(self, memory_frames: float = 50) -> None:
        self._rate = 1 / memory_frames
        self._levels: np.ndarray | None = None

    def update(self, values: np.ndarray) -> Levels:
        low, high = now = np.array(display_levels(values))
        # Easing away from a blank frame, or towards a range that lies wholly elsewhere, would show nothing for seconds.
        if self._levels is None or min(high, self._levels[1]) - max(low, self._levels[0]) < (high - low) / 10:
            self._levels = now
        else:
            self._levels += self._rate * (now - self._levels)
        return float(self._levels[0]), float(self._levels[1])
