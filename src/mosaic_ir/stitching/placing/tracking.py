"""From a rough guess to one within a pixel: patches look around where it puts them, and pull together."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mosaic_ir.geometry import project, translation
from mosaic_ir.stitching.placing.evidence import FAINT, Evidence, level_from_working, warp
from mosaic_ir.stitching.placing.homography import gauss_newton_step, plausible, semidefinite

PATCH, STEP, MOST_PATCHES = 13, 7, 300
CERTAINTY = 14  # log-likelihood of a perfect match in one band: half a patch's independent samples
SHARED = 0.3  # patches overlap, so each counts for this much
DRAWS = 300


def track(a: Evidence, b: Evidence, guess: np.ndarray, radius: int) -> np.ndarray | None:
    """An a_from_b within `radius` half-size pixels of the guess.

    A patch keeps its whole map of scores, not only the peak: a kerb fixes one direction and leaves the other free.
    """
    points, scores = _look_around(a, b, guess, radius)
    if len(points) < 8:
        return None
    offsets = 2.0 * (np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T[:, ::-1])
    a_from_b = np.linalg.inv(_best_affine(points, scores, offsets)) @ guess
    squares = offsets[:, [0, 0, 1]] * offsets[:, [0, 1, 1]]
    for sigma in (3, 2.5, 2, 1.5, 1.5):
        if not plausible(a_from_b, a.size_hw, b.size_hw):
            return None
        in_b = project(np.linalg.inv(a_from_b), points)
        now = project(guess, in_b) - points
        # Where each patch believes it lies, given that the transform is about right.
        belief = scores + (now @ offsets.T - (offsets**2).sum(axis=1) / 2) / sigma**2
        belief = np.exp(belief - belief.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
        mean = belief @ offsets
        spread = belief @ squares - mean[:, [0, 0, 1]] * mean[:, [0, 1, 1]]
        pull = (now - mean) / sigma**2
        information = (
            semidefinite(*((np.array([1, 0, 1]) * sigma**2 - spread) / sigma**4).T)
            + 0.5 * pull[:, None] * pull[..., None]
        )
        weight = SHARED * (np.abs(now).max(axis=1) < 2 * radius - 1)
        a_from_b = gauss_newton_step(
            a_from_b, b.size_hw, in_b, weight[:, None, None] * information, weight[:, None] * pull
        )
    return a_from_b if plausible(a_from_b, a.size_hw, b.size_hw) else None


def _look_around(a: Evidence, b: Evidence, a_from_b: np.ndarray, radius: int) -> tuple[np.ndarray, np.ndarray]:
    """Patches' centres (N, 2) in a, and the log-likelihood (N, offsets) of each offset from where b puts them."""
    half = level_from_working(1)
    height, width = a.levels[1][0].shape
    pad, reach = PATCH // 2, radius + PATCH // 2
    padded_from_b = translation(reach, reach) @ half @ a_from_b @ np.linalg.inv(half)
    moving = np.stack([warp(band, padded_from_b, (height + 2 * reach, width + 2 * reach)) for band in b.levels[1]])
    points = np.mgrid[3 : width - 2 : STEP, 3 : height - 2 : STEP].reshape(2, -1).T
    points = points[moving[:, points[:, 1] + reach, points[:, 0] + reach].any(axis=0)]
    points = points[:: 1 + len(points) // MOST_PATCHES]
    scores = np.zeros((len(points), 2 * radius + 1, 2 * radius + 1), np.float32)
    for fixed, band in zip(a.levels[1], moving, strict=True) if len(points) else ():
        patches = sliding_window_view(np.pad(fixed, pad), (PATCH, PATCH))[points[:, 1], points[:, 0]]
        windows = sliding_window_view(band, (2 * reach + 1, 2 * reach + 1))[points[:, 1], points[:, 0]]
        scores += CERTAINTY * correlate(windows, patches).clip(0) ** 2
    return 2.0 * points, scores.reshape(len(points), (2 * radius + 1) ** 2)


def correlate(windows: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """The correlation (N, span, span) of square patches at every place in their square windows."""
    size, side = patches.shape[-1], windows.shape[-1]
    span = side - size + 1
    # Every row of a patch against every run of a window's row is one small matrix product; diagonals sum the rows.
    runs = sliding_window_view(windows, size, axis=2).reshape(-1, side * span, size)
    rows = (patches @ runs.transpose(0, 2, 1)).reshape(-1, size, side, span)
    products = sum(rows[:, row, row : row + span] for row in range(size))
    energy = cv2.sqrBoxFilter(windows.reshape(-1, side), cv2.CV_32F, (size, size), anchor=(0, 0), normalize=False)
    energy, floor = np.abs(energy.reshape(windows.shape)[:, :span, :span]), FAINT * size**2
    return products / np.sqrt((energy + floor) * ((patches**2).sum(axis=(1, 2), keepdims=True) + floor))


def _best_affine(points: np.ndarray, scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Of no change, and of changes that suit three patches' peaks, the one that all patches score highest."""
    odds = (scores.max(axis=1) - scores.mean(axis=1) + 1e-3).astype(np.float64) ** 2
    drawn = np.random.default_rng(0).choice(len(points), (DRAWS, 3), p=odds / odds.sum())
    centres, shifts = points[drawn], offsets[scores.argmax(axis=1)][drawn]
    middle, mean = centres.mean(axis=1, keepdims=True), shifts.mean(axis=1, keepdims=True)
    across = (centres - middle).transpose(0, 2, 1)
    slopes = np.linalg.solve(across @ (centres - middle) + 400 * np.eye(2), across @ (shifts - mean))
    changes = np.concatenate([slopes, mean - middle @ slopes], axis=1)  # (draws, 3, 2): (x, y, 1) to its offset
    changes[0] = 0
    span = round(np.sqrt(len(offsets)))
    x, y = np.rint(changes.transpose(2, 0, 1) @ np.vstack([points.T, np.ones(len(points))]) / 2).astype(int) + span // 2
    seen = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < span)
    gains = (scores - scores.mean(axis=1, keepdims=True))[np.arange(len(points)), (y * span + x) * seen] * seen
    return np.eye(3) + np.vstack([changes[gains.sum(axis=1).argmax()].T, [0, 0, 0]])
