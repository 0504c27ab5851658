"""Rows of status words that a sensor sends above or below its picture: Lepton's, Boson's, InfiRay's and others."""

from __future__ import annotations

import numpy as np

_MOST_ROWS = 4
_CLEAR = 8  # times the usual difference between neighbouring rows


def picture_rows(pixels: np.ndarray) -> slice:
    """All rows, unless the frame is a few taller than a sensor of its width and those few are no part of the scene."""
    height, width = pixels.shape[:2]
    sensor_heights = (width * 3 / 4, width * 4 / 5, 256 if width == 336 else height)
    extra = next(
        (height - int(rows) for rows in sensor_heights if 0 < height - rows <= _MOST_ROWS and rows % 4 == 0), 0
    )
    if not extra or width < 80 or pixels.dtype.kind == "f":
        return slice(None)
    rows = np.atleast_3d(pixels)[..., 0].astype(np.float32)
    # Most status words are 0, while some writers fill only the start of a row.
    steps = np.quantile(np.abs(np.diff(rows, axis=0)), 0.8, axis=1)
    usual = np.quantile(steps, 0.9) + 1
    above, below = steps[extra - 1], steps[-extra]
    if max(above, below) < _CLEAR * usual:
        return slice(None)
    return slice(extra, None) if above > below else slice(-extra)
