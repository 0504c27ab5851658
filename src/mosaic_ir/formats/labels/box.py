"""What every file of boxes is read into, and written from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isfinite

import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.geometry import SizeHW

Polygon = tuple[float, ...]  # x, y, x, y, ... along pixel edges


@dataclass(frozen=True, slots=True)
class Box:
    """One labelled object. Its class goes by name, since every file numbers the classes in its own way."""

    name: str
    xyxy: tuple[float, float, float, float]
    ignored: bool = False
    relative: bool = False  # xyxy and the outline are in shares of the frame, not in pixels
    score: float = 1.0
    outline: tuple[Polygon, ...] = ()  # one for each of its parts

    def __post_init__(self) -> None:
        x0, y0, x1, y1 = self.xyxy
        if not self.name.strip():
            raise ValueError("its class has no name")
        if not all(map(isfinite, (*self.xyxy, self.score))):
            raise ValueError("a value is not a finite number")
        if x1 < x0 or y1 < y0:
            raise ValueError("a box has a negative width or height")

    @classmethod
    def around(cls, name: str, points_xy: ArrayLike, *, relative: bool = False, outlined: bool = True) -> Box:
        """The bounds of a polygon, which becomes the outline unless it is only a rectangle, upright or turned."""
        points = np.asarray(points_xy, float).reshape(-1, 2)
        x0, y0, x1, y1 = np.r_[points.min(axis=0), points.max(axis=0)].tolist()
        outline = (tuple(points.ravel().tolist()),) if outlined and is_outline(points) else ()
        return cls(name, (x0, y0, x1, y1), relative=relative, outline=outline)


@dataclass(frozen=True)
class CocoIds:
    """The numbers by which other tools' result files refer to a frame and to the classes."""

    image: str
    class_names: Mapping[str, str]  # by category id


@dataclass(frozen=True)
class FrameLabels:
    boxes: list[Box]
    size_hw: SizeHW | None = None  # of the picture that they were drawn on, where the file states it
    ids: CocoIds | None = None


@dataclass(frozen=True)
class Labelling:
    """What one file says of its frames."""

    frames: dict[str, FrameLabels]  # by the picture's name, as the file spells it
    classes: tuple[str, ...] = ()
    passed_over: list[str] = field(default_factory=list)  # the kind of each shape that is neither box nor outline


def is_outline(points_xy: np.ndarray) -> bool:
    """Tools write boxes as polygons too. A rectangle's diagonals halve each other, also in shares of the frame."""
    points = points_xy[:-1] if len(points_xy) > 3 and (points_xy[0] == points_xy[-1]).all() else points_xy
    if len(points) != 4:
        return len(points) > 2
    return bool((abs(points[0] + points[2] - points[1] - points[3]) > 1e-3 * np.ptp(points, axis=0)).any())


def turned(points_xy: ArrayLike, degrees: float, centre_xy: ArrayLike) -> np.ndarray:
    """Clockwise on the screen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.subtract(points_xy, centre_xy) @ np.array([[cos, sin], [-sin, cos]]) + centre_xy


def rectangle(x0: float, y0: float, x1: float, y1: float) -> np.ndarray:
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], float)


def ellipse(centre_xy: ArrayLike, radii_xy: ArrayLike) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    return np.c_[np.cos(angles), np.sin(angles)] * radii_xy + centre_xy


def stated_size(height: object, width: object) -> SizeHW | None:
    """Tools write 0, null or nothing where they could not open the picture."""
    size_hw = round(float(str(height or 0))), round(float(str(width or 0)))
    return size_hw if min(size_hw) > 0 else None
