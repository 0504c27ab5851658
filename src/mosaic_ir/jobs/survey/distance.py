"""A drone's degrees are worked out for a distance that was set by hand, and it is seldom the one that was flown."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, radians, sin
from statistics import median

from mosaic_ir.pair import Pair

_RATIO, _METRES = 1.5, 5  # a disagreement must reach both
_STEEP = -30  # degrees of pitch; a flatter view may meet a wall long before the ground
_EFFECT = "Temperatures and differences may be wrong by several degrees."


@dataclass(frozen=True)
class WrongDistance:
    used: float  # metres
    flown: float
    by_laser: bool
    farthest: float | None  # that the camera's calibration takes

    @property
    def at_limit(self) -> bool:
        return self.flown > self.used >= (self.farthest or inf)


def wrong_distance(pair: Pair, given: bool) -> WrongDistance | None:
    """A distance that was `given` outweighs the height, which counts from the take-off point and not from a roof."""
    position, used = pair.capture.position, pair.thermal.radiometry if pair.thermal else None
    if not position or not used or used.distance is None:
        return None
    flown = position.laser_range
    if flown is None:
        if not position.height or position.height < 0 or position.pitch is None or position.pitch > _STEEP:
            return None
        flown = position.height / max(sin(radians(-position.pitch)), 0.5)
    near, far = sorted((flown, used.distance))
    wrong = WrongDistance(used.distance, flown, position.laser_range is not None, used.farthest)
    overruled = given and not wrong.by_laser and not wrong.at_limit
    return wrong if far > max(_RATIO * near, near + _METRES) and not overruled else None


def warning(frames: Sequence[WrongDistance]) -> str:
    """For whoever reads the temperatures."""
    witnesses = {"the laser range" if each.by_laser else "the height above take-off" for each in frames}
    used, flown = _span([each.used for each in frames]), _span([each.flown for each in frames])
    limit = ", the most that the camera is calibrated for" * all(each.at_limit for each in frames)
    return (
        f"The temperatures were worked out for a distance of {used}{limit}, "
        f"but {' or '.join(sorted(witnesses))} gives {flown}. {_EFFECT}"
    )


def advice(frames: Sequence[WrongDistance]) -> str:
    """For whoever can run the survey again."""
    if all(each.at_limit for each in frames):
        return "No setting mends that. Where exact temperatures matter, fly closer."
    flown, farthest = median(each.flown for each in frames), min(each.farthest or inf for each in frames)
    limit = ", the most that the camera is calibrated for" * (flown > farthest)
    return (
        f"If that is how far the surface was, survey again with --distance {max(1, min(flown, farthest)):.0f}{limit}."
    )


def _span(metres: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(f"{each:.0f}" for each in (min(metres), max(metres)))) + " m"
