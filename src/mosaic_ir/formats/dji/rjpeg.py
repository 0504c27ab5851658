"""The R-JPEG container: a sensor frame, the camera's settings and its calibration, each in APP segments."""

from __future__ import annotations

from math import isqrt
from typing import NamedTuple

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import Header

_TAGGED = b"\xff\xd2\xd1\xff"  # then four letters that name the encoding
_TAGGED_BYTES = 32
_UNTAGGED = {b"\xaa\x55\x12\x06": "h20t", b"Plug": "xts"}


class RJpeg(NamedTuple):
    encoding: str  # DJI's own tag (iirp, girp, hirp), or the camera for those that wrote none; "" if unknown
    counts: np.ndarray  # (H, W) uint16, as stored
    settings: bytes  # after the tag
    calibration: bytes


def is_dji_thermal(header: Header) -> bool:
    return header.make.startswith("DJI") and len(_joined(header, "APP3")) >= 1024


def split_rjpeg(header: Header, name: object) -> RJpeg:
    is_xts = _joined(header, "APP2").startswith(b"Plug")
    markers = ("APP4", "APP2", "APP3") if is_xts else ("APP3", "APP4", "APP5")
    frame, settings, calibration = (_joined(header, marker) for marker in markers)
    if settings.startswith(_TAGGED):
        encoding, settings = settings[4:8].decode("ascii", "replace"), settings[_TAGGED_BYTES:]
    elif settings[101:109] == b"Mini_640":  # the name of its sensor
        encoding = "m2ea"
    else:
        encoding = _UNTAGGED.get(settings[:4], "")
    return RJpeg(encoding, _counts(frame, header, name), settings, calibration)


def _counts(data: bytes, header: Header, name: object) -> np.ndarray:
    # The sensor has the JPEG's shape, though the JPEG may be enlarged.
    height = max(1, isqrt(len(data) // 2 * header.size_hw[0] // header.size_hw[1]))
    width = height * header.size_hw[1] // header.size_hw[0]
    if not data or 2 * height * width != len(data):
        raise MosaicError(
            f"{name} has a DJI sensor frame that does not fit its picture: the file was cropped, turned or cut short. "
            "Copy the original from the card again."
        )
    return np.frombuffer(data, "<u2").reshape(height, width)


def _joined(header: Header, marker: str) -> bytes:
    return b"".join(payload for name, payload in header.segments if name == marker)
