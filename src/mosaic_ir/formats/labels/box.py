"""What every file of boxes is read into, and written from."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite


@dataclass(frozen=True, slots=True)
class Box:
    """One labelled object. Its class goes by name, since every file numbers the classes in its own way."""

    name: str
    xyxy: tuple[float, float, float, float]
    ignored: bool = False
    relative: bool = False  # xyxy is in shares of the frame, not in pixels
    score: float = 1.0

    def __post_init__(self) -> None:
        x0, y0, x1, y1 = self.xyxy
        if not self.name.strip():
            raise ValueError("its class has no name")
        if not all(map(isfinite, (*self.xyxy, self.score))):
            raise ValueError("a value is not a finite number")
        if x1 < x0 or y1 < y0:
            raise ValueError("a box has a negative width or height")
