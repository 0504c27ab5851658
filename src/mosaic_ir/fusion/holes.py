"""Pixels without data, filled so that no filter takes their rim for an edge."""

from __future__ import annotations

import cv2
import numpy as np


def fill_holes(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each unknown pixel takes the nearest known one's value, or zero if none is known."""
    if known.all():
        return values
    if not known.any():
        return np.zeros_like(values)
    holes = (~known).astype(np.uint8)
    nearest = cv2.distanceTransformWithLabels(holes, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1] - 1
    return values[known][nearest]
