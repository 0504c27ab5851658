"""FLIR's radiometric JPEG: an FFF container, spread over APP1 segments."""

from __future__ import annotations

import struct

import cv2
import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.flir.records import (
    CAMERA,
    PHOTO,
    PICTURE_START,
    PLACEMENT,
    RAW_FRAME,
    damage_refused,
    measure,
    split_records,
)
from mosaic_ir.formats.images import Header, decode_image, upright
from mosaic_ir.formats.radiometry import AS_RECORDED, Overrides, saturation_note
from mosaic_ir.rig import Rig
from mosaic_ir.thermal import Thermal


def is_flir(header: Header) -> bool:
    return bool(_parts(header))


class FlirFile:
    def __init__(self, header: Header, name: object) -> None:
        self._name, self._orientation = name, header.orientation
        with damage_refused(self._name):
            self._records = split_records(_join(_parts(header)))

    def thermal(self, overrides: Overrides = AS_RECORDED) -> Thermal:
        """Degrees Celsius, by the settings in the file unless others are given."""
        if RAW_FRAME not in self._records:
            raise MosaicError(
                f"{self._name} is a FLIR picture that holds no sensor frame. Set the camera to save radiometric JPEGs."
            )
        with damage_refused(self._name):
            degrees, used = measure(self._records[RAW_FRAME], self._records[CAMERA], overrides, self._name)
        degrees = upright(degrees, self._orientation)
        return Thermal(degrees, "celsius", used, "FLIR radiometric JPEG", note=saturation_note(degrees))

    def photo(self) -> np.ndarray | None:
        if PHOTO not in self._records:
            return None
        with damage_refused(self._name):
            data = bytes(self._records[PHOTO][PICTURE_START:])
            pixels = decode_image(data, f"the photo in {self._name}")
            if pixels.dtype != np.uint8 or pixels.ndim == 2:
                pixels = cv2.cvtColor(pixels.astype(np.uint8, casting="safe"), cv2.COLOR_GRAY2RGB)
            elif data.startswith(b"\x89PNG"):  # its channels are Y, Cb and Cr
                pixels = cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
        return upright(pixels, self._orientation)

    def rig(self, photo: np.ndarray, thermal: Thermal) -> Rig | None:
        """Where the camera says that the thermal frame lies in the photo."""
        if PLACEMENT not in self._records:
            return None
        with damage_refused(self._name):
            width_ratio, *offset_xy = struct.unpack_from("<fhh", self._records[PLACEMENT])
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
