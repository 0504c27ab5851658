"""Limits that lie well above real use. Past them the answer is a quick refusal, not a machine out of memory."""

from __future__ import annotations

from mosaic_ir.errors import MosaicError

MAX_PIXELS = 150_000_000  # of one frame
MAX_FILE_BYTES = 1 << 30  # of one picture; TIFFs and videos are read frame by frame and have no limit
MAX_TABLE_BYTES = 1 << 27  # of a CSV file, which takes ten times that in memory
MAX_VIEWS = 1000  # of one panorama
MAX_GRID_SIDE = 1920  # a thermal frame is enlarged towards a finer visible band only up to this


def check_pixels(name: object, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise MosaicError(
            f"{name} has {width}x{height} pixels, over the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Shrink it or cut it into parts."
        )


def check_views(count: int) -> None:
    if count > MAX_VIEWS:
        raise MosaicError(f"{count} views are over the limit of {MAX_VIEWS}. Stitch them in groups.")
