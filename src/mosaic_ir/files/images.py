"""Picture files, known by their content and kept at their full depth."""

from __future__ import annotations

import io
import struct
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mosaic_ir.errors import MosaicError
from mosaic_ir.files.writing import write_bytes
from mosaic_ir.geometry import SizeHW
from mosaic_ir.limits import MAX_FILE_BYTES, MAX_PIXELS, check_pixels

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm"})

_ORIENTATION_TAG = 0x0112
# For each EXIF orientation: whether to mirror, and then how many quarter turns to the left.
_UPRIGHT = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise MosaicError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB for one picture. Cut it up.")
        return path.read_bytes()
    except OSError as error:
        raise MosaicError(f"cannot read {path}: {error.strerror}. Check the path.") from error


def read_image(path: str | Path) -> np.ndarray:
    """(H, W) or (H, W, C) in RGB(A) order, upright, in the type that the file stores."""
    return decode_image(read_file(Path(path)), path)


def decode_image(data: bytes, name: object) -> np.ndarray:
    size_hw, orientation = read_header(data, name)
    check_pixels(name, *size_hw)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise MosaicError(f"{name} is damaged or cut short. Copy it from its source again.")
    if pixels.shape[2:] in ((3,), (4,)):
        pixels[..., 0], pixels[..., 2] = pixels[..., 2].copy(), pixels[..., 0].copy()  # cvtColor knows few types
    return upright(pixels, orientation)


def read_header(data: bytes, name: object) -> tuple[SizeHW, int]:
    """The stored size and the EXIF orientation, without decoding a pixel."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as image:
            # The base method reads only the header; PNG's own would decode the picture. OpenCV turns a TIFF itself.
            exif = {} if image.format == "TIFF" else Image.Image.getexif(image)
            return (image.height, image.width), exif.get(_ORIENTATION_TAG, 1)
    except Image.DecompressionBombError as error:
        raise MosaicError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Shrink it.") from error
    except (OSError, ValueError, SyntaxError, struct.error) as error:
        if data.startswith((b"II*\0", b"MM\0*")):  # Pillow knows fewer kinds of TIFF than OpenCV, such as float64
            return (0, 0), 1
        raise MosaicError(f"{name} is damaged or is no picture. Give a JPEG, PNG, TIFF, BMP or WebP file.") from error


def upright(pixels: np.ndarray, exif_orientation: int) -> np.ndarray:
    mirror, turns = _UPRIGHT.get(exif_orientation, (False, 0))
    return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if mirror else pixels, turns))


def encode_image(pixels: np.ndarray, suffix: str, quality: int = 92) -> bytes:
    """Grey, RGB or RGBA pixels as the file that `suffix` names. A bool map becomes 0 and 255."""
    suffix = suffix.lower()
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * 255
    deep = {".tif": ("uint16", "float32"), ".tiff": ("uint16", "float32"), ".png": ("uint16",)}.get(suffix, ())
    if suffix not in IMAGE_SUFFIXES or pixels.dtype.name not in ("uint8", *deep):
        raise MosaicError(f"a {suffix} file cannot hold {pixels.dtype} pixels. Use .png, or .tiff for float32.")
    if pixels.ndim == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA if pixels.shape[2] == 4 else cv2.COLOR_RGB2BGR)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix in (".jpg", ".jpeg") else []
    done, data = cv2.imencode(suffix, pixels, options)
    if not done:
        raise MosaicError(f"a {suffix} file cannot hold a picture of {pixels.shape[1]}x{pixels.shape[0]}. Use .png.")
    return data.tobytes()


def write_image(path: Path, pixels: np.ndarray, quality: int = 92) -> None:
    write_bytes(path, encode_image(pixels, path.suffix, quality))
