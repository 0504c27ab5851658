"""Measured values in words. templates/values.js writes them in the same way."""

from __future__ import annotations

from dataclasses import dataclass

from mosaic_ir.thermal import Radiometry, Unit

# How a value and a difference are written, and their decimals.
UNITS: dict[Unit, tuple[str, str, int]] = {
    "celsius": (" °C", " K", 1),
    "degrees": ("°", "°", 1),
    "counts": (" counts", " counts", 0),
    "display": ("", "", 0),
}
MINUS = "\N{MINUS SIGN}"


@dataclass(frozen=True)
class Reading:
    """What was measured at a finding's extreme pixel."""

    xy: tuple[float, float]  # the pixel's centre, on the same grid of pixel edges as its box
    value: float
    delta: float | None
    unit: Unit
    severity: float = 0.0

    def __str__(self) -> str:
        return worded(self.value, self.unit) + (
            "" if self.delta is None else f"  {worded_delta(self.delta, self.unit)}"
        )


def worded(value: float, unit: Unit) -> str:
    return _number(value, unit, "") + UNITS[unit][0]


def worded_delta(delta: float, unit: Unit) -> str:
    return _number(delta, unit, "+") + UNITS[unit][1]


def settings_of(used: Radiometry | None) -> dict[str, str]:
    """The measuring settings, by their captions."""
    if used is None:
        return {}
    settings = {
        "Emissivity": f"{used.emissivity:.2f}",
        "Reflected": worded(used.reflected, "celsius"),
        "Distance": None
        if used.distance is None
        else f"{used.distance:.3g} m"
        if used.distance < 1000
        else f"{used.distance:.0f} m",
        "Air": None if used.air is None else worded(used.air, "celsius"),
        "Humidity": None if used.humidity is None else f"{used.humidity:.0f}%",
        "Settings": "overridden" if used.overridden else "as in the file",
    }
    return {caption: text for caption, text in settings.items() if text}


def _number(number: float, unit: Unit, sign: str) -> str:
    decimals = UNITS[unit][2] or 2 * (abs(number) < 10 and number % 1 != 0)
    return f"{number:{sign}z.{decimals}f}".replace("-", MINUS)
