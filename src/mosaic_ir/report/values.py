"""A frame's measured values as a script: a page opened from a folder may neither fetch a file nor read a picture."""

from __future__ import annotations

import base64
import json
import zlib
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.thermal import Thermal

NO_DATA = 65535
_OPENING = b"document.currentScript.values = "


def pack_values(thermal: Thermal) -> bytes:
    values = thermal.values
    known = np.isfinite(values)
    low, high = cv2.minMaxLoc(values, known.view(np.uint8))[:2]
    if thermal.unit == "counts":  # those with fractions may be in any unit, so they get every step there is
        step = 1.0 if np.array_equal(values[known], values[known].round()) else 1e-9
    else:  # as fine as the page writes them, and finer where the picture would show bands
        step = 0.1 if np.nanstd(values[::4, ::4] if known[::4, ::4].any() else 0) > 2 else 0.02
    step = max(step, (high - low) / (NO_DATA - 2))
    low = round(low / step) * step
    steps = np.where(known, (values - low) / step + 0.5, NO_DATA).astype("<u2").ravel()
    planes = np.diff(steps, prepend=np.uint16(0)).view(np.uint8).reshape(-1, 2).T  # differences pack smaller
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    data = base64.b64encode(packer.compress(planes.tobytes()) + packer.flush()).decode()
    fields = {"size_hw": values.shape, "unit": thermal.unit, "low": low, "step": step, "data": data}
    return _OPENING + json.dumps(fields).encode() + b";"


def read_values(path: Path) -> Thermal:
    try:
        fields = json.loads(path.read_bytes()[len(_OPENING) : -1])
        low_bytes, high_bytes = np.frombuffer(zlib.decompress(base64.b64decode(fields["data"])), np.uint8).reshape(
            2, -1
        )
    except (OSError, ValueError, zlib.error) as error:
        raise MosaicError(
            f"{path} is missing or damaged. Run the command again on its inputs, with --resume."
        ) from error
    steps = np.cumsum(low_bytes + 256 * high_bytes.astype(np.uint16), dtype=np.uint16).reshape(fields["size_hw"])
    return Thermal(np.where(steps == NO_DATA, np.nan, fields["low"] + fields["step"] * steps), fields["unit"])
