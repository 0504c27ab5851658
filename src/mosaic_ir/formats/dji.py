"""DJI's R-JPEG. Degrees need DJI's closed SDK, so the frame is given in counts."""

from __future__ import annotations

from math import isqrt
from pathlib import Path

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.images import Header, upright
from mosaic_ir.formats.radiometry import AS_RECORDED, Overrides
from mosaic_ir.thermal import Thermal


def is_dji_thermal(header: Header) -> bool:
    return header.make.startswith("DJI") and len(_frame_bytes(header)) >= 1024


def read_dji(header: Header, path: Path, overrides: Overrides = AS_RECORDED) -> Thermal:
    overrides.refuse(path)
    data = _frame_bytes(header)
    # The sensor's size is not stored. It has the JPEG's shape, though the JPEG may be enlarged.
    height = max(1, isqrt(len(data) // 2 * header.size_hw[0] // header.size_hw[1]))
    width = height * header.size_hw[1] // header.size_hw[0]
    if 2 * height * width != len(data):
        raise MosaicError(f"{path} has a damaged or edited DJI sensor frame. Copy the original from the card again.")
    counts = np.frombuffer(data, "<u2").reshape(height, width)
    return Thermal(upright(counts, header.orientation), "counts", origin="DJI R-JPEG")


def _frame_bytes(header: Header) -> bytes:
    return b"".join(payload for marker, payload in header.segments if marker == "APP3")
