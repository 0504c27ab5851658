"""A visible and a thermal frame of one moment."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, lru_cache
from numbers import Real
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.capture import Capture
from mosaic_ir.errors import MosaicError, named_arguments
from mosaic_ir.geometry import SizeHW, pixel_grid, project, resizing
from mosaic_ir.limits import MAX_GRID_SIDE, check_pixels
from mosaic_ir.rig import NO_RIG, Rig, as_points
from mosaic_ir.thermal import Thermal


class Pair:
    """The two bands as recorded. Either may be None. Without a rig they must be aligned already.

    Results are given on the pair's grid, which covers the thermal frame. Without a rig that is the bands' own pixels.
    """

    @named_arguments
    def __init__(
        self,
        rgb: np.ndarray | None = None,
        thermal: Thermal | np.ndarray | None = None,
        *,
        rig: Rig | str | Path | None = None,
        unit: str | None = None,
        name: str = "pair",
        file_name: str | None = None,
        time: float | None = None,
        capture: Capture | None = None,
        covered: np.ndarray | None = None,
        grid_hw: SizeHW | None = None,
    ) -> None:
        """`rig` may be the path of a rig.json. `unit` is that of a bare thermal array, as for `--unit`."""
        if not isinstance(time, Real | None):
            raise MosaicError(f"{name}: time must be a number of seconds, not {type(time).__name__}.")
        if not isinstance(capture, Capture | None):
            raise MosaicError(f"{name}: capture must be a Capture, not {type(capture).__name__}.")
        self.rgb, self.thermal = as_bands(rgb, thermal, name, unit)  # the visible band is (H, W, 3) uint8
        self.name = name  # the path below the input folder, without its suffix
        self.file_name = file_name  # the same with its suffix, of the visible band if there is one
        self.capture = capture or Capture()
        if time is not None:
            self.capture = replace(self.capture, time=time)
        rig = rig if isinstance(rig, Rig | None) else None if isinstance(rig, str) and rig == NO_RIG else Rig.load(rig)
        self.rig = rig if rgb is not None and thermal is not None else None
        self.covered = covered  # (H, W) bool: where an aligned `rgb` holds a picture, if not everywhere
        self.loose_photo: np.ndarray | None = None  # in place of `rgb`: one that could not be aligned, as recorded
        self._grid_hw = grid_hw
        self._check()

    def _check(self) -> None:
        rgb, thermal, name = self.rgb, self.thermal, self.name
        if rgb is None and thermal is None:
            raise MosaicError(f"{name} has neither band. Give a visible frame, a thermal one, or both.")
        if rgb is not None and thermal is not None:
            sizes = rgb.shape[:2], thermal.values.shape
            if self.rig is None and sizes[0] != sizes[1]:
                raise MosaicError(
                    f"{name}: the bands differ in size ({_worded(*sizes)}), so they are not aligned. "
                    "Pass rig=calibrate([(rgb, thermal)]), or the path of a rig.json."
                )
            if self.rig and sizes != (tuple(self.rig.rgb_hw), tuple(self.rig.thermal_hw)):
                raise MosaicError(
                    f"{name} is {_worded(*sizes)}, but the rig is for {_worded(self.rig.rgb_hw, self.rig.thermal_hw)}. "
                    "Give frames of the rig's size, or make a rig for these with `mosaic align`."
                )
        check_pixels(name, *self.size_hw)

    @property
    def time(self) -> float | None:
        return self.capture.time

    @property
    def skew(self) -> float:
        return self.capture.skew

    @property
    def frozen(self) -> bool:
        return self.capture.frozen

    @property
    def size_hw(self) -> SizeHW:
        """The size of the grid: the finer band's resolution, up to MAX_GRID_SIDE."""
        band = self.thermal.values if self.thermal else self.rgb
        assert band is not None
        height, width = band.shape[:2]
        if self.rig is None or tuple(self.rig.rgb_hw) == (height, width):
            return height, width
        if self._grid_hw:  # a video keeps its grid when its lens zooms
            return self._grid_hw
        zoom = max(1, min(self.rig.zoom, MAX_GRID_SIDE / max(height, width)))
        return round(height * zoom), round(width * zoom)

    @property
    def valid(self) -> np.ndarray:
        """(H, W) bool on the grid: where each band that the pair has holds data."""
        pair = self.aligned()
        valid = np.isfinite(pair.thermal.values) if pair.thermal else np.ones(pair.size_hw, bool)
        return valid if pair.covered is None else valid & pair.covered

    def aligned(self) -> Pair:
        """Both bands on the grid, with no rig. The visible band is black where its camera does not see."""
        return self if self.rig is None else self._resampled

    def to_thermal(self, grid_xy: ArrayLike) -> np.ndarray:
        """Points (..., 2) of the grid in the thermal band's own pixels."""
        return project(resizing(self.size_hw, self.rig.thermal_hw if self.rig else self.size_hw), as_points(grid_xy))

    def to_rgb(self, grid_xy: ArrayLike) -> np.ndarray:
        """Points (..., 2) of the grid in the visible band's own pixels."""
        thermal_xy = self.to_thermal(grid_xy)
        return self.rig.to_rgb(thermal_xy) if self.rig else thermal_xy

    def boxes_to_thermal(self, xyxy: ArrayLike) -> np.ndarray:
        return _bounds(self.to_thermal(_box_corners(xyxy)))

    def boxes_to_rgb(self, xyxy: ArrayLike) -> np.ndarray:
        return _bounds(self.to_rgb(_box_corners(xyxy)))

    def boxes_from_thermal(self, xyxy: ArrayLike) -> np.ndarray:
        """Boxes (N, 4) in the thermal band's own pixels, on the grid."""
        own_hw = self.rig.thermal_hw if self.rig else self.size_hw
        return _bounds(project(resizing(own_hw, self.size_hw), _box_corners(xyxy)))

    @cached_property
    def _resampled(self) -> Pair:
        assert self.rig and self.thermal and self.rgb is not None
        shrunk_hw, sources_xy, covered = _sampling(self.rig, self.size_hw)
        rgb = cv2.resize(self.rgb, shrunk_hw[::-1], interpolation=cv2.INTER_AREA)
        rgb = cv2.remap(rgb, sources_xy, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return Pair(
            cv2.copyTo(rgb, covered.view(np.uint8)),
            replace(self.thermal, values=cv2.resize(self.thermal.values, self.size_hw[::-1])),
            name=self.name,
            file_name=self.file_name,
            capture=self.capture,
            covered=covered,
        )


def as_bands(
    rgb: object, thermal: object, name: str, unit: str | None = None
) -> tuple[np.ndarray | None, Thermal | None]:
    """A caller's two frames, checked, and copied since a driver fills its buffers again. Their sizes may differ."""
    return _as_rgb(rgb, name), _as_thermal(thermal, unit, name)


def _as_rgb(rgb: object, name: str) -> np.ndarray | None:
    if rgb is None:
        return None
    if isinstance(rgb, Thermal):
        raise MosaicError(f"{name}: the visible band comes first. Swap them, or write Pair(thermal=...).")
    if not isinstance(rgb, np.ndarray):
        raise MosaicError(f"{name}: a band is a NumPy array, not {type(rgb).__name__}. For files, use read_pair.")
    if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not rgb.size:
        raise MosaicError(
            f"{name}: the visible band must be (H, W, 3) uint8 in RGB order, not {rgb.shape} {rgb.dtype}. "
            + _way_to_rgb(rgb)
        )
    return rgb.copy()


def _way_to_rgb(frame: np.ndarray) -> str:
    if frame.shape[2:] == (4,):
        return "Drop the alpha channel."
    if frame.ndim == 3 and len(frame) == 3:
        return "Move the channels to the end."
    if frame.shape[2:] == (3,):
        return "Convert it to whole numbers from 0 to 255."
    return "A thermal frame comes second, or as thermal=. Repeat a grey photo in three channels."


def _as_thermal(thermal: object, unit: str | None, name: str) -> Thermal | None:
    if thermal is None or isinstance(thermal, Thermal):
        if unit is not None:
            raise MosaicError(f"{name}: unit is for a bare thermal array. Leave it out.")
        return thermal
    if not isinstance(thermal, np.ndarray):
        raise MosaicError(f"{name}: a band is a NumPy array, not {type(thermal).__name__}. For files, use read_pair.")
    # Drivers and decoders give grey with a channel axis.
    if thermal.shape[2:] == (1,) or (thermal.shape[2:] == (3,) and thermal.dtype == np.uint8):
        if thermal.shape[2] == 3 and np.ptp(thermal, axis=2).any():
            raise MosaicError(
                f"{name}: the thermal band is in colour. Check that it comes second, and give one value for each "
                "pixel. For a false-colour file, use read_pair."
            )
        thermal = thermal[..., 0]
    return Thermal.from_array(thermal.copy(), unit)


@lru_cache(2)
def _sampling(rig: Rig, grid_hw: SizeHW) -> tuple[SizeHW, np.ndarray, np.ndarray]:
    """The size to shrink the visible band to lest it alias, where each grid pixel lies in that, and if it does."""
    shrink = grid_hw[1] / rig.thermal_hw[1] / rig.zoom
    height, width = np.ceil(np.multiply(rig.rgb_hw, shrink if shrink < 0.7 else 1)).astype(int).tolist()
    rgb_xy = rig.to_rgb(project(resizing(grid_hw, rig.thermal_hw), pixel_grid(grid_hw)))
    sources_xy = project(resizing(rig.rgb_hw, (height, width)), rgb_xy).astype(np.float32)
    return (height, width), sources_xy, cv2.inRange(sources_xy, (-0.5, -0.5), (width - 0.5, height - 0.5)) > 0


def _worded(rgb_hw: tuple[int, ...], thermal_hw: tuple[int, ...]) -> str:
    return f"{rgb_hw[1]}x{rgb_hw[0]} visible with {thermal_hw[1]}x{thermal_hw[0]} thermal"


def _box_corners(xyxy: ArrayLike) -> np.ndarray:
    # Boxes run along pixel edges, while points have pixel centres on integers.
    return as_points(xyxy, 4).reshape(-1, 4)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] - 0.5


def _bounds(points_xy: np.ndarray) -> np.ndarray:
    return np.concatenate([points_xy.min(axis=1), points_xy.max(axis=1)], axis=1) + 0.5
