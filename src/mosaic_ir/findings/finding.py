"""A place that stands out in one frame."""

from __future__ import annotations

from dataclasses import dataclass

from mosaic_ir.thermal import Unit


@dataclass(frozen=True)
class Finding:
    """In the thermal band's own pixels and its own unit."""

    kind: str  # "hot" or "cold"
    x: int  # the extreme pixel
    y: int
    box: tuple[int, int, int, int]  # xyxy along pixel edges
    value: float  # at the extreme pixel
    mean: float  # over the region
    surroundings: float  # the level of what lies around the region
    area: int  # pixels
    unit: Unit
    severity: float  # the difference, lessened where it is doubtful or cold; findings of one unit are ranked by it

    @property
    def delta(self) -> float:
        """Below 0 for a cold place."""
        return self.value - self.surroundings
