"""One frame of a report, and the files under OUT/report that show it."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mosaic_ir.formats.images import encode_image
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.geometry import SizeHW
from mosaic_ir.report.drawing import Mark, Tint, shrink
from mosaic_ir.thermal import Thermal

PICTURE_SIDE = 2560  # beyond this a browser gains nothing
THUMBNAIL_SIDE = 240
NO_DATA = 65535


@dataclass(frozen=True)
class ReportFrame:
    name: str
    size_hw: SizeHW
    layers: dict[str, str]  # caption -> address below OUT; the slider runs through them in order
    thumbnail: str
    marks: list[Mark] | None = None  # None: nothing was looked for. Empty: nothing was found.
    tints: dict[str, str] = field(default_factory=dict)  # caption -> address
    legend: list[str] = field(default_factory=list)  # the classes that the tints show
    values: str | None = None  # address of the measured values
    notes: list[str] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        return [*self.layers.values(), self.thumbnail, *self.tints.values(), *filter(None, [self.values])]


def write_frame(
    out: Path,
    name: str,
    layers: Mapping[str, np.ndarray],
    *,
    thermal: Thermal | None = None,
    marks: Sequence[Mark] | None = None,
    tints: Mapping[str, Tint] | None = None,
    notes: Sequence[str] = (),
) -> ReportFrame:
    """Store what the page needs of one frame.

    `layers` are uint8 pictures of one size, RGB or grey; the last is the thumbnail.
    `thermal` covers the same view, and is read under the pointer if it was measured.
    """
    stem = f"report/{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}"  # safe in an address, whatever the name

    def store(ending: str, data: bytes) -> str:
        write_bytes(out / f"{stem}-{ending}", data)
        return f"{stem}-{ending}"

    last, tints = list(layers.values())[-1], tints or {}
    return ReportFrame(
        name,
        (last.shape[0], last.shape[1]),
        {key: store(f"{i}.jpg", _jpeg(picture, PICTURE_SIDE)) for i, (key, picture) in enumerate(layers.items())},
        store("small.jpg", _jpeg(last, THUMBNAIL_SIDE)),
        None if marks is None else list(marks),
        {key: store(f"{i}.png", _png(tint)) for i, (key, tint) in enumerate(tints.items())},
        [name for tint in tints.values() for name in tint.legend],
        store("values.js", _values_script(thermal)) if thermal and thermal.measured else None,
        list(notes),
    )


def _jpeg(picture: np.ndarray, side: int) -> bytes:
    return encode_image(shrink(picture, side), ".jpg", quality=90)


def _png(tint: Tint) -> bytes:
    image = Image.fromarray(shrink(tint.indices, PICTURE_SIDE, cv2.INTER_NEAREST_EXACT))
    image.putpalette(tint.rgba.tobytes(), "RGBA")
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def _values_script(thermal: Thermal) -> bytes:
    """A script, because a page opened from a folder may neither fetch a file nor read a picture's pixels."""
    values = shrink(thermal.values, PICTURE_SIDE, cv2.INTER_NEAREST_EXACT)
    known = np.isfinite(values)
    low, high = cv2.minMaxLoc(values, known.view(np.uint8))[:2]
    # As fine as the page shows them. Counts with fractions may be in any unit, so they get every step there is.
    step = 0.1 if thermal.unit == "celsius" else 1.0 if np.array_equal(values[known], values[known].round()) else 1e-9
    step = max(step, (high - low) / (NO_DATA - 2))
    low = round(low / step) * step
    steps = np.where(known, (values - low) / step + 0.5, NO_DATA).astype("<u2").ravel()
    planes = np.diff(steps, prepend=np.uint16(0)).view(np.uint8).reshape(-1, 2).T  # differences pack smaller
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
    data = base64.b64encode(packer.compress(planes.tobytes()) + packer.flush()).decode()
    fields = {"size_hw": values.shape, "unit": thermal.unit, "low": low, "step": step, "data": data}
    return f"document.currentScript.values = {json.dumps(fields)};".encode()
