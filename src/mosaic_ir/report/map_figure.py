"""A map as the page and the PDF show it. Places are in the pixels of its picture, from the top left edge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Point = tuple[float, float]

PIN_RADIUS = 0.014  # of the picture's longer side
MOST_NUMBERED = 150  # further pins are dots, until the reader zooms in


@dataclass(frozen=True)
class MapPin:
    number: int
    kind: str
    xy: Point
    label: str
    href: str


@dataclass(frozen=True)
class ColourScale:
    ticks: Sequence[str]  # evenly spaced, from end to end
    colours: Sequence[str]  # evenly spaced, as #rrggbb


@dataclass(frozen=True)
class Greys:
    """The thermal layer before it was coloured, from which the page colours any other span."""

    file: str  # a picture below the output folder
    values: Sequence[float]  # of each of its 256 greys
    unit: str


@dataclass(frozen=True)
class Removed:
    """What levelling took off."""

    drift: Sequence[float]  # of each frame
    unit: str
    shading: str  # a picture below the output folder
    shading_scale: ColourScale
    tilt: float = 0.0  # the most that a frame's own tilt came to at an edge

    @property
    def caption(self) -> str:
        drift = f"Drift, frame by frame: {min(self.drift):+.1f} to {max(self.drift):+.1f} {self.unit}"
        return drift + f". Tilt: up to {self.tilt:.1f} {self.unit} at a frame's edge" * (self.tilt >= 0.05)

    def curve(self, width: float, height: float) -> list[Point]:
        down = (max(self.drift) - np.array(self.drift)) / (np.ptp(self.drift) or 1) * height
        return list(zip(np.linspace(0, width, len(down)).round(1).tolist(), down.round(1).tolist(), strict=True))


@dataclass(frozen=True)
class MapFigure:
    title: str
    caption: str
    layers: dict[str, str]  # name: a picture below the output folder. Empty for a plan of frames that make no map
    size_wh: Point
    metres_per_pixel: float
    north: float  # degrees clockwise from up
    scale: ColourScale | None
    path: Sequence[Point]  # of the camera
    unmatched: Sequence[Point]  # the cameras that only their positions placed
    pins: Sequence[MapPin]  # the most severe first
    removed: Removed | None = None
    greys: Greys | None = None

    @property
    def scale_bar(self) -> tuple[float, str]:
        """A round length of up to a quarter of the width: in pixels, and in words."""
        most = self.size_wh[0] * self.metres_per_pixel / 4
        power = 10 ** np.floor(np.log10(most))
        metres = float(max(step * power for step in (1, 2, 5) if step * power <= most))
        return metres / self.metres_per_pixel, f"{metres:g} m"

    def badges(self) -> list[Point | None]:
        """Where each pin's number goes, so that it covers no other number or spot. None where there is no room."""
        radius = PIN_RADIUS * max(self.size_wh)
        spots = np.array([complex(*pin.xy) for pin in self.pins[:MOST_NUMBERED]])
        ring = np.exp(1j * np.radians([-90, -45, -135, 0, 180, 45, 135, 90]))
        offsets = radius * np.outer([1.7, 3.4, 5.2], ring).ravel()
        taken: list[complex] = []
        badges: list[Point | None] = [None] * len(self.pins)
        for index, spot in enumerate(spots):
            places = spot + offsets
            xy = np.column_stack([places.real, places.imag])
            free = ((xy > radius) & (xy < np.subtract(self.size_wh, radius))).all(axis=1)
            free &= (np.abs(places[:, None] - spots) > 1.3 * radius).all(axis=1)
            free &= (np.abs(places[:, None] - np.array(taken)) > 2.1 * radius).all(axis=1)
            if free.any():
                taken.append(places[free.argmax()])
                badges[index] = float(taken[-1].real), float(taken[-1].imag)
        return badges
