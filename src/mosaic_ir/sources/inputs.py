"""What a user names, and says about it."""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.pixels import ThermalOptions
from mosaic_ir.formats.side_by_side import SIDES
from mosaic_ir.rig import Rig
from mosaic_ir.sources.live.address import is_live, shown


@dataclass(frozen=True)
class Inputs:
    """`path` holds both bands; `rgb` and `ir` are each a file, a folder, a glob or a video."""

    path: str | Path | None = None
    rgb: str | Path | None = None
    ir: str | Path | None = None
    rig: Rig | str | Path | None = None
    black_hot: bool = False
    emissivity: float | None = None
    reflected: float | None = None
    palette: str | None = None
    unit: str | None = None
    distance: float | None = None
    humidity: float | None = None
    air: float | None = None
    side_by_side: bool = False
    start: float | None = None  # seconds into a video
    end: float | None = None  # the first moment that is left out
    every: int = 1  # one frame in so many is used
    thermal_side: str | None = None  # of a side-by-side frame, where its colours do not tell
    lag: float = 0  # seconds by which a live thermal band arrives later than the visible one

    def __post_init__(self) -> None:
        for name in ("path", "rgb", "ir"):
            if isinstance(given := getattr(self, name), int):  # a camera's index
                object.__setattr__(self, name, str(given))
            elif not isinstance(given, str | Path | None):
                raise MosaicError(f"{name} must be a path, not {type(given).__name__}. For arrays, use Pair.")
        if not isinstance(self.rig, Rig | str | Path | None):
            raise MosaicError(f"rig must be a Rig or the path of a rig.json, not {type(self.rig).__name__}.")
        if not isinstance(self.every, Integral) or self.every < 1:
            raise MosaicError(f"--every {self.every} is impossible. Give a whole number of frames, 1 or more.")
        if self.thermal_side not in (None, *SIDES) or (self.thermal_side and not self.side_by_side):
            raise MosaicError("--thermal-side is left or right, and goes with --side-by-side.")
        if not isinstance(self.lag, Real):
            raise MosaicError(f"lag must be a number of seconds, not {self.lag!r}.")
        start, end = self.span
        if not (isinstance(start, Real) and isinstance(end, Real) and 0 <= start < end):
            raise MosaicError(f"--start {start} and --end {end} take in no frame. Give seconds, the earlier one first.")

    @property
    def span(self) -> tuple[float, float]:
        return self.start or 0, math.inf if self.end is None else self.end

    @property
    def live(self) -> bool:
        return any(map(is_live, (self.path, self.rgb, self.ir)))

    @cached_property
    def thermal_options(self) -> ThermalOptions:
        return ThermalOptions(**{field.name: getattr(self, field.name) for field in fields(ThermalOptions)})

    def settings(self) -> dict[str, object]:
        """What results depend on besides the frames. Files count by their content, so their folders stay private.

        Options at their defaults are left out, so a run stays resumable when a later release adds one.
        """
        given = {field.name: getattr(self, field.name) for field in fields(self)[3:]}
        changed = {name: value for name, value in given.items() if value != getattr(Inputs, name)}
        return {name: _plain(value) for name, value in changed.items()} | {"black_hot": self.black_hot}

    def __str__(self) -> str:
        return " and ".join(dict.fromkeys(shown(each) for each in (self.path, self.rgb, self.ir) if each is not None))

    def __repr__(self) -> str:
        return f"Inputs({self})"  # the usual one would show a camera's password


def _plain(setting: object) -> object:
    if isinstance(setting, Rig):
        return [*setting.thermal_from_rgb.ravel().tolist(), setting.distortion]
    if not isinstance(setting, str | Path):
        return setting
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if (path := Path(setting)).is_file() else str(setting)
