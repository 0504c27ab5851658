"""The FFF container, which holds one frame in each of FLIR's formats. ExifTool's tag pages describe its records."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.flir.planck import Calibration, Scene, to_celsius
from mosaic_ir.formats.images import decode_image
from mosaic_ir.formats.radiometry import KELVIN, Overrides, convert_counts
from mosaic_ir.limits import check_pixels
from mosaic_ir.thermal import Radiometry

MAGIC = b"FFF\0"
HEADER_BYTES, ENTRY_BYTES = 64, 32
RAW_FRAME, PHOTO, CAMERA, PLACEMENT = 0x01, 0x0E, 0x20, 0x2A
PICTURE_START = 32  # within a record that holds a picture

_MOST_ENTRIES = 1000
_PNG, _JPEG_LS = b"\x89PNG", b"\xff\xd8\xff\xf7"
_OTHER_CODINGS = {b"\xff\xd8\xff": "JPEG", b"\xff\x4f\xff\x51": "JPEG 2000", b"II*\0": "TIFF", b"MM\0*": "TIFF"}


class Directory(NamedTuple):
    """Where a container lists its records."""

    order: str
    start: int
    end: int

    @classmethod
    def from_header(cls, header: bytes | memoryview) -> Directory:
        order = ">" if 100 <= struct.unpack_from(">I", header, 0x14)[0] < 200 else "<"
        version, start, count = struct.unpack_from(order + "III", header, 0x14)
        if header[:4] != MAGIC or not 100 <= version < 200 or count > _MOST_ENTRIES:
            raise ValueError("no FFF container")
        return cls(order, start, start + ENTRY_BYTES * count)

    def spans(self, entries: bytes | memoryview) -> dict[int, slice]:
        """The place of the first record of each kind, from the start of the container."""
        if len(entries) != self.end - self.start:
            raise ValueError("the directory is cut short")
        listed = struct.iter_unpack(self.order + "H10xII12x", entries)
        return {kind: slice(offset, offset + length) for kind, offset, length in reversed(list(listed)) if kind}


def split_records(container: memoryview) -> dict[int, memoryview]:
    directory = Directory.from_header(container)
    spans = directory.spans(container[directory.start : directory.end])
    return {kind: container[span] for kind, span in spans.items()}


def unpack(record: bytes | memoryview, layout: str, offset: int) -> tuple:
    return struct.unpack_from(_byte_order(record) + layout, record, offset)


def measure(frame: memoryview, camera: memoryview, overrides: Overrides, name: object) -> tuple[np.ndarray, Radiometry]:
    """Degrees Celsius from those two records, and the settings that gave them."""
    calibration, scene = _settings(camera)
    if overrides.distance is not None or overrides.humidity is not None:
        scene = scene._replace(air_transmission=0)
    recorded = Radiometry(
        emissivity=round(scene.emissivity, 4),
        reflected=round(scene.reflected - KELVIN, 2),
        distance=round(scene.distance, 2),
        humidity=round(100 * scene.humidity, 1),
        air=round(scene.air - KELVIN, 2),
        method=_method(scene),
    )
    used = overrides.applied_to(recorded)
    scene = scene._replace(**{setting: _in_flir_units(setting, value) for setting, value in overrides.given.items()})
    degrees = convert_counts(_counts(frame, name), lambda counts: to_celsius(counts, calibration, scene))
    if not np.isfinite(degrees).any():
        raise overrides.leave_no_temperature(name) if overrides.given else ValueError("no temperature")
    return degrees, used


@contextmanager
def damage_refused(name: object) -> Iterator[None]:
    try:
        yield
    except (struct.error, LookupError, ValueError, TypeError, cv2.error) as error:
        raise MosaicError(
            f"{name} has damaged or incomplete FLIR data. Copy the original from the camera again."
        ) from error


def _in_flir_units(setting: str, value: float) -> float:
    return value + KELVIN if setting in ("reflected", "air") else value / 100 if setting == "humidity" else value


def _method(scene: Scene) -> str:
    method = "FLIR's formula"
    if scene.air_transmission:
        method += f", with the air's transmission set to {scene.air_transmission:.3g}"
    if scene.window_transmission != 1:
        method += (
            f", through a window of transmission {scene.window_transmission:.3g} at {scene.window - KELVIN:.1f} °C"
        )
    return method


def _byte_order(record: bytes | memoryview) -> str:
    return "<" if record[1] == 0 else ">"  # each record opens with a small 16-bit number


def _counts(record: memoryview, name: object) -> np.ndarray:
    data, (width, height) = record[PICTURE_START:], unpack(record, "HH", 2)
    check_pixels(name, height, width)
    if data[:4] == _PNG:
        return _png_counts(bytes(data), width, height, name)
    if data[:4] == _JPEG_LS:
        return _jpeg_ls_counts(bytes(data), width, height)
    if len(data) < 2 * width * height:
        for magic, coding in _OTHER_CODINGS.items():
            if data[: len(magic)] == magic:
                raise MosaicError(
                    f"{name} keeps its sensor frame as {coding}, which is not read in FLIR files. "
                    "Export it as a TIFF or CSV of temperatures."
                )
    return np.frombuffer(data, _byte_order(record) + "u2", width * height).reshape(height, width)


def _png_counts(data: bytes, width: int, height: int, name: object) -> np.ndarray:
    if struct.unpack_from(">II", data, 16) != (width, height):
        raise ValueError("the sizes differ")
    counts = decode_image(data, f"the sensor frame in {name}").reshape(height, width)
    if counts.dtype != np.uint16:
        raise ValueError("not 16 bits")
    # Most cameras write this PNG with its bytes swapped, and a few do not. The wrong order looks like noise.
    return min(counts.byteswap(), counts, key=lambda frame: np.abs(np.diff(frame.astype(np.int32))).sum())


def _jpeg_ls_counts(data: bytes, width: int, height: int) -> np.ndarray:
    import imagecodecs

    bits, *layout = struct.unpack_from(">BHHB", data, 6)
    if bits <= 8 or layout != [height, width, 1]:
        raise ValueError("the sizes differ")
    if b"\xff\xd9" not in data[-64:]:  # the decoder is slow to give up on a stream without its end marker
        raise ValueError("the frame is cut short")
    try:
        return imagecodecs.jpegls_decode(data)
    except imagecodecs.JpeglsError as error:
        raise ValueError("no JPEG-LS") from error


def _settings(record: memoryview) -> tuple[Calibration, Scene]:
    scene = Scene(*unpack(record, "8f", 0x20))
    if scene.humidity > 2:  # some cameras store percent
        scene = scene._replace(humidity=scene.humidity / 100)
    if not 0 < scene.air_transmission < 1:  # the Zenmuse XT and XT2 write 1, whatever the distance
        scene = scene._replace(air_transmission=0)
    if not (0 < scene.emissivity <= 1 and 0 < scene.window_transmission <= 1 and scene.distance >= 0):
        raise ValueError("impossible settings")
    return Calibration(*unpack(record, "3f", 0x58), *unpack(record, "if", 0x308), *unpack(record, "5f", 0x70)), scene
