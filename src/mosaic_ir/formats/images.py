"""Picture files, known by their content and kept at their full depth."""

from __future__ import annotations

import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, TAGS

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats import tiff
from mosaic_ir.formats.kinds import IMAGE_SUFFIXES, TIFF, cannot_read, read_head, refusal
from mosaic_ir.formats.raster import Raster
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.geometry import SizeHW
from mosaic_ir.limits import MAX_FILE_BYTES, MAX_GRID_SIDE, MAX_PIXELS, check_pixels

_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "PPM")
_RARE_JPEG = re.compile(rb"\xff(\xf7\0[\x0b\x11]|[\xc1-\xc3]\0[\x0b\x11][\x09-\x10])")  # by its frame header
# For each EXIF orientation: whether to mirror, and then how many quarter turns to the left.
_UPRIGHT = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # damage is reported once, in our words


@dataclass(frozen=True)
class Header:
    size_hw: SizeHW  # as stored, before any rotation
    orientation: int = 1
    focal_35mm: float | None = None  # the equivalent focal length, digital zoom included
    make: str = ""
    segments: tuple[tuple[str, bytes], ...] = ()  # a JPEG's ("APP1", payload), in order


def read_file(path: Path) -> bytes:
    with _open(path) as file:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise MosaicError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MB for one picture. Cut it up.")
        return file.read()


def read_header(path: Path) -> Header:
    if refused := refusal(path, "picture"):
        raise refused
    with _open(path) as file:
        return _parse_header(file, path)


def read_image(path: str | Path) -> np.ndarray:
    """(H, W) or (H, W, C) in RGB(A) order, upright, in the type that the file stores."""
    return read_raster(Path(path), read_header(Path(path))).pixels


def read_raster(path: Path, header: Header, page: int = 0, reduced: bool = False) -> Raster:
    if not read_head(path).startswith(TIFF):
        return Raster(decode_image(read_file(path), path, header, reduced))
    pixels, valid, unit = tiff.read_page(path, page)
    turn = header.orientation
    return Raster(upright(pixels, turn), None if valid is None else upright(valid, turn), unit)


def decode_image(data: bytes, name: object, header: Header | None = None, reduced: bool = False) -> np.ndarray:
    """Any picture but a TIFF. `reduced` lets a JPEG be halved while it stays as large as a pair's grid can be."""
    header = header or _parse_header(io.BytesIO(data), name)
    with _damage_refused(name):
        if data.startswith(b"\xff\xd8"):  # OpenCV would fill what is missing of a JPEG with grey
            with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
                if reduced:
                    image.draft(None, (MAX_GRID_SIDE, 1) if image.width > image.height else (1, MAX_GRID_SIDE))
                pixels = np.array(image if image.mode in ("L", "RGB") else image.convert("RGB"))
        else:
            pixels = _decode_deep(data)
    return upright(pixels, header.orientation)


def _decode_deep(data: bytes) -> np.ndarray:
    cut_short = data.startswith(b"\x89PNG") and data.rfind(b"IEND") < 0  # libpng would print a line of its own
    pixels = None if cut_short else cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("no picture")
    if pixels.shape[2:] in ((3,), (4,)):
        pixels[..., 0], pixels[..., 2] = pixels[..., 2].copy(), pixels[..., 0].copy()  # cvtColor knows few types
    return pixels


def _parse_header(file: IO[bytes], name: object) -> Header:
    is_tiff, segments = file.read(4) in TIFF, ()
    file.seek(0)
    if is_tiff:
        tags = tiff.first_tags(file, name)
    else:
        with _damage_refused(name):
            image = _open_picture(file, name)
            exif = Image.Image.getexif(image)  # PNG's own method would decode the picture
            tags = {TAGS.get(tag, ""): value for tag, value in (dict(exif) | exif.get_ifd(IFD.Exif)).items()}
            tags["size_hw"], segments = (image.height, image.width), tuple(getattr(image, "applist", ()))
    check_pixels(name, *tags["size_hw"])
    focal = _positive(tags.get("FocalLengthIn35mmFilm"))
    return Header(
        tags["size_hw"],
        int(_positive(tags.get("Orientation")) or 1),
        focal and focal * max(1, _positive(tags.get("DigitalZoomRatio")) or 1),
        str(tags.get("Make") or ""),
        segments,
    )


def _open_picture(file: IO[bytes], name: object) -> Image.Image:
    try:
        return Image.open(file, formats=_FORMATS)
    except Image.UnidentifiedImageError:
        file.seek(0)
        if _RARE_JPEG.search(file.read(1 << 18)):
            raise MosaicError(
                f"{name} is a JPEG of over 8 bits or a JPEG-LS, which is not read. Convert it to PNG or TIFF."
            ) from None
        raise


def _positive(tag: Any) -> float | None:
    if isinstance(tag, tuple) and len(tag) == 2 and all(isinstance(part, int) for part in tag):  # a TIFF's fraction
        tag = tag[0] / (tag[1] or np.inf)
    return float(tag) if isinstance(tag, Real) and 0 < float(tag) < 1e6 else None


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise cannot_read(path, error) from error


@contextmanager
def _damage_refused(name: object) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError as error:
        raise MosaicError(f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Shrink it.") from error
    except (OSError, ValueError, SyntaxError, LookupError, TypeError, struct.error, cv2.error) as error:
        if isinstance(error, cv2.error) and error.code == cv2.Error.StsNoMem:
            raise
        raise MosaicError(f"{name} is damaged or cut short. Copy it again.") from error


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
