"""Pictures for people."""

from __future__ import annotations

import cv2
import numpy as np


def shrink(picture: np.ndarray, side: int, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
    """The picture with no side longer than `side`."""
    height, width = picture.shape[:2]
    scale = side / max(height, width)
    if scale >= 1:
        return picture
    return cv2.resize(
        picture, (max(1, round(width * scale)), max(1, round(height * scale))), interpolation=interpolation
    )


def heat_picture(display: np.ndarray) -> np.ndarray:
    """A thermal frame from `thermal.to_display`, in colours whose lightness rises with it."""
    return cv2.cvtColor(cv2.applyColorMap(display, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)
