"""One frame of a report, and the files under OUT/report that show it."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mosaic_ir.findings.sky import scene_levels
from mosaic_ir.formats.images import encode_image
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.geometry import SizeHW
from mosaic_ir.report.drawing import Mark, Tint, shrink
from mosaic_ir.report.readings import settings_of
from mosaic_ir.report.values import pack_values
from mosaic_ir.thermal import Levels, Thermal, Unit

PICTURE_SIDE = 2560  # beyond this a browser gains nothing
THUMBNAIL_SIDE = 240
THERMAL = "Thermal"  # the layer of this caption is drawn from the values, where there are any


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
    levels: Levels | None = None  # the default span of the values
    unit: Unit | None = None  # of the values
    facts: dict[str, str] = field(default_factory=dict)  # such as the measuring settings
    seek: float | None = None  # seconds into the page's video
    sources: list[str] = field(default_factory=list)  # the names of its files, for the search
    photo: str | None = None  # address of a photo that is not aligned with the layers

    @property
    def files(self) -> list[str]:
        return [*self.layers.values(), self.thumbnail, *self.tints.values(), *filter(None, [self.values, self.photo])]


def write_frame(
    out: Path,
    name: str,
    layers: Mapping[str, np.ndarray],
    *,
    thermal: Thermal | None = None,
    marks: Sequence[Mark] | None = None,
    tints: Mapping[str, Tint] | None = None,
    notes: Sequence[str] = (),
    levels: Levels | None = None,
) -> ReportFrame:
    """Store what the page needs of one frame.

    `layers` are uint8 pictures of one view, RGB or grey; the last is the thumbnail, and marks are in its pixels.
    `thermal` covers the same view, and is read under the pointer if it was measured. `levels` is its span.
    """
    stem = f"report/{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}"  # safe in an address, whatever the name

    def store(ending: str, data: bytes) -> str:
        write_bytes(out / f"{stem}-{ending}", data)
        return f"{stem}-{ending}"

    last, tints = list(layers.values())[-1], tints or {}
    values = None
    if thermal and thermal.measured:
        levels = levels or scene_levels(thermal)
        shrunk = replace(thermal, values=shrink(thermal.values, PICTURE_SIDE, cv2.INTER_NEAREST_EXACT))
        values = store("values.js", pack_values(shrunk))
    return ReportFrame(
        name,
        (last.shape[0], last.shape[1]),
        {key: store(f"{i}.jpg", _jpeg(picture, PICTURE_SIDE)) for i, (key, picture) in enumerate(layers.items())},
        store("small.jpg", _jpeg(last, THUMBNAIL_SIDE)),
        None if marks is None else list(marks),
        {key: store(f"{i}.png", _png(tint)) for i, (key, tint) in enumerate(tints.items())},
        [name for tint in tints.values() for name in tint.legend],
        values,
        list(notes),
        levels if values else None,
        thermal.unit if thermal else None,
        settings_of(thermal.radiometry) if thermal else {},
    )


def with_photo(out: Path, frame: ReportFrame, photo: np.ndarray) -> ReportFrame:
    address = frame.thumbnail.replace("small", "photo")
    write_bytes(out / address, _jpeg(photo, PICTURE_SIDE))
    return replace(frame, photo=address)


def _jpeg(picture: np.ndarray, side: int) -> bytes:
    return encode_image(shrink(picture, side), ".jpg", quality=90)


def _png(tint: Tint) -> bytes:
    image = Image.fromarray(shrink(tint.indices, PICTURE_SIDE, cv2.INTER_NEAREST_EXACT))
    image.putpalette(tint.rgba.tobytes(), "RGBA")
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
