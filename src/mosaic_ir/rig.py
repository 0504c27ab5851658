"""Where a visible camera looks, relative to a thermal one."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW, corners, project

Basis = Literal["given", "pictures", "metadata", "points"]

NO_RIG = "none"  # in place of a rig: bands of equal size are aligned, whatever they look like
_FORMAT_VERSION = 1
_MAX_FILE_BYTES = 1 << 16


@dataclass(frozen=True, eq=False)
class Rig:
    thermal_from_rgb: np.ndarray  # (3, 3): the planar part, which is all of it where `distortion` is 0
    rgb_hw: SizeHW
    thermal_hw: SizeHW
    basis: Basis = "given"  # what it was found from
    confidence: float | None = None  # how far the bands' agreement stands above chance, in standard deviations
    distortion: float = 0.0  # of the thermal lens against the visible one; below 0 is barrel

    def __post_init__(self) -> None:
        try:
            matrix = np.array(self.thermal_from_rgb, np.float64)
        except (ValueError, TypeError):
            matrix = np.zeros(0)
        if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix) < 3:
            raise MosaicError("a rig's thermal_from_rgb must be an invertible 3x3 matrix.")
        if not isinstance(self.distortion, Real) or not -0.5 < float(self.distortion) < 0.25:
            raise MosaicError(f"a rig's distortion must lie between -0.5 and 0.25, not at {self.distortion}.")
        if self.basis not in get_args(Basis) or not isinstance(self.confidence, Real | None):
            raise MosaicError(f"a rig's basis is one of {', '.join(get_args(Basis))}, and its confidence a number.")
        object.__setattr__(self, "thermal_from_rgb", matrix)
        for name in ("rgb_hw", "thermal_hw"):
            object.__setattr__(self, name, _size(getattr(self, name), name))

    @classmethod
    def load(cls, path: str | Path) -> Rig:
        """From a rig.json of `mosaic align` or of `save`."""
        way_out = "Give a rig.json that `mosaic align` or Rig.save wrote."
        try:
            with _path(path).open("rb") as file:
                data = file.read(_MAX_FILE_BYTES)
        except OSError as error:
            raise MosaicError(f"cannot read {path}: {error.strerror}. {way_out}") from error
        try:
            return _parsed(data)
        except (ValueError, RecursionError, MosaicError) as error:
            raise MosaicError(f"{path} is no rig ({str(error).rstrip('.')}). {way_out}") from error

    def save(self, path: str | Path) -> None:
        """Whole or not at all, in place of any earlier file."""
        draft = _path(path).parent / f".rig.{os.getpid()}.partial"
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    file.write(self.to_json())
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise MosaicError(f"cannot write {path}: {error.strerror}. Name a file in another folder.") from error

    def to_json(self) -> bytes:
        stored = {"format_version": _FORMAT_VERSION} | vars(self) | {"thermal_from_rgb": self.thermal_from_rgb.tolist()}
        return json.dumps(stored, indent=2, default=float).encode() + b"\n"

    def to_thermal(self, rgb_xy: ArrayLike) -> np.ndarray:
        return distort(project(self.thermal_from_rgb, as_points(rgb_xy)), self.distortion, self.thermal_hw)

    def to_rgb(self, thermal_xy: ArrayLike) -> np.ndarray:
        return project(
            np.linalg.inv(self.thermal_from_rgb), undistort(as_points(thermal_xy), self.distortion, self.thermal_hw)
        )

    @property
    def zoom(self) -> float:
        """Visible pixels for each thermal pixel, along a line through the middle of the thermal frame."""
        middle = (np.array(self.thermal_hw[::-1]) - 1) / 2
        origin, *ends = self.to_rgb(middle + np.array([[0, 0], [1, 0], [0, 1]]))
        return float(np.sqrt(abs(np.linalg.det(np.subtract(ends, origin)))))


@lru_cache(
    8
)  # a Pair keeps its resampling for each Rig, so a path that is given with every frame must give the same one
def _parsed(data: bytes) -> Rig:
    stored = json.loads(data)
    if not isinstance(stored, dict) or stored.get("format_version") != _FORMAT_VERSION:
        raise ValueError(f"its format_version is not {_FORMAT_VERSION}")
    needed: dict[str, Any] = dict.fromkeys(("thermal_from_rgb", "rgb_hw", "thermal_hw"))
    return Rig(**needed | {name: value for name, value in stored.items() if name in Rig.__dataclass_fields__})


def _size(given: Any, name: str) -> SizeHW:
    sides = tuple(given) if isinstance(given, tuple | list | np.ndarray) else ()
    if len(sides) != 2 or not all(isinstance(side, Real) and side > 0 and side % 1 == 0 for side in sides):  # type: ignore[operator]
        raise MosaicError(f"a rig's {name} must be a height and a width in pixels, not {given!r}.")
    return int(sides[0]), int(sides[1])


def _path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise MosaicError(f"a rig's file must be given as a path, not as {type(given).__name__}.")
    return Path(given)


def as_points(given: ArrayLike, width: int = 2) -> np.ndarray:
    """A caller's points (..., 2), or boxes with a `width` of 4, checked."""
    try:
        points = np.asarray(given, np.float64)
    except (ValueError, TypeError):
        points = np.zeros(())
    if points.shape == (0,):
        return points.reshape(0, width)
    if points.shape[-1:] != (width,):
        example = (
            "points must be given as [[x, y], ...]" if width == 2 else "boxes must be given as [[x1, y1, x2, y2], ...]"
        )
        raise MosaicError(f"{example}, not as {type(given).__name__} of shape {points.shape}.")
    return points


def undistort(recorded_xy: ArrayLike, distortion: float, frame_hw: SizeHW) -> np.ndarray:
    """The division model: a point at r half-diagonals from the centre belongs at r / (1 + distortion * r**2)."""
    centre, outward, r2 = _from_centre(recorded_xy, frame_hw)
    return centre + outward / (1 + distortion * r2).clip(0.05)


def distort(ideal_xy: ArrayLike, distortion: float, frame_hw: SizeHW) -> np.ndarray:
    centre, outward, r2 = _from_centre(ideal_xy, frame_hw)
    return centre + outward * (2 / (1 + np.sqrt((1 - 4 * distortion * r2).clip(0))))


def _from_centre(points_xy: ArrayLike, frame_hw: SizeHW) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre = corners(frame_hw)[2] / 2
    outward = np.subtract(points_xy, centre)
    return centre, outward, (outward[..., :1] ** 2 + outward[..., 1:] ** 2) / max(centre @ centre, 1)
