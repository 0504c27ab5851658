"""The picture that detections.json names for a frame. Its size and boxes are given in that picture's pixels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mosaic_ir.formats.bands import header_of
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.sources.pairing import Match

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class NamedFile:
    name: str
    size_hw: SizeHW
    is_visible: bool = False  # it is the visible band; otherwise it covers the grid
    is_written: bool = False  # the input shows neither band as it was read, so the grid is written as a picture

    @classmethod
    def of(cls, pair: Pair, match: Match | None = None, side_by_side: bool = False) -> NamedFile:
        """`match` is None for a frame of a video, and for a pair that no file holds."""
        name = pair.file_name or f"{pair.name}.png"
        if pair.rgb is not None and not side_by_side and (match is None or len(match.files) == 2 or not pair.thermal):
            return cls(name, (pair.rgb.shape[0], pair.rgb.shape[1]), is_visible=True)
        if match is None:
            return cls(name, pair.size_hw)
        assert pair.thermal
        # A camera's JPEG often shows its sensor's frame enlarged, and sometimes turned.
        header, (rows, columns) = header_of(match.files[0]), pair.thermal.values.shape
        height, width = header.size_hw[:: -1 if header.orientation > 4 else 1]
        if height * columns == width * rows and not side_by_side:
            return cls(name, (height, width))
        return cls(f"frames/{pair.name}.jpg", pair.size_hw, is_written=True)

    def box(self, pair: Pair, on_grid: Box) -> Box:
        size_xyxy = np.tile(self.size_hw[::-1], 2)
        scaled = np.multiply(on_grid, size_xyxy) / np.tile(pair.size_hw[::-1], 2)
        return rounded((pair.boxes_to_rgb(on_grid)[0] if self.is_visible else scaled).clip(0, size_xyxy))


def rounded(xyxy: np.ndarray) -> Box:
    left, top, right, bottom = (round(float(edge), 2) for edge in xyxy)
    return left, top, right, bottom
