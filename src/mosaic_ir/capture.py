"""When, where and by which camera a pair was taken. What a file does not state is None."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Position:
    longitude: float  # degrees, WGS 84
    latitude: float
    altitude: float | None = None  # metres above sea level
    height: float | None = None  # metres above the take-off point
    yaw: float | None = None  # of the camera, in degrees clockwise from north
    pitch: float | None = None  # -90 is straight down
    roll: float | None = None  # about the line of sight; above 0, the picture's right edge dips
    laser_range: float | None = None  # metres to what lies in the middle of the picture
    accuracy: float | None = None  # metres, one standard deviation; stated only with an RTK fix


@dataclass(frozen=True)
class Camera:
    make: str = ""
    model: str = ""
    focal_px: float | None = None  # in the thermal band's own pixels


@dataclass(frozen=True)
class Capture:
    time: float | None = None  # seconds into a recording or a stream
    taken: datetime | None = None  # by the camera's clock
    position: Position | None = None
    no_fix: bool = False  # the camera has a receiver, which had not found its position
    camera: Camera | None = None
    skew: float = 0.0  # seconds by which the thermal frame is later than the visible one
    frozen: bool = False  # the thermal stream is repeating an old frame
