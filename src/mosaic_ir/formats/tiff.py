"""TIFF as cameras and mapping tools write it: stacks, declared no-data, alpha, masks, scales and units."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.kinds import cannot_read
from mosaic_ir.formats.raster import Raster, unit_named
from mosaic_ir.limits import check_pixels

UNIT_PREFIX = "mosaic thermal unit: "  # of the description in files that we write
_GDAL_METADATA, _GDAL_NODATA, _DNG_VERSION = 42112, 42113, 50706
_PRINT_AND_VIDEO: dict[tuple[int, int], str] = {(PHOTOMETRIC.SEPARATED, 4): "CMYK", (PHOTOMETRIC.YCBCR, 3): "YCbCr"}
_GDAL_ITEM = re.compile(r'<Item[^>]* sample="(\d+)" role="(\w+)"[^>]*>([^<]*)')

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it warns of every camera's private tags


class _Place(NamedTuple):
    offset: int  # of the page's tags; 0 where the file ends before them
    mask: int = 0  # the offset of the page that masks it
    later: int = 0  # frames after that page's own, where a long stack has tags for its first only


def first_tags(file: IO[bytes], name: object) -> dict[str, Any]:
    with _opened(file, name) as tiff:
        page = tiff.pages.first
        exif = page.tags.valueof("ExifTag")
        tags = {tag: page.tags.valueof(tag) for tag in ("Orientation", "Make")}
        return (
            (exif if isinstance(exif, dict) else {}) | tags | {"size_hw": (int(page.imagelength), int(page.imagewidth))}
        )


def count_pages(path: Path) -> int:
    return len(_places_of(path))


def read_page(path: Path, number: int = 0) -> Raster:
    """As stored, before any rotation."""
    place = _places_of(path)[number]
    with _opened(path, path) as tiff:
        page = _page_at(tiff, place.offset)
        check_pixels(path, page.imagelength, page.imagewidth * max(1, page.samplesperpixel // 4))
        pixels = _decode(tiff, page, place, path)
        if pixels.ndim < 2 or not pixels.size:
            raise ValueError("no pixels")
        valid = _page_at(tiff, place.mask).asarray() > 0 if place.mask else np.ones(pixels.shape[:2], bool)
        # A stack's first page speaks for all.
        declared = {
            code: page.tags.valueof(code) or tiff.pages.first.tags.valueof(code)
            for code in (_GDAL_METADATA, _GDAL_NODATA)
        }
        items = {(int(band), role): text for band, role, text in _GDAL_ITEM.findall(declared[_GDAL_METADATA] or "")}
        band = 0
        if pixels.ndim == 3 and page.photometric == PHOTOMETRIC.MINISBLACK:
            pixels, band, opaque = _one_band(pixels, page, items, path)
            valid &= opaque
        if pixels.shape[2:] not in ((), (3,), (4,)):
            raise MosaicError(f"{path} has {pixels.shape[2]} channels. Save it as one band, as RGB or as RGBA.")
        if no_data := str(declared[_GDAL_NODATA] or "").strip():
            with np.errstate(over="ignore"):  # a bare float is compared in the pixels' own precision
                valid &= np.atleast_3d(pixels != float(no_data.replace(",", ".")))[..., :3].any(axis=2)
        scale, offset = float(items.get((band, "scale"), 1)), float(items.get((band, "offset"), 0))
        if (scale, offset) != (1, 0) and pixels.ndim == 2:
            pixels = pixels * scale + offset
        description = tiff.pages.first.description
        own = description.removeprefix(UNIT_PREFIX) if description.startswith(UNIT_PREFIX) else None
        return Raster(pixels, None if valid.all() else valid, own or unit_named(items.get((band, "unittype"), "")))


def _decode(tiff: TiffFile, page: TiffPage, place: _Place, path: Path) -> np.ndarray:
    if _DNG_VERSION in tiff.pages.first.tags or page.photometric == PHOTOMETRIC.CFA:
        raise MosaicError(f"{path} is a camera's raw photo, which is not read. Convert it to JPEG, PNG or TIFF.")
    if page.compression != 1 and page.compression not in TIFF.DECOMPRESSORS:
        kind = getattr(page.compression, "name", page.compression)
        raise MosaicError(f"{path} is a TIFF of compression {kind}, which is not read. Save it with LZW or Deflate.")
    if page.dtype is None or page.dtype.kind not in "uifb" or page.imagedepth > 1:
        raise MosaicError(f"{path} is a TIFF of complex or unusual samples, which is not read. Save it as float32.")
    if place.later:
        tiff.filehandle.seek(page.dataoffsets[0] + place.later * page.nbytes)
        return tiff.filehandle.read_array(tiff.byteorder + page.dtype.char, page.size).reshape(page.shape)
    pixels = page.asarray(maxworkers=1)
    pixels = np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels
    pixels = pixels.astype(np.float32) if pixels.dtype == np.float16 else pixels
    return _as_shown(pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels, page, path)


def _as_shown(pixels: np.ndarray, page: TiffPage, path: Path) -> np.ndarray:
    """Grey or RGB. Deep values stay as they are, whatever colours the file suggests for them."""
    model, shallow = page.photometric, pixels.dtype == np.uint8
    if model in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) or (pixels.ndim == 2 and not shallow):
        return pixels
    if model == PHOTOMETRIC.MINISWHITE and shallow:
        return 255 - pixels
    if model == PHOTOMETRIC.PALETTE and pixels.ndim == 2 and page.colormap is not None:
        return (page.colormap.T >> 8).astype(np.uint8)[pixels]
    if model == PHOTOMETRIC.YCBCR and page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG):
        return pixels  # the JPEG decoder has made it RGB
    if shallow and (mode := _PRINT_AND_VIDEO.get((model, page.samplesperpixel))):
        return np.array(Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes()).convert("RGB"))
    raise MosaicError(
        f"{path} is a TIFF in {getattr(model, 'name', model)} colours, which is not read. Save it as RGB."
    )


def _one_band(
    pixels: np.ndarray, page: TiffPage, items: dict[tuple[int, str], str], path: Path
) -> tuple[np.ndarray, int, np.ndarray | bool]:
    """Of several bands that are not called colours: the picture, its band's number, and where alpha shows it."""
    count, last = pixels.shape[2], pixels[..., -1]
    if pixels.dtype == np.uint8 and count in (3, 4):
        return pixels, 0, True
    declared = page.extrasamples[-1:] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    alpha = declared or (last.max() in (1, 255, 65535) and np.mean((last == 0) | (last == last.max())) > 0.9)
    opaque, count = (last > 0, count - 1) if alpha else (True, count)
    named = [band for band in range(count) if re.search("(?i)thermal|lwir|temp", items.get((band, "description"), ""))]
    if len(named) == 1 or all(np.array_equal(pixels[..., 0], pixels[..., b], equal_nan=True) for b in range(1, count)):
        band = named[0] if named else 0
        return pixels[..., band], band, opaque
    if count == 3 and pixels.dtype == np.uint16 and alpha:  # mapping tools call only 8-bit bands colours
        return pixels, 0, True
    raise MosaicError(
        f"{path} has {count} bands, and names none of them thermal. Save that band alone, as `gdal_translate -b` does."
    )


