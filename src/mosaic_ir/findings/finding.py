"""A place that stands out in one frame, and its line in a job's list."""

from __future__ import annotations

from dataclasses import dataclass

from mosaic_ir.thermal import Unit


@dataclass(frozen=True)
class Finding:
    """In the thermal band's own pixels and its own unit."""

    kind: str  # "hot" or "cold"; in a survey also a model's class, or "spot" for one that the inspector added
    x: int  # the extreme pixel
    y: int
    box: tuple[int, int, int, int]  # xyxy along pixel edges
    value: float  # at the extreme pixel
    mean: float  # over the region
    surroundings: float  # the level of what lies around the region
    area: int  # pixels
    unit: Unit
    severity: float = 0.0  # what findings of one unit are ranked by
    score: float | None = None  # of a model's detection

    @property
    def delta(self) -> float:
        """Below 0 for a cold place."""
        return self.value - self.surroundings


@dataclass(frozen=True)
class Place:
    longitude: float  # degrees, WGS 84
    latitude: float
    uncertainty: float  # metres
    size: float | None = None  # metres across


@dataclass(frozen=True)
class Entry:
    """One thing in a survey's list, however many frames show it."""

    frame: str  # the frame that shows it best
    finding: Finding  # as that frame recorded it
    also_in: tuple[tuple[str, Finding], ...] = ()  # the other frames that confirm it, and how they saw it
    place: Place | None = None
    unplaced: str = ""  # why there is no place, where one was sought
    number: int = 0  # its rank, from 1
    note: str = ""  # the inspector's
    dismissed: bool = False
