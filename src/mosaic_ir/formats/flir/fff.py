"""FLIR's radiometric JPEG: an FFF container, spread over APP1 segments. ExifTool's tag pages describe its records."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.flir.planck import KELVIN, Calibration, Scene, to_celsius
from mosaic_ir.formats.images import Header, decode_image, upright
from mosaic_ir.formats.radiometry import Overrides
from mosaic_ir.rig import Rig
from mosaic_ir.thermal import Radiometry, Thermal

_RAW_FRAME, _PHOTO, _CAMERA, _PLACEMENT = 0x01, 0x0E, 0x20, 0x2A
_RECORD_HEADER = 32


def is_flir(header: Header) -> bool:
    return bool(_parts(header))


class FlirFile:
    def __init__(self, header: Header, name: object) -> None:
        self._name, self._orientation = name, header.orientation
        with self._damage_refused():
            self._records = _split_records(_join(_parts(header)))

    def thermal(self, overrides: Overrides | float | None = None, reflected: float | None = None) -> Thermal:
        """Degrees Celsius, by the settings in the file unless others are given."""
        emissivity, reflected = (
            (overrides.emissivity, overrides.reflected) if isinstance(overrides, Overrides) else (overrides, reflected)
        )
        with self._damage_refused():
            counts = _raw_frame(self._records[_RAW_FRAME], self._name)
            calibration, scene = _settings(self._records[_CAMERA])
            used = Radiometry(
                round(scene.emissivity, 4) if emissivity is None else emissivity,
                round(scene.reflected - KELVIN, 2) if reflected is None else reflected,
                overridden=(emissivity, reflected) != (None, None),
            )
            scene = scene._replace(emissivity=used.emissivity, reflected=used.reflected + KELVIN)
            degrees = to_celsius(counts, calibration, scene)
            if not np.isfinite(degrees).any():
                if used.overridden:
                    raise MosaicError(
                        f"{self._name} has no temperature at this --emissivity and --reflected. Check them."
                    )
                raise ValueError("no temperature")
        return Thermal(upright(degrees, self._orientation), "celsius", used, "FLIR radiometric JPEG")

    def photo(self) -> np.ndarray | None:
        if _PHOTO not in self._records:
            return None
        with self._damage_refused():
            data = bytes(self._records[_PHOTO][_RECORD_HEADER:])
            pixels = decode_image(data, f"the photo in {self._name}")
            if pixels.dtype != np.uint8 or pixels.ndim == 2:
                pixels = cv2.cvtColor(pixels.astype(np.uint8, casting="safe"), cv2.COLOR_GRAY2RGB)
            elif data.startswith(b"\x89PNG"):  # its channels are Y, Cb and Cr
                pixels = cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
        return upright(pixels, self._orientation)

    def rig(self, photo: np.ndarray, thermal: Thermal) -> Rig | None:
        """Where the camera says that the thermal frame lies in the photo."""
        if _PLACEMENT not in self._records:
            return None
        with self._damage_refused():
            width_ratio, *offset_xy = struct.unpack_from("<fhh", self._records[_PLACEMENT])
        sizes_wh = np.array([photo.shape[1::-1], thermal.values.shape[::-1]])
        turned = _turning(self._orientation)
        stored_widths = np.abs(sizes_wh @ turned)[:, 0]
        if not 0.2 < width_ratio < 10 or np.abs(offset_xy).max() > sizes_wh[0].max() / 2:
            return None
        scale = width_ratio * stored_widths[1] / stored_widths[0]
        photo_centre, thermal_centre = (sizes_wh - 1) / 2
        x, y = thermal_centre - scale * (photo_centre + turned @ offset_xy)
        matrix = np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])
        return Rig(matrix, photo.shape[:2], thermal.values.shape, "metadata")

    @contextmanager
    def _damage_refused(self) -> Iterator[None]:
        try:
            yield
        except (struct.error, LookupError, ValueError, TypeError, cv2.error) as error:
            raise MosaicError(
                f"{self._name} has damaged or incomplete FLIR data. Copy the original from the camera again."
            ) from error


def _turning(orientation: int) -> np.ndarray:
    """The 2x2 matrix that does to a direction what `upright` does to a picture."""
    sources = upright(np.stack(np.meshgrid([0, 1], [0, 1]), axis=-1), orientation)
    return np.array([sources[0, 1] - sources[0, 0], sources[1, 0] - sources[0, 0]])


def _parts(header: Header) -> list[bytes]:
    return [payload for marker, payload in header.segments if marker == "APP1" and payload.startswith(b"FLIR\0")]


def _join(parts: list[bytes]) -> memoryview:
    # Byte 6 numbers the part, and byte 7 is the number of the last one.
    if [part[6] for part in parts] != [index % 256 for index in range(len(parts))] or parts[-1][6] < parts[-1][7]:
        raise ValueError("a part is missing")
    return memoryview(b"".join(part[8:] for part in parts))


def _split_records(container: memoryview) -> dict[int, memoryview]:
    order = ">" if 100 <= struct.unpack_from(">I", container, 0x14)[0] < 200 else "<"
    version, start, count = struct.unpack_from(order + "III", container, 0x14)
    if container[:4] != b"FFF\0" or not 100 <= version < 200 or start + 32 * count > len(container):
        raise ValueError("no FFF container")
    records: dict[int, memoryview] = {}
    for kind, offset, length in struct.iter_unpack(order + "H10xII12x", container[start : start + 32 * count]):
        records.setdefault(kind, container[offset : offset + length])
    return records


def _byte_order(record: memoryview) -> str:
    return "<" if record[1] == 0 else ">"  # each record opens with a small 16-bit number


def _raw_frame(record: memoryview, name: object) -> np.ndarray:
    order, data = _byte_order(record), record[_RECORD_HEADER:]
    width, height = struct.unpack_from(order + "HH", record, 2)
    if data[:4] != b"\x89PNG":
        return np.frombuffer(data, order + "u2", width * height).reshape(height, width)
    if struct.unpack_from(">II", data, 16) != (width, height):
        raise ValueError("the sizes differ")
    counts = decode_image(bytes(data), f"the sensor frame in {name}").reshape(height, width)
    if counts.dtype != np.uint16:
        raise ValueError("not 16 bits")
    # Most cameras write this PNG with its bytes swapped, and a few do not. The wrong order looks like noise.
    return min(counts.byteswap(), counts, key=lambda frame: np.abs(np.diff(frame.astype(np.int32))).sum())


def _settings(record: memoryview) -> tuple[Calibration, Scene]:
    def numbers(layout: str, offset: int) -> tuple[float, ...]:
        return struct.unpack_from(_byte_order(record) + layout, record, offset)

    scene = Scene(*numbers("6f4xf", 0x20))
    if scene.humidity > 2:  # some cameras store percent
        scene = scene._replace(humidity=scene.humidity / 100)
    if not (0 < scene.emissivity <= 1 and 0 < scene.window_transmission <= 1 and scene.distance >= 0):
        raise ValueError("impossible settings")
    return Calibration(*numbers("3f", 0x58), *numbers("if", 0x308), *numbers("5f", 0x70)), scene