def _places_of(path: Path) -> list[_Place]:
    try:
        state = path.stat()
    except OSError as error:
        raise cannot_read(path, error) from error
    return _places(path, state.st_size, state.st_mtime_ns)


@lru_cache(4)  # each page links to the next, so a stack would otherwise be walked once for every frame
def _places(path: Path, *_state: int) -> list[_Place]:
    """Overviews, thumbnails and masks are no frames."""
    places: list[_Place] = []
    with _opened(path, path) as tiff:
        first = tiff.pages.first
        for page in tiff.pages:
            assert isinstance(page, TiffPage)
            if page.is_mask and not page.is_reduced and places:
                places[-1] = places[-1]._replace(mask=page.offset)
            elif not (page.is_reduced or page.is_mask):
                places.append(_Place(page.offset))
        places = places or [_Place(first.offset)]
        if len(places) == 1 and (tiff.is_imagej or tiff.is_shaped) and (series := tiff.series[0]).is_truncated:
            return [places[0]._replace(later=later) for later in range(series.size // first.size)]
        tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
        link = int.from_bytes(tiff.filehandle.read(tiff.tiff.offsetsize), "big" if tiff.byteorder == ">" else "little")
        stack = len(places) > 1 or tiff.is_imagej or tiff.is_shaped  # some cameras leave a lone page's link unset
        return [*places, _Place(0)] if link and stack else places


def _page_at(tiff: TiffFile, offset: int) -> TiffPage:
    if not offset:
        raise ValueError("the stack breaks off")
    if offset == tiff.pages.first.offset:
        return tiff.pages.first
    tiff.filehandle.seek(offset)
    return TiffPage(tiff, index=1)


@contextmanager
def _opened(file: Path | IO[bytes], name: object) -> Iterator[TiffFile]:
    try:
        with TiffFile(file) as tiff:
            yield tiff
    except (MosaicError, MemoryError):
        raise
    except Exception as error:  # each of the codecs has errors of its own
        raise MosaicError(f"{name} is damaged or cut short. Copy it again.") from error
