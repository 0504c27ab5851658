"""When, where and through which lens a picture was taken, from its EXIF and XMP. No pixel is decoded."""

from __future__ import annotations

import math
import re
import struct
import warnings
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from mosaic_ir.capture import Camera, Capture, Position
from mosaic_ir.geometry import SizeHW

Tags = Mapping[Any, Any]

_DIAGONAL_35MM = math.hypot(36, 24)
_MM_IN_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}  # by FocalPlaneResolutionUnit
# From the makers' data sheets. These state a focal length without their pixel pitch; DJI's XT calls itself FLIR.
_PITCH_MM = {r"DJI (FLIR|XT|ZXT)": 0.017, r"FLIR.* (Vue|Duo) Pro": 0.017, r"DJI ZH20N": 0.012}
# These state no lens: degrees across the width.
_FIELD_OF_VIEW = {"DJI FC2403": 57.0, "DJI MAVIC2-ENTERPRISE-ADVANCED": 46.2}
_ROLL_OF_ORIENTATION = {3: 180, 6: -90, 8: 90}
_RTK_FIXED = 50
# XMP holds a value as an attribute or, once a program has rewritten it, as an element.
_XMP_VALUE = re.compile(r"""[\s<][\w-]{1,40}:(\w{1,40})(?:\s*=\s*["']|>)([^"'<]{1,80})""")


