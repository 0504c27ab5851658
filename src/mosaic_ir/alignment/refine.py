"""Improving a guess, and scoring it. Each cell of the view votes on every small shift; the transform takes the most votes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from mosaic_ir.alignment.edges import Shot
from mosaic_ir.alignment.search import shared_view
from mosaic_ir.geometry import translation

Motion = Literal["similarity", "affine", "homography"]
K = dict(cell=24, reach=8, damp=0.5, power=1.0, side=176)

# What may be added to the identity, for coordinates that run from -1 to 1.
_UNIT = np.eye(9).reshape(9, 3, 3)
_STEPS = np.array(
    [
        _UNIT[2],
        _UNIT[5],
        _UNIT[0] + _UNIT[4],
        _UNIT[3] - _UNIT[1],
        _UNIT[0] - _UNIT[4],
        _UNIT[1] + _UNIT[3],
        _UNIT[6],
        _UNIT[7],
    ]
)
_FREEDOMS = {"similarity": 4, "affine": 6, "homography": 8}


class Fit(NamedTuple):
    thermal_from_rgb: np.ndarray
    score: float  # the agreement of the edges, in standard deviations of what chance gives


def refine(shots: Sequence[Shot], guess: np.ndarray, side: int = 0, motion: Motion = "similarity") -> Fit:
    """The best fit within a few pixels of `guess`, on a grid of about side x side pixels over the shared view."""
    side = side or K["side"]
    cell, reach = K["cell"], K["reach"]
    low, high = shared_view(guess, shots[0])
    extent = (high - low).clip(1)
    scale = min(side / np.sqrt(extent.prod()), 3 * side / extent.max())
    columns, rows = np.rint(extent * scale / cell).clip(1).astype(int)
    grid_hw = rows * cell + 2 * reach, columns * cell + 2 * reach
    middle = translation(*(np.array(grid_hw[::-1]) - 1) / 2)
    centred_from_thermal = np.diag([scale, scale, 1]) @ translation(*-(low + high) / 2)
    grid_from_thermal = middle @ centred_from_thermal

    window = cell + 2 * reach
    spectra = np.zeros((rows, columns, window, window), np.complex64)
    for shot in shots:
        cells = shot.thermal.edges(grid_from_thermal, grid_hw)[reach:-reach, reach:-reach]
        cells = cells.reshape(rows, cell, columns, cell).swapaxes(1, 2)
        around = sliding_window_view(shot.rgb.edges(grid_from_thermal @ guess, grid_hw), (window, window))
        spectra += fft.fft2(around[::cell, ::cell]) * fft.fft2(cells, (window, window)).conj()
    votes = fft.ifft2(spectra).real[..., : 2 * reach + 1, : 2 * reach + 1].reshape(-1, 2 * reach + 1, 2 * reach + 1)
    # A cell with one long line agrees at many shifts. Dividing by its spread leaves it a small say.
    spread = np.sqrt(np.square(votes).mean(axis=(1, 2)))
    weights = 1 / (spread + K["damp"] * spread.mean() + 1e-6) ** K["power"]
    votes *= (weights / (np.linalg.norm(weights * spread) + 1e-6))[:, None, None]

    centres = (np.mgrid[:rows, :columns].reshape(2, -1)[::-1].T - [(columns - 1) / 2, (rows - 1) / 2]) * cell
    moved, score = _climb(votes, centres, _FREEDOMS[motion], side / 2)
    matrix = np.linalg.inv(moved @ centred_from_thermal) @ centred_from_thermal @ guess
    return Fit(matrix / matrix[2, 2], score)


def _climb(votes: np.ndarray, centres: np.ndarray, freedoms: int, radius: float) -> tuple[np.ndarray, float]:
    """The transform of the cells' centres whose shifts collect the most votes, by a shrinking pattern search."""
    reach = votes.shape[1] // 2
    to_pixels = np.diag([radius, radius, 1])
    steps = to_pixels @ _STEPS[:freedoms] @ np.linalg.inv(to_pixels) / radius  # each moves the rim by about a pixel
    pattern = np.array([p for p in product((0, -1, 1), repeat=freedoms) if freedoms == 4 or np.count_nonzero(p) <= 2])
    moves = np.tensordot(pattern, steps, 1)
    points = np.vstack([centres.T, np.ones(len(centres))])
    sheet = np.pad(votes, ((0, 0), (1, 1), (1, 1))).reshape(-1, 2 * reach + 3)
    origins = np.arange(len(centres)) * (2 * reach + 3)
    best, stride = np.eye(3), 2.0
    for _ in range(40):
        trials = best + stride * moves
        mapped = trials @ points
        x, y = ((mapped[:, :2] / mapped[:, 2:] - centres.T).clip(-reach - 1, reach + 1) + reach + 1).swapaxes(0, 1)
        totals = cv2.remap(sheet, np.float32(x), np.float32(y + origins), cv2.INTER_CUBIC).sum(axis=1)
        best = trials[totals.argmax()]
        if totals.argmax() == 0 and (stride := stride / 2) < 0.1:
            break
    return best, float(totals.max())
