"""What a user can say about a watch."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from mosaic_ir.errors import MosaicError

MAX_MARGIN = 30.0  # seconds; they wait in memory, at about 12 MB each


@dataclass(frozen=True)
class WatchOptions:
    model: str = "street-fast"  # or "none", for temperature limits alone
    min_score: float = 0.5
    size: int | None = None
    tile: bool = False
    classes: tuple[str, ...] | None = None
    zones: Path | None = None
    margin: float = 3.0  # seconds of a clip before and after what it shows
    disk: int = 2 * 10**9  # bytes
    fps: float = 10.0  # of a folder of frames

    def __post_init__(self) -> None:
        if not 0 < self.min_score <= 1:
            raise MosaicError(f"--min-score must lie above 0, up to 1, not at {self.min_score:g}.")
        if not 0 <= self.margin <= MAX_MARGIN:
            raise MosaicError(f"--margin takes seconds, from 0 to {MAX_MARGIN:g}, not {self.margin:g}.")
        if not 0 < self.fps <= 1000:
            raise MosaicError(f"--fps takes frames a second, above 0 and up to 1000, not {self.fps:g}.")
