"""Proposals from patches of both bands, matched by correlation. They find what is too faint to give keypoints."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from operator import iadd

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mosaic_ir.geometry import translation
from mosaic_ir.stitching.placing.evidence import FAINT, Evidence, level_from_working, warp
from mosaic_ir.stitching.placing.positions import Expectation

PATCH, STEP = 11, 4  # in quarter-size pixels, as is all else here
SLACK = 3  # across which a patch may stray from the common shift


def search(
    a: Evidence, b: Evidence, angle: float = 0, zoom: float = 1, count: int = 1, near: Expectation | None = None
) -> Iterator[np.ndarray]:
    """Guesses at a_from_b for one turn and zoom: each patch of b looks everywhere in a, and all vote on the shift."""
    height, width = b.levels[2][0].shape
    turned_from_b = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), angle, zoom), [0, 0, 1]])
    turned = [warp(band, turned_from_b, (height, width)) for band in b.levels[2]]
    scores = reduce(iadd, map(_scores, a.levels[2], turned))
    rows, columns, *places = scores.shape
    votes, voters = np.zeros((2, places[0] + height, places[1] + width), np.float32)
    for row, column in np.ndindex(rows, columns):
        score = cv2.dilate(scores[row, column], np.ones((SLACK, SLACK), np.uint8))
        shifts = np.s_[height - STEP * row :, width - STEP * column :]
        votes[shifts][: places[0], : places[1]] += score - score.mean()
        voters[shifts][: places[0], : places[1]] += 1
    votes = cv2.GaussianBlur(votes / np.sqrt(voters + 0.1 * rows * columns), (0, 0), 1)
    if near:
        down, across = np.ogrid[: len(votes), : votes.shape[1]]
        (a_height, a_width), half_side = a.levels[2][0].shape, max(a.size_hw) / 8
        shifts_xy = (across - (width + a_width) / 2 + 1j * (down - (height + a_height) / 2)) / half_side
        votes[np.abs(shifts_xy - near.shift) > near.tolerance] = 0
    quarter = level_from_working(2)
    for _ in range(count):
        _, most, _, (x, y) = cv2.minMaxLoc(votes)
        if most <= 0:
            return
        yield np.linalg.inv(quarter) @ translation(x - width, y - height) @ turned_from_b @ quarter
        cv2.circle(votes, (x, y), 5, 0, cv2.FILLED)


def _scores(band_a: np.ndarray, band_b: np.ndarray) -> np.ndarray:
    """Each patch of b at each place in a. The fourth power lets a few good matches outvote many fair ones."""
    scores = np.tensordot(_cut(band_b, STEP), _cut(band_a, 1), (2, 2))
    np.maximum(scores, 0, out=scores)
    return np.square(np.square(scores, out=scores), out=scores)


def _cut(band: np.ndarray, step: int) -> np.ndarray:
    """Patches (rows, columns, pixels) as vectors of at most unit length."""
    windows = sliding_window_view(np.pad(band, 3), (PATCH, PATCH))[::step, ::step]
    descriptors = windows.reshape(*windows.shape[:2], -1)
    return descriptors / np.sqrt(np.einsum("...i,...i", descriptors, descriptors) + FAINT * PATCH**2)[..., None]
