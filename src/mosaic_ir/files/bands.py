"""From a file to a band."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.files.images import read_image
from mosaic_ir.thermal import Thermal


def read_rgb(path: str | Path) -> np.ndarray:
    pixels = read_image(path)
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else np.ascontiguousarray(pixels[..., :3])


def read_thermal(path: str | Path) -> Thermal:
    pixels = read_image(path)
    if pixels.ndim == 3:
        pixels = pixels[..., 3] if pixels.shape[2] == 4 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return Thermal.from_array(pixels)
