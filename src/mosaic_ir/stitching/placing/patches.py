"""Patches of both bands, matched by correlation. They find what is too faint to give keypoints."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mosaic_ir.geometry import project, translation
from mosaic_ir.stitching.placing.evidence import Evidence, level_from_working, warp
from mosaic_ir.stitching.placing.model import improve, plausible

SEARCH_PATCH = 11
TRACK_PATCH, TRACK_STEP = 13, 7
FAINT = 0.05  # added to the energy of each pixel, so that a blank patch matches nothing


def search(a: Evidence, b: Evidence, angle: float = 0, scale: float = 1, count: int = 3) -> Iterator[np.ndarray]:
    """Guesses at a_from_b near one turn and scale: every patch of b looks everywhere in a, and they vote."""
    height, width = b.levels[2][0].shape
    turned_from_b = np.vstack([cv2.getRotationMatrix2D((width / 2, height / 2), angle, scale), [0, 0, 1]])
    codes_a, points_a = _cut(a.levels[2], 1)
    codes_b, points_b = _cut([warp(band, turned_from_b, (height, width)) for band in b.levels[2]], 4)
    likeness = codes_b @ codes_a.T
    best = likeness.argmax(axis=1)
    strength = likeness[np.arange(len(best)), best]
    keep = strength > 0.25
    in_a, in_b, strength = points_a[best[keep]], points_b[keep], strength[keep]
    # Two matches agree when they move alike, give or take what a mild distortion does over the distance between them.
    shifts, places = ((points @ [1, 1j]).astype(np.complex64) for points in (in_a - in_b, in_b))
    agree = np.abs(shifts - shifts[:, None]) < 1.5 + 0.15 * np.abs(places - places[:, None]).clip(max=30)
    in_b = project(np.linalg.inv(turned_from_b), in_b)
    for _ in range(count):
        if not strength.any() or (group := agree[(agree @ strength**2).argmax()] & (strength > 0)).sum() < 3:
            return
        strength = np.where(group, 0, strength)
        similar, _ = cv2.estimateAffinePartial2D(4.0 * in_b[group], 4.0 * in_a[group], ransacReprojThreshold=6)
        if similar is not None:
            yield np.vstack([similar, [0, 0, 1]])


def track(a: Evidence, b: Evidence, a_from_b: np.ndarray, radius: int) -> np.ndarray | None:
    """Improve a guess by matching patches within `radius` half-size pixels of where it puts them."""
    half = level_from_working(1)
    height, width = a.levels[1][0].shape
    pad, reach = TRACK_PATCH // 2, radius + TRACK_PATCH // 2
    padded_from_b = translation(reach, reach) @ half @ a_from_b @ np.linalg.inv(half)
    moving = np.stack([warp(band, padded_from_b, (height + 2 * reach, width + 2 * reach)) for band in b.levels[1]])
    fixed = np.pad(np.stack(a.levels[1]), ((0, 0), (pad, pad), (pad, pad)))
    points = np.mgrid[3 : width - 2 : TRACK_STEP, 3 : height - 2 : TRACK_STEP].reshape(2, -1).T
    points = points[moving[:, points[:, 1] + reach, points[:, 0] + reach].any(axis=0)]
    if len(points) < 8:
        return None
    x, y = points[:: 1 + len(points) // 400].T
    span = 2 * radius + 1
    patches = sliding_window_view(fixed, (TRACK_PATCH, TRACK_PATCH), (1, 2))[:, y, x]
    windows = sliding_window_view(moving, (2 * reach + 1, 2 * reach + 1), (1, 2))[:, y, x]
    scores = _correlate(windows, patches)
    best = scores.reshape(len(x), -1).argmax(axis=1)
    strength = scores.reshape(len(x), -1).max(axis=1)
    shift = np.column_stack([best % span, best // span]) - radius
    keep = (np.abs(shift).max(axis=1) < radius) & (strength > 0.3)
    if keep.sum() < 6:
        return None
    in_a = 2.0 * np.column_stack([x, y])[keep]
    return _fit(a, b, a_from_b, in_a, project(np.linalg.inv(a_from_b), in_a + 2 * shift[keep]), strength[keep])


def _correlate(windows: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """Correlation (N, span, span) of patches (bands, N, P, P) across their windows, summed over the bands."""
    size, side = patches.shape[-1], windows.shape[-1]
    span = side - size + 1
    # Every row of a patch against every run of a window's row is one small matrix product; diagonals sum the rows.
    runs = (
        sliding_window_view(windows, size, axis=3)
        .transpose(1, 2, 3, 0, 4)
        .reshape(-1, side * span, len(windows) * size)
    )
    rows = (patches.transpose(1, 2, 0, 3).reshape(len(runs), size, -1) @ runs.transpose(0, 2, 1)).reshape(
        -1, size, side, span
    )
    products = sum(rows[:, row, row : row + span] for row in range(size))
    squares = (windows**2).sum(axis=0)
    energy = cv2.boxFilter(squares.reshape(-1, side), -1, (size, size), anchor=(0, 0), normalize=False)
    energy = np.abs(energy.reshape(squares.shape)[:, :span, :span])
    floor = FAINT * size**2
    return products / np.sqrt((energy + floor) * ((patches**2).sum(axis=(0, 2, 3))[:, None, None] + floor))


def _fit(
    a: Evidence, b: Evidence, guess: np.ndarray, in_a: np.ndarray, in_b: np.ndarray, strength: np.ndarray
) -> np.ndarray | None:
    affine, _ = cv2.estimateAffine2D(project(guess, in_b), in_a, ransacReprojThreshold=2.5, maxIters=300)
    if affine is None:
        return None
    a_from_b = np.vstack([affine, [0, 0, 1]]) @ guess
    if not plausible(a_from_b, a.size_hw, b.size_hw):
        return None
    for tolerance in (3.0, 2.5, 2.0, 2.0):
        miss = in_a - project(a_from_b, in_b)
        weight = strength**2 / (1 + (miss**2).sum(axis=1) / tolerance**2) ** 2
        a_from_b = improve(a_from_b, b.size_hw, in_b, weight[:, None, None] * np.eye(2), weight[:, None] * miss)
    return a_from_b if plausible(a_from_b, a.size_hw, b.size_hw) else None


def _cut(bands: list[np.ndarray], step: int) -> tuple[np.ndarray, np.ndarray]:
    """Patches of all bands as vectors of at most unit length, and their centres."""
    pad = 3
    padded = np.pad(np.dstack(bands), ((pad, pad), (pad, pad), (0, 0)))
    windows = sliding_window_view(padded, (SEARCH_PATCH, SEARCH_PATCH, len(bands)))[::step, ::step]
    codes = windows.reshape(-1, SEARCH_PATCH**2 * len(bands))
    y, x = np.indices(windows.shape[:2]).reshape(2, -1) * step + SEARCH_PATCH // 2 - pad
    length = np.sqrt(np.einsum("ij,ij->i", codes, codes) + FAINT * SEARCH_PATCH**2)
    return codes / length[:, None], np.column_stack([x, y]).astype(np.float64)
