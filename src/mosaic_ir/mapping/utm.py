"""A site's UTM zone. Ground points are (east, north) in its metres."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from pyproj import Transformer


@dataclass(frozen=True)
class Zone:
    number: int
    south: bool

    @classmethod
    def at(cls, longitude: float, latitude: float) -> Zone:
        return cls(int((longitude + 180) // 6) % 60 + 1, bool(latitude < 0))

    @property
    def epsg(self) -> int:
        return (32700 if self.south else 32600) + self.number

    def __str__(self) -> str:
        return f"WGS 84 / UTM zone {self.number}{'S' if self.south else 'N'}"

    def to_metres(self, longitude_latitude: ArrayLike) -> np.ndarray:
        return _transform(4326, self.epsg, longitude_latitude)

    def to_degrees(self, east_north: ArrayLike) -> np.ndarray:
        return _transform(self.epsg, 4326, east_north)

    def north_at(self, longitude: float, latitude: float) -> float:
        """Where true north lies, in degrees clockwise from the grid's north: up to 3 at a zone's edge."""
        from_middle = np.radians(longitude - (6 * self.number - 183))
        return -float(np.degrees(np.arctan(np.tan(from_middle) * np.sin(np.radians(latitude)))))


def _transform(source: int, target: int, points: ArrayLike) -> np.ndarray:
    points = np.asarray(points, np.float64)
    moved = np.column_stack(_transformer(source, target).transform(*points.reshape(-1, 2).T.tolist()))
    return np.where(np.isfinite(moved), moved, np.nan).reshape(points.shape)


@cache
def _transformer(source: int, target: int) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)
