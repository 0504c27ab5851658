"""A drone's flight over generated ground, with the errors that a real one records. For tests and benchmarks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pyproj import Geod
from scipy.spatial.transform import Rotation

from mosaic_ir.formats.tiff import UNIT_PREFIX
from mosaic_ir.geometry import SizeHW, pixel_grid

Ground = Callable[[np.ndarray], np.ndarray]  # degrees at points (H, W, 2), in metres east and north of the origin

FOCAL_35MM = 40
_EARTH = Geod(ellps="WGS84")


@dataclass(frozen=True)
class Pose:
    east: float
    north: float
    height: float = 30.0
    yaw: float = 0.0
    pitch: float = -90.0
    roll: float = 0.0
    seconds: float = 0.0

    def to_ground(self, xy: ArrayLike, size_hw: SizeHW) -> np.ndarray:
        focal_px = FOCAL_35MM * np.hypot(*size_hw) / np.hypot(36, 24)
        right_down = np.subtract(xy, (np.array(size_hw[::-1]) - 1) / 2) / focal_px
        turned = Rotation.from_euler("ZYX", [self.yaw, self.pitch, self.roll], degrees=True).as_matrix()
        north_east_down = turned[:, 0] + right_down @ turned[:, 1:].T
        return [self.east, self.north] + self.height * north_east_down[..., 1::-1] / north_east_down[..., 2:]


def strips(count: int, length: int, step: float = 7.0, spacing: float = 10.0) -> list[Pose]:
    """North and south in turn, a frame every two seconds."""
    return [
        Pose(strip * spacing, step * (length - 1 - at if strip % 2 else at), yaw=180 * (strip % 2), seconds=2 * index)
        for index, (strip, at) in enumerate(np.ndindex(count, length))
    ]


def meadow(points: np.ndarray) -> np.ndarray:
    """About 20 degrees, with texture at every scale. Its layers have different periods, so no place repeats."""
    layers = (
        strength
        * cv2.remap(_noise(), (points / grain % 512).astype("f4"), None, cv2.INTER_CUBIC, None, cv2.BORDER_WRAP)
        for grain, strength in ((0.31, 0.2), (0.73, 0.3), (2.9, 0.3), (11.3, 0.4))
    )
    return 20 + sum(layers, np.zeros(points.shape[:2], np.float32))


def solar_farm(points: np.ndarray) -> np.ndarray:
    """Rows of modules that all look alike, on ground without texture."""
    across, along = np.abs(points[..., 0] % 1.1 - 0.55), np.abs(points[..., 1] % 4 - 2)
    return 20 + 10 * ((0.5 - across) * 8).clip(0, 1) * ((1 - along) * 8).clip(0, 1)


def with_spots(ground: Ground, places: ArrayLike, degrees: float = 25, radius: float = 0.25) -> Ground:
    def spotted(points: np.ndarray) -> np.ndarray:
        squares = ((points[..., None, :] - np.reshape(places, (-1, 2))) ** 2).sum(axis=-1)
        return ground(points) + degrees * np.exp(-squares / (2 * radius**2)).sum(axis=-1)

    return spotted


@dataclass(frozen=True)
class Drone:
    origin: tuple[float, float] = (11.6, 48.1)  # longitude, latitude
    size_hw: SizeHW = (128, 160)
    bias: tuple[float, float] = (0.0, 0.0)  # of the receiver, in metres
    noise: float = 0.3  # of the receiver
    yaw_error: float = 5.0
    ground_level: float = 0.0  # above the take-off point
    drift: float = 3.0  # degrees, either way
    shading: float = 4.0  # degrees from the centre to a corner

    def to_degrees(self, points: ArrayLike) -> np.ndarray:
        east, north = np.reshape(points, (-1, 2)).T
        ways = zip(np.degrees(np.arctan2(east, north)), np.hypot(east, north), strict=True)
        return np.array([_EARTH.fwd(*self.origin, *way)[:2] for way in ways])

    def to_metres(self, longitude_latitude: ArrayLike) -> np.ndarray:
        ends = np.reshape(longitude_latitude, (-1, 2))
        bearing, _, distance = np.transpose([_EARTH.inv(*self.origin, *end) for end in ends])
        return distance[:, None] * np.column_stack([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))])

    def fly(self, folder: Path, poses: Sequence[Pose], ground: Ground | Sequence[Ground] = meadow) -> list[Path]:
        """Write a float TIFF for each pose, tagged as DJI does. Several grounds give each frame its own."""
        folder.mkdir(parents=True, exist_ok=True)
        random, pixels = np.random.default_rng(0), pixel_grid(self.size_hw)
        outward = ((pixels - pixels.mean(axis=(0, 1))) ** 2).sum(axis=-1)
        shading = self.shading * (outward.mean() - outward) / outward.max()
        drifts = self.drift * np.sin(2 * np.pi * np.arange(len(poses)) / min(len(poses), 90))
        paths = [folder / f"DJI_{index + 1:04d}.tif" for index in range(len(poses))]
        for index, (path, pose) in enumerate(zip(paths, poses, strict=True)):
            scene = (ground if callable(ground) else ground[index])(pose.to_ground(pixels, self.size_hw))
            values = scene + shading + drifts[index] + random.normal(0, 0.05, self.size_hw)
            fix = np.add([pose.east, pose.north], self.bias) + random.normal(0, self.noise, 2)
            Image.fromarray(values.astype(np.float32)).save(path, exif=self._tags(pose, *self.to_degrees(fix)[0]))
        return paths

    def _tags(self, pose: Pose, longitude: float, latitude: float) -> bytes:
        stated = {
            "RelativeAltitude": pose.height + self.ground_level,
            "GimbalYawDegree": pose.yaw + self.yaw_error,
            "GimbalPitchDegree": pose.pitch,
            "GimbalRollDegree": pose.roll,
        }
        attributes = "".join(f' drone-dji:{name}="{value:+.2f}"' for name, value in stated.items())
        taken = datetime(2024, 6, 1, 12) + timedelta(seconds=pose.seconds)
        exif = Image.Exif()
        exif[Base.Make], exif[Base.ImageDescription] = "DJI", f"{UNIT_PREFIX}celsius"
        exif[Base.XMLPacket] = f"<rdf:Description{attributes}/>".encode()
        exif[IFD.Exif] = {Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}", Base.FocalLengthIn35mmFilm: FOCAL_35MM}
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "S" if latitude < 0 else "N",
            GPS.GPSLatitude: _sexagesimal(latitude),
            GPS.GPSLongitudeRef: "W" if longitude < 0 else "E",
            GPS.GPSLongitude: _sexagesimal(longitude),
        }
        return exif.tobytes()


def _sexagesimal(degrees: float) -> tuple[float, float, float]:
    minutes, seconds = divmod(abs(float(degrees)) * 3600, 60)
    return minutes // 60, minutes % 60, round(seconds, 5)


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((512, 512), np.float32)
