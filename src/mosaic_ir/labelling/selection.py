"""Which frames are worth a person's time: those that differ from each other, and that the model is unsure of."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from mosaic_ir.pair import Pair
from mosaic_ir.results import Detections
from mosaic_ir.thermal import to_display

GLANCE_WH = (32, 24)
SAME_WITHIN = 6  # grey levels: frames that differ by no more in any cell of their glances are one frame
MOST_WEIGHT = 3  # how much further away than a sure frame the least sure one counts


def glance(pair: Pair) -> np.ndarray:
    """Both bands of an aligned pair, too small to show noise."""
    visible = None if pair.rgb is None else cv2.cvtColor(pair.rgb, cv2.COLOR_RGB2GRAY)
    thermal = to_display(pair.thermal.values) if pair.thermal else None
    bands = (np.zeros((1, 1), np.uint8) if band is None else band for band in (visible, thermal))
    return np.concatenate([cv2.resize(band, GLANCE_WH, interpolation=cv2.INTER_AREA).ravel() for band in bands])


def uncertainty(found: Detections) -> float:
    """The number of boxes that could go either way. One with a score of 0.5 counts fully."""
    return float((4 * found.scores * (1 - found.scores)).sum())


def choose(
    glances: Sequence[np.ndarray],
    count: int,
    uncertainties: Sequence[float] | None = None,
    known: Sequence[np.ndarray] = (),
) -> list[int]:
    """Up to `count` indices, in order. Each next frame is the furthest from those chosen and the `known` ones.

    This is the greedy core set of Sener and Savarese (2018), with distances weighted by uncertainty.
    """
    if not len(glances):
        return []
    points = np.array(glances, np.float32)
    doubts = np.zeros(len(points)) if uncertainties is None else np.array(uncertainties)
    weights = 1 + (MOST_WEIGHT - 1) * doubts / max(doubts.max(), 1)
    nearest = np.full(len(points), 255.0)

    def take(point: np.ndarray) -> None:
        apart = np.abs(points - point)
        distances = np.sqrt(np.einsum("ij,ij->i", apart, apart) / apart.shape[1])
        np.minimum(nearest, distances * (apart.max(axis=1) > SAME_WITHIN), out=nearest)

    for point in known:
        take(point)
    chosen: list[int] = []
    while len(chosen) < count and nearest.any():
        chosen.append(int((nearest * weights).argmax()))
        take(points[chosen[-1]])
    return sorted(chosen)