def read_capture(path: str | Path, thermal_hw: SizeHW | None = None) -> Capture:
    """What the file states. Missing or damaged tags are left out, and raise nothing.

    `thermal_hw` is the size of the thermal frame that the file gave, which can differ from that of its display picture.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            main, exif, gps, xmp, size_hw = _read_tags(Path(path))
    except (OSError, ValueError, SyntaxError, LookupError, TypeError, struct.error, Image.DecompressionBombError):
        return Capture()
    make, model = (str(main.get(tag, "")).strip("\0 ") for tag in (Base.Make, Base.Model))
    focal_px = _focal_px(exif, f"{make} {model}", thermal_hw or size_hw)
    position = _position(gps, xmp, _ROLL_OF_ORIENTATION.get(main.get(Base.Orientation, 1), 0))
    return Capture(
        taken=_taken(main, exif),
        position=position,
        no_fix=position is None and (GPS.GPSLatitude in gps or "GimbalPitchDegree" in xmp),
        camera=Camera(make, model, focal_px) if make or model or focal_px else None,
    )


def _read_tags(path: Path) -> tuple[Tags, Tags, Tags, Tags, SizeHW]:
    with path.open("rb") as file:
        is_tiff = file.read(2) in (b"II", b"MM")
        file.seek(0)
        if is_tiff:  # Pillow opens only some kinds of TIFF, but reads the tags of all
            main = Image.Exif()
            main.load_from_fp(file)
            packet, size_hw = main.get(Base.XMLPacket, b""), (main[Base.ImageLength], main[Base.ImageWidth])
        else:
            image = Image.open(file, formats=("JPEG", "PNG", "WEBP"))
            main = Image.Image.getexif(image)  # PNG's own method would decode the picture
            packet, size_hw = image.info.get("xmp", b""), (image.height, image.width)
        text = packet if isinstance(packet, str) else bytes(packet).decode("latin-1")
        return dict(main), main.get_ifd(IFD.Exif), main.get_ifd(IFD.GPSInfo), dict(_XMP_VALUE.findall(text)), size_hw


def _number(tags: Tags, *names: object) -> float | None:
    """The first of these tags that holds a finite number. FLIR writes fractions, such as 4012/100."""
    for name in names:
        try:
            above, _, below = str(tags[name]).partition("/")
            if math.isfinite(value := float(above) / float(below or 1)):
                return value
        except (KeyError, ValueError, ZeroDivisionError):
            continue
    return None


def _taken(main: Tags, exif: Tags) -> datetime | None:
    stamp = str(exif.get(Base.DateTimeOriginal) or main.get(Base.DateTime))
    fraction = re.match(r"[0-9]*", str(exif.get(Base.SubsecTimeOriginal, "")))
    try:
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", stamp)[:6])
        whole = datetime(year, month, day, hour, minute, second)
        return whole + timedelta(seconds=float(f"0.{fraction[0] if fraction else ''}"))
    except (ValueError, OverflowError):
        return None


def _focal_px(exif: Tags, camera: str, size_hw: SizeHW) -> float | None:
    focal, equivalent = _number(exif, Base.FocalLength), _number(exif, Base.FocalLengthIn35mmFilm)
    per_unit = _number(exif, Base.FocalPlaneXResolution) or 0
    per_mm = per_unit / _MM_IN_UNIT.get(exif.get(Base.FocalPlaneResolutionUnit, 2), math.inf)
    pitch = next((pitch for pattern, pitch in _PITCH_MM.items() if re.match(pattern, camera)), None)
    if camera == "DJI ZH20N" and focal == 6:  # early firmware names neither of its two lenses, but the zoom tells
        focal = 44.5 if (_number(exif, Base.DigitalZoomRatio) or 1) >= 8 else 12
    if focal and pitch:
        focal_px = focal / pitch
    elif equivalent:  # digital zoom enlarges only the display picture, not the sensor's frame
        focal_px = equivalent * math.hypot(*size_hw) / _DIAGONAL_35MM
    elif focal and 20 <= per_mm <= 200:  # thermal pixels measure 5 to 50 µm; some cameras put other things in this tag
        focal_px = focal * per_mm
    elif camera in _FIELD_OF_VIEW:
        focal_px = max(size_hw) / 2 / math.tan(math.radians(_FIELD_OF_VIEW[camera] / 2))
    else:
        return None
    return focal_px if 0.2 < focal_px / max(*size_hw, 1) < 100 else None


def _position(gps: Tags, xmp: Tags, turned: float) -> Position | None:
    longitude = _degrees(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef)
    latitude = _degrees(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef)
    if longitude is None or latitude is None:  # some of DJI's firmware misspells the tag
        longitude, latitude = _number(xmp, "GpsLongitude", "GpsLongtitude"), _number(xmp, "GpsLatitude")
    if longitude is None or latitude is None or abs(longitude) > 180 or abs(latitude) > 90:
        return None
    if max(abs(longitude), abs(latitude)) < 1e-4 or xmp.get("GpsStatus") == "Invalid":
        return None
    altitude = _number(gps, GPS.GPSAltitude)
    if altitude and gps.get(GPS.GPSAltitudeRef) in (1, b"\1"):
        altitude = -altitude
    yaw, pitch, roll = _angles(xmp)
    laser_range = _number(xmp, "LRFTargetDistance") if xmp.get("LRFStatus") == "Normal" else None
    deviation = max(_number(xmp, "RtkStdLon") or 0, _number(xmp, "RtkStdLat") or 0, 0.02)
    return Position(
        longitude,
        latitude,
        altitude,
        _number(xmp, "RelativeAltitude", "MAVRelativeAltitude"),
        yaw,
        pitch,
        None if roll is None else _wrapped(roll + turned),
        laser_range if laser_range and laser_range > 0 else None,
        deviation if _number(xmp, "RtkFlag") == _RTK_FIXED else None,
    )


def _degrees(gps: Tags, tag: int, side: int) -> float | None:
    try:
        value = sum(float(part) / 60**index for index, part in enumerate(gps[tag]))
    except (KeyError, TypeError, ValueError, ZeroDivisionError, OverflowError):
        return None
    if not math.isfinite(value):
        return None
    return -abs(value) if str(gps.get(side, "")).upper().startswith(("S", "W")) else value


def _angles(xmp: Tags) -> tuple[float | None, float | None, float | None]:
    """Yaw, pitch and roll, applied in that order. A gimbal's are against north and the horizon, not the aircraft."""
    yaw, pitch, roll, heading = (
        _number(xmp, f"{name}Degree") for name in ("GimbalYaw", "GimbalPitch", "GimbalRoll", "FlightYaw")
    )
    if pitch is None and "MAVYaw" in xmp:  # FLIR's drone cameras have sensors of their own, or write zeros
        yaw, pitch, roll = (_number(xmp, name) for name in ("Yaw", "Pitch", "Roll"))
        return (yaw, pitch, roll or 0.0) if yaw or pitch or roll else (None, None, None)
    if pitch is None or abs(pitch) > 180:
        return None, None, None
    yaw, roll = heading if yaw is None else yaw, roll or 0.0
    if yaw is not None and abs(_wrapped(roll)) > 135:
        # Past straight down, a gimbal reports the opposite yaw with a roll of 180, which is the same attitude.
        # Where the yaw still follows the aircraft, or the camera looks ahead, the roll alone is flipped.
        follows_aircraft = heading is not None and abs(_wrapped(yaw - heading)) < 90
        if follows_aircraft or pitch > -45:
            roll -= 180
    return yaw, pitch, roll


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180
