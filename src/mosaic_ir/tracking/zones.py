"""The places that are watched. Points are (x, y) on the pair's grid, from its top left corner, as boxes are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

Direction = Literal["both", "left", "right", "up", "down"]  # the way something goes, in the picture
HEADINGS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


@dataclass(frozen=True, eq=False)
class Place:
    name: str
    points: np.ndarray  # (N, 2) float32
    classes: tuple[str, ...] | None = None  # None: every class
    stay: float = 0.0  # seconds

    def concerns(self, name: str) -> bool:
        return self.classes is None or name in self.classes


@dataclass(frozen=True, eq=False)
class Area(Place):
    max_celsius: float | None = None

    def depth(self, point: np.ndarray) -> float:
        """How far inside the point lies. Outside it is below 0."""
        return cv2.pointPolygonTest(self.points, point.tolist(), True)


@dataclass(frozen=True, eq=False)
class Line(Place):
    direction: Direction = "both"

    @property
    def normal(self) -> np.ndarray:
        x, y = self.points[1] - self.points[0]
        return np.array([-y, x]) / np.hypot(x, y)

    def offset(self, point: np.ndarray) -> float:
        """The signed distance, along the normal."""
        return float((point - self.points[0]) @ self.normal)

    def is_between(self, before: np.ndarray, after: np.ndarray) -> bool:
        """For points on opposite sides: whether the step goes through the line, and not round its end."""
        return bool(_cross(after - before, self.points - before).prod() <= 0)

    def heading(self, side: float) -> str | None:
        """The name of a crossing that ends on that side, or None if such a one does not count."""
        towards = {name: side * float(self.normal @ heading) for name, heading in HEADINGS.items()}
        if self.direction == "both":
            return max(towards, key=towards.__getitem__)
        return self.direction if towards[self.direction] > 0 else None


@dataclass(frozen=True)
class Zones:
    zones: tuple[Area, ...] = ()
    lines: tuple[Line, ...] = ()
    ignore: tuple[Area, ...] = ()


def crosses_itself(polygon: np.ndarray) -> bool:
    edges = np.roll(polygon, -1, axis=0) - polygon
    to_starts = polygon - polygon[:, None]
    straddles = _cross(edges[:, None], to_starts) * _cross(edges[:, None], np.roll(to_starts, -1, axis=1)) < 0
    return bool((straddles & straddles.T).any())


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
