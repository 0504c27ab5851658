"""A thermal frame, the unit of its values, and how it is scaled for the eye."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mosaic_ir.errors import MosaicError

Unit = Literal["celsius", "counts", "display"]
Levels = tuple[float, float]  # the values shown as black and as white


@dataclass(frozen=True)
class Radiometry:
    """The settings that turned a sensor's counts into degrees."""

    emissivity: float
    reflected: float  # Celsius
    overridden: bool = False  # by the user, in place of the file's own


@dataclass(frozen=True, eq=False)
class Thermal:
    values: np.ndarray  # (H, W) float32, warmer is higher; NaN means no data
    unit: Unit = "display"
    radiometry: Radiometry | None = None
    origin: str = "array"  # what it was read from, in words
    levels: Levels | None = None  # of a video frame: display levels that hold steady along the video

    def __post_init__(self) -> None:
        if np.ndim(self.values) != 2 or np.size(self.values) == 0:
            raise MosaicError(f"a thermal frame must have the shape (H, W), not {np.shape(self.values)}.")
        object.__setattr__(self, "values", np.asarray(self.values, np.float32))

    @classmethod
    def from_array(cls, values: np.ndarray) -> Thermal:
        """Bare values do not prove that they are degrees, so anything deeper than 8 bits is taken as counts."""
        return cls(values, "display" if values.dtype == np.uint8 else "counts")

    @property
    def measured(self) -> bool:
        return self.unit != "display"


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
