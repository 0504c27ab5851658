"""From a frame's pixels to flat ground and back.

A ray is (x, y, 1) in the camera's axes: right, down, ahead. The world's axes are east, north, up.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mosaic_ir.geometry import SizeHW, corners
from mosaic_ir.mapping.frames import FlightFrame
from mosaic_ir.mapping.utm import Zone

Basis = Literal["matches", "position"]
Row = tuple[float, float, float]

# What a drone's record is off by: one standard deviation, along one axis.
RECEIVER_BIAS = 2.0  # metres, common to a whole flight, without RTK
RECEIVER_NOISE = 0.7  # metres, from frame to frame
YAW_ERROR = np.radians(4)
TILT_ERROR = np.radians(1)
HEIGHT_ERROR = 0.1  # as a share of the height, since the ground is seldom level with the take-off point
LEAST_RELIEF = 0.015  # likewise, of things above or below the ground that the matches found
FLAT = 2.0  # pixels of misfit; with more, the scene has depth, and one thing can hide another

LEAST_HEIGHT = 2.0  # metres
LEAST_DIP = 3.0  # degrees below the horizon; a flatter ray could end anywhere
LEVEL_PITCH = -5.0  # a camera that looks ahead is filming a wall or a mast, not the ground


@dataclass(frozen=True)
class Lens:
    size_hw: SizeHW
    focal_px: float
    distortion: tuple[float, ...] = (0.0, 0.0)  # a point at r half-diagonals belongs at r (1 + a r**2 + b r**4)

    @property
    def centre(self) -> np.ndarray:
        return (np.array(self.size_hw[::-1]) - 1) / 2

    @property
    def half_diagonal(self) -> float:
        return float(np.hypot(*self.size_hw)) / 2

    def to_rays(self, xy: ArrayLike) -> np.ndarray:
        recorded = np.subtract(xy, self.centre) @ [1, 1j] / self.half_diagonal
        ideal = (recorded + self._correction(recorded)) * (self.half_diagonal / self.focal_px)
        return np.stack([ideal.real, ideal.imag, np.ones(ideal.shape)], axis=-1)

    def to_pixels(self, rays: np.ndarray) -> np.ndarray:
        flat = rays[..., :2] / np.where(rays[..., 2:] > 0, rays[..., 2:], np.nan)
        recorded = ideal = flat @ [1, 1j] * (self.focal_px / self.half_diagonal)
        for _ in range(6):
            recorded = ideal - self._correction(recorded)
        return self.centre + self.half_diagonal * np.stack([recorded.real, recorded.imag], axis=-1)

    def margin(self, xy: np.ndarray) -> np.ndarray:
        """How many pixels inside the frame each point lies. Below 0 is outside."""
        return np.nan_to_num((self.centre - np.abs(xy - self.centre)).min(axis=-1), nan=-1e9)

    def _correction(self, points: np.ndarray) -> np.ndarray:
        """For points as complex numbers, in half-diagonals. Outside the frame it stops growing."""
        squares = np.minimum(np.abs(points), 1) ** 2
        return points * squares * (self.distortion[0] + self.distortion[1] * squares)


@dataclass(frozen=True)
class View:
    """A frame that has its place."""

    lens: Lens
    zone: Zone
    nadir: tuple[float, float]  # the ground point below the camera
    height: float  # above that point
    ground_from_ray: tuple[Row, Row, Row]  # a homography, to offsets from the nadir in units of the height
    bias: float  # metres that it may be off together with its whole flight
    misfit: float | None = None  # metres that it is off from the frames it was matched with, if any
    relief: float = LEAST_RELIEF

    @property
    def basis(self) -> Basis:
        return "position" if self.misfit is None else "matches"

    @property
    def is_exact(self) -> bool:
        """Whether matches hold it on flat ground."""
        return self.misfit is not None and self.misfit < FLAT * self.metres_per_pixel

    @property
    def metres_per_pixel(self) -> float:
        return self.height / self.lens.focal_px

    @property
    def centre(self) -> np.ndarray:
        return self.to_ground(self.lens.centre)

    @property
    def footprint(self) -> np.ndarray:
        """The corners and the middles of the edges on the ground, (8, 2)."""
        ends = corners(self.lens.size_hw)
        return self.to_ground(np.stack([ends, (ends + np.roll(ends, -1, axis=0)) / 2], axis=1).reshape(8, 2))

    def to_ground(self, xy: ArrayLike) -> np.ndarray:
        """Ground points (..., 2), and NaN for a ray that does not point clearly below the horizon."""
        pointing = self.lens.to_rays(xy) @ np.transpose(self.ground_from_ray)
        least = np.tan(np.radians(LEAST_DIP)) * np.hypot(pointing[..., :1], pointing[..., 1:2])
        down = np.where(pointing[..., 2:] > least, pointing[..., 2:], np.nan)
        return self.nadir + self.height * pointing[..., :2] / down

    def to_pixels(self, ground: ArrayLike) -> np.ndarray:
        offsets = np.subtract(ground, self.nadir) / self.height
        ray_from_ground = np.linalg.inv(self.ground_from_ray)
        return self.lens.to_pixels(offsets @ ray_from_ground[:, :2].T + ray_from_ground[:, 2])

    def scatter(self, ground: ArrayLike) -> np.ndarray:
        """The standard deviation, in metres, by which another frame may put these ground points elsewhere."""
        out = np.linalg.norm(np.subtract(ground, self.nadir), axis=-1)
        if self.misfit is not None:
            return np.hypot(self.misfit, self.relief * out)
        tilt = TILT_ERROR * (self.height + out**2 / self.height)
        height_error = max(HEIGHT_ERROR, 1 / self.height)
        return np.sqrt(min(RECEIVER_NOISE, self.bias) ** 2 + tilt**2 + (YAW_ERROR**2 + height_error**2) * out**2)


def height_of(frame: FlightFrame) -> float | None:
    """Above what the laser hit, or else above the take-off point."""
    position = frame.position
    if position and position.laser_range and position.pitch is not None and position.pitch < LEVEL_PITCH:
        return position.laser_range * float(np.sin(np.radians(-position.pitch)))
    return position.height if position else None


def why_unlocated(frame: FlightFrame) -> str:
    """What keeps a frame from being located. Empty if nothing does."""
    position, height = frame.position, height_of(frame)
    if position is None:
        return "the receiver had no fix" if frame.no_fix else "the file holds no position"
    if position.pitch is None or position.yaw is None:
        return "the file does not say where the camera pointed"
    if not (frame.camera and frame.camera.focal_px):
        return "the lens is unknown (give --fov)"
    if position.pitch > LEVEL_PITCH:
        return "the camera looks at or above the horizon"
    if height is None or height > 10_000:
        return "the file holds no height above the take-off point"
    if height < LEAST_HEIGHT:
        return "the camera was on the ground, or below its take-off point"
    return ""


def recorded_view(frame: FlightFrame, zone: Zone | None = None) -> View:
    """The place that a frame's own metadata gives it."""
    position, camera, height = frame.position, frame.camera, height_of(frame)
    assert position and camera and camera.focal_px and height
    assert position.yaw is not None and position.pitch is not None
    place = position.longitude, position.latitude
    zone = zone or Zone.at(*place)
    yaw, pitch, roll = np.radians([position.yaw + zone.north_at(*place), position.pitch, position.roll or 0])
    ahead = np.array([np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), np.sin(pitch)])
    level = np.array([np.cos(yaw), -np.sin(yaw), 0])
    right = np.cos(roll) * level + np.sin(roll) * np.cross(ahead, level)
    ground_from_ray = np.column_stack([right, np.cross(ahead, right), ahead]) * [[1], [1], [-1]]
    east, north = zone.to_metres(place).tolist()
    lens = Lens(frame.size_hw, camera.focal_px)
    return View(lens, zone, (east, north), height, as_rows(ground_from_ray), position.accuracy or RECEIVER_BIAS)


def as_rows(matrix: np.ndarray) -> tuple[Row, Row, Row]:
    first, second, third = map(tuple, matrix.tolist())
    return first, second, third
