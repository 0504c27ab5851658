"""One frame of a file, with what the file declares about it."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

_UNIT_WORDS = {
    "celsius": r"c|℃|celsius|centigrade",
    "fahrenheit": r"f|℉|fahrenheit",
    "kelvin": r"k|kelvins?",
    "counts": r"counts?|dn|raw",
}


class Raster(NamedTuple):
    pixels: np.ndarray  # (H, W) or (H, W, C), in the type that the file stores
    valid: np.ndarray | None = None  # (H, W) bool, where the file declares gaps
    unit: str | None = None


def unit_named(text: str) -> str | None:
    """The unit that this text is a spelling of, such as degC or °F."""
    word = re.sub(r"deg(ree)?s?|[\s_°º\ufffd]", "", text.lower())
    return next((unit for unit, pattern in _UNIT_WORDS.items() if re.fullmatch(pattern, word)), None)
