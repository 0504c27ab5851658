"""The colours of classes and of temperatures, which are the same in every picture, on the page and in the PDF."""

from __future__ import annotations

import colorsys
import zlib
from functools import cache

import numpy as np

from mosaic_ir.formats.palettes import named_palette

PALETTES = ("inferno", "ironbow", "rainbow", "white-hot", "black-hot")

_COLOURS = {
    "person": (40, 235, 150),
    "car": (80, 180, 255),
    "bicycle": (255, 210, 60),
    "bike": (255, 210, 60),
    "hot spot": (255, 255, 255),
    "cold spot": (120, 220, 255),
    "spot": (140, 255, 140),
    "seam": (90, 255, 255),
    "salient": (60, 220, 255),
}
_VERDICTS = {  # as in "missed person"
    "missed": (255, 200, 40),
    "false": (255, 80, 110),
    "found": (90, 220, 150),
    "ignored": (190, 190, 190),
}


def colour_of(label: str) -> tuple[int, int, int]:
    if " " in label and (verdict := _VERDICTS.get(label.partition(" ")[0])):
        return verdict
    hue = zlib.crc32(label.encode(errors="replace")) % 360 / 360
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.6, 1))
    return _COLOURS.get(label.lower(), (red, green, blue))


@cache
def palette_colours(name: str) -> np.ndarray:
    """(256, 3) uint8, from cold to hot."""
    colours = named_palette("grey" if name.endswith("-hot") else name).colours.round().astype(np.uint8)
    return colours[::-1] if name == "black-hot" else colours
