"""Tiled GeoTIFF with overviews, written without ever holding the whole picture."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import IO, Any
from xml.sax.saxutils import escape

import numpy as np
import tifffile
from numpy.typing import ArrayLike

from mosaic_ir.formats.tiff import UNIT_PREFIX
from mosaic_ir.formats.writing import whole_file
from mosaic_ir.geometry import SizeHW

TILE = 256
_SPARSE_PIXELS = 500_000_000  # above this, empty tiles are left out, which GDAL reads but photo viewers do not
_PIXEL_SCALE, _TIE_POINT, _GEO_KEYS, _GDAL_METADATA, _GDAL_NO_DATA = 33550, 33922, 34735, 42112, 42113


@dataclass(frozen=True)
class Grid:
    """North-up square pixels, in a projection whose unit is the metre."""

    epsg: int
    west: float  # the outer edges of the first pixel
    north: float
    pixel: float
    size_hw: SizeHW

    def to_ground(self, xy: ArrayLike) -> np.ndarray:
        return np.add(xy, 0.5) * [self.pixel, -self.pixel] + [self.west, self.north]

    def to_pixels(self, ground: ArrayLike) -> np.ndarray:
        return np.subtract(ground, [self.west, self.north]) / [self.pixel, -self.pixel] - 0.5


def write_values(path: Path, grid: Grid, tiles: Iterable[np.ndarray | None], unit: str) -> None:
    """One float32 band. Tiles are (TILE, TILE, 1), row by row; NaN, or None for a whole tile, is no data."""
    item = f'<Item name="UNITTYPE" sample="0" role="unittype">{escape(unit)}</Item>'
    tags = [(_GDAL_METADATA, "s", 0, f"<GDALMetadata>{item}</GDALMetadata>")]
    _write(path, grid, tiles, colour=False, tags=tags, description=UNIT_PREFIX + unit)


def write_colours(path: Path, grid: Grid, tiles: Iterable[np.ndarray | None]) -> None:
    """Bytes of red, green, blue and alpha, from float tiles (TILE, TILE, 3) that are otherwise as above."""
    _write(path, grid, tiles, colour=True, tags=[], description=None)


def read_overview(path: Path, longest_side: int) -> np.ndarray:
    """The finest level that is no larger than this. Its last row and column may reach past the picture's edge."""
    with tifffile.TiffFile(path) as file:
        return next(page for page in file.pages if max(page.shape[:2]) <= max(longest_side, TILE)).asarray()


def read_window(path: Path, left: int, top: int, side: int) -> np.ndarray:
    """A square of the values at full size, from only the tiles that it touches. NaN outside the picture."""
    window = np.full((side + 2 * TILE,) * 2, np.nan, np.float32)  # with room for whole tiles
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        down, across = page.chunked
        rows = range(max(top // TILE, 0), min((top + side - 1) // TILE + 1, down))
        columns = range(max(left // TILE, 0), min((left + side - 1) // TILE + 1, across))
        for row, column in product(rows, columns):
            index = row * across + column
            if size := page.databytecounts[index]:
                file.filehandle.seek(page.dataoffsets[index])
                tile = page.decode(file.filehandle.read(size), index)[0]
                y, x = (row + 1) * TILE - top, (column + 1) * TILE - left
                window[y : y + TILE, x : x + TILE] = np.reshape(np.asarray(tile), (TILE, TILE))
        height, width = page.shape
    window = window[TILE:-TILE, TILE:-TILE]
    window[max(height - top, 0) :] = window[:, max(width - left, 0) :] = np.nan
    return window


def _write(
    path: Path, grid: Grid, tiles: Iterable[np.ndarray | None], colour: bool, tags: list[Any], description: str | None
) -> None:
    # The keys say: a projected system, pixels are areas, and the system's code.
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, grid.epsg)
    tags = [
        (_PIXEL_SCALE, "d", 3, (grid.pixel, grid.pixel, 0)),
        (_TIE_POINT, "d", 6, (0, 0, 0, grid.west, grid.north, 0)),
        (_GEO_KEYS, "H", len(keys), keys),
        *tags,
    ]
    no_data: list[Any] = [] if colour else [(_GDAL_NO_DATA, "s", 0, "nan")]
    layout: dict[str, Any] = {"dtype": "uint8", "photometric": "rgb", "extrasamples": ["unassalpha"]}
    height, width = grid.size_hw
    with (
        whole_file(path) as draft,
        tifffile.TiffWriter(draft, bigtiff=height * width > 600_000_000) as file,
        tempfile.TemporaryFile(dir=draft.parent) as spool,
    ):
        for level in range(((max(height, width) - 1) // TILE).bit_length() + 1):
            halves = _Halves(spool, (height, width))
            stored = _stored(halves.keeping(tiles), colour, sparse=height * width > _SPARSE_PIXELS)
            file.write(
                stored,
                shape=(height, width, 4) if colour else (height, width),
                tile=(TILE, TILE),
                compression="zlib",
                compressionargs={"level": 1},
                predictor=True,
                subfiletype=int(level > 0),
                description=None if level else description,
                software="MOSAIC",
                metadata=None,
                extratags=no_data if level else tags + no_data,
                maxworkers=1,
                **(layout if colour else {"dtype": "float32", "photometric": "minisblack"}),
            )
            next(iter(tiles), None)  # tifffile stops at the last tile, before their maker has finished
            tiles, height, width = halves.joined(), -(-height // 2), -(-width // 2)


class _Halves:
    """One level's tiles at half their size, waiting in a file to become the next level."""

    def __init__(self, spool: IO[bytes], size_hw: SizeHW) -> None:
        self._spool, self._counts = spool, [-(-side // TILE) for side in size_hw]
        self._places: dict[tuple[int, int], int] = {}

    def keeping(self, tiles: Iterable[np.ndarray | None]) -> Iterator[np.ndarray | None]:
        for index, tile in enumerate(tiles):
            if tile is not None:
                self._places[divmod(index, self._counts[1])] = self._spool.seek(0, 2)
                np.save(self._spool, _halved(tile))
            yield tile

    def joined(self) -> Iterator[np.ndarray | None]:
        for row, column in product(*(range(0, count, 2) for count in self._counts)):
            tile = None
            for down, right in product((0, 1), repeat=2):
                if (place := self._places.get((row + down, column + right))) is not None:
                    self._spool.seek(place)
                    half = np.load(self._spool)
                    tile = np.full((TILE, TILE, half.shape[2]), np.nan, np.float32) if tile is None else tile
                    tile.reshape(2, TILE // 2, 2, TILE // 2, -1)[down, :, right] = half
            yield tile


def _halved(tile: np.ndarray) -> np.ndarray:
    quarters = np.array([tile[row::2, column::2] for row, column in product((0, 1), repeat=2)])
    known = np.isfinite(quarters)
    with np.errstate(invalid="ignore"):
        return np.where(known, quarters, 0).sum(axis=0) / known.sum(axis=0, dtype=np.float32)


def _stored(tiles: Iterable[np.ndarray | None], colour: bool, sparse: bool) -> Iterator[np.ndarray | None]:
    for index, tile in enumerate(tiles):
        if tile is None and not (sparse and index):  # tifffile needs the first
            tile = np.full((TILE, TILE, 3 if colour else 1), np.nan, np.float32)
        if tile is not None and colour:
            tile = np.dstack([np.nan_to_num(tile) + 0.5, 255 * np.isfinite(tile[..., 0])]).astype(np.uint8)
        yield tile
