"""Pixels that say nothing about the scene: dead ones, stuck lines, and a border that stands for no data."""

from __future__ import annotations

import cv2
import numpy as np

_AROUND = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
_SPREAD = 1 / 8  # a lens spreads at least this share of a real point's rise onto a neighbour


def scene_values(values: np.ndarray) -> np.ndarray:
    """A copy with dead pixels and lines mended, and NaN wherever there is no data."""
    values = only_data(values)
    values[_padding(values)] = np.nan
    known = np.isfinite(values)
    if min(values.shape) < 5 or not known.any():
        return values
    filled = values if known.all() else np.where(known, values, np.median(values[known]))
    noise, level = noise_of(values), cv2.medianBlur(filled, 5)
    rise = filled - level
    beside = np.where(rise > 0, cv2.dilate(filled, _AROUND) - level, level - cv2.erode(filled, _AROUND))
    dead = known & (_SPREAD * np.abs(rise) > np.maximum(beside, 2 * noise))
    # Pixels stuck at one value give away their like, also where two lie side by side.
    stuck, counts = np.unique(values[dead], return_counts=True)
    for value in stuck[counts >= 3][[0, -1] if (counts >= 3).any() else []]:
        dead |= (values == value) & (np.abs(rise) > 16 * noise)
    values[dead] = level[dead]
    for lines in (values, values.T):
        _mend_rows(lines, noise)
    return values


def only_data(values: np.ndarray) -> np.ndarray:
    """A copy with NaN for infinity, and for the largest floats, which GIS tools write where there is no data."""
    return np.where(np.abs(values) < 1e15, values, np.float32(np.nan))


def without_spikes(values: np.ndarray) -> np.ndarray:
    """No pixel above all of its neighbours, so that it takes two to make a peak. No data is -inf."""
    values = np.nan_to_num(values, nan=-np.inf)
    return np.minimum(values, cv2.dilate(values, _AROUND, borderType=cv2.BORDER_REFLECT_101))


def noise_of(values: np.ndarray) -> float:
    """The deviation from pixel to pixel where the scene is smooth."""
    rows = values[:: max(1, len(values) // 64)]
    steps = np.abs(np.diff(rows, axis=1))
    steps = steps[np.isfinite(steps)]
    return float(np.median(steps)) if steps.size else 0.0


def _padding(values: np.ndarray) -> np.ndarray:
    """Undeclared no-data: one value that runs along the frame's edge, and ends without the blur of a lens."""
    edge = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    found, counts = np.unique(edge, return_counts=True)
    value, none = found[counts.argmax()], np.zeros(values.shape, bool)
    same = values == value
    if counts.max() < len(edge) / 10 or same.all() or not np.isfinite(value):
        return none
    labels = cv2.connectedComponents(same.view(np.uint8))[1]
    same &= np.isin(labels, np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]))
    away = cv2.distanceTransform((~same).view(np.uint8), cv2.DIST_C, 3)
    near, far = (values[(away == distance) & np.isfinite(values)] for distance in (1, 4))
    if not far.size or not near.size or not np.ptp(far):  # without noise it is a drawing, whose ground is even too
        return none
    abrupt = abs(np.median(near) - value) > 0.9 * abs(np.median(far) - value) > 4 * noise_of(values[~same][None])
    # A sensor that saturates gives an even area too, but that one is the warmest and lies in one place.
    plausible = value in (0, 65535) or value <= np.nanmin(values) or same[[0, 0, -1, -1], [0, -1, 0, -1]].all()
    return same if abrupt and plausible else none


def _mend_rows(values: np.ndarray, noise: float) -> None:
    """A row that differs from both neighbours along its whole length, while they do not differ from the next."""
    rows = np.pad(np.nan_to_num(values[:, :: max(1, values.shape[1] // 64)]), ((2, 2), (0, 0)), "reflect")
    above, below = rows[2:-2] - rows[1:-3], rows[2:-2] - rows[3:-1]
    step = np.where(above * below > 0, np.minimum(np.abs(above), np.abs(below)), 0)
    beyond = np.minimum(np.abs(rows[1:-3] - rows[:-4]), np.abs(rows[3:-1] - rows[4:]))
    for row in np.flatnonzero((_SPREAD * step > np.maximum(beyond, noise / 2)).mean(axis=1) > 0.8):
        values[row] = values[row - 1 if row else 1]
