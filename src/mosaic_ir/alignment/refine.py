"""Improving a guess, and scoring it. Each cell of the view votes on every small shift, and the most votes win."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from mosaic_ir.alignment.edges import Shot
from mosaic_ir.alignment.search import shared_view
from mosaic_ir.geometry import corners, project, translation

Motion = Literal["similarity", "affine", "lens", "free"]

_CELL, _REACH = 24, 8  # grid pixels: a cell's side, and the largest shift that it votes on

# What a fit may add to the identity, for coordinates from -1 to 1: shifts, scale, turn, stretch, shear and two tilts.
_ENTRY = np.eye(9).reshape(9, 3, 3)
_SIMILARITY = _ENTRY[2], _ENTRY[5], _ENTRY[0] + _ENTRY[4], _ENTRY[3] - _ENTRY[1]
_STEPS = np.array([*_SIMILARITY, _ENTRY[0] - _ENTRY[4], _ENTRY[1] + _ENTRY[3], _ENTRY[6], _ENTRY[7]])
_BULGE = 8  # the lens's distortion is the ninth freedom
_FREEDOMS = {"similarity": range(4), "affine": range(6), "lens": (*range(4), _BULGE), "free": range(9)}


class Fit(NamedTuple):
    thermal_from_rgb: np.ndarray
    distortion: float = 0.0
    score: float = 0.0  # the agreement of the edges, in standard deviations of what chance gives
    unmoved: float = 0.0  # the score of the guess that this was refined from


def refine(shots: Sequence[Shot], guess: Fit, side: int = 176, motion: Motion = "similarity") -> Fit:
    """The best fit within a few pixels of `guess`, on a grid of about side x side pixels over the shared view."""
    low, high = shared_view(guess.thermal_from_rgb, shots[0])
    extent = (high - low).clip(1)
    side = min(side, max(96, round(1.6 * np.sqrt(extent.prod()))))  # a small sensor has no finer detail to offer
    scale = min(side / np.sqrt(extent.prod()), 3 * side / extent.max())
    columns, rows = np.rint(extent * scale / _CELL).clip(1).astype(int)
    centred_from_thermal = np.diag([scale, scale, 1]) @ translation(*-(low + high) / 2)
    votes = _votes(shots, guess, centred_from_thermal, rows, columns)

    centres = (np.mgrid[:rows, :columns].reshape(2, -1)[::-1].T - [(columns - 1) / 2, (rows - 1) / 2]) * _CELL
    half_frame = corners(shots[0].thermal.size_hw)[2] / 2
    outward, rim = centres - project(centred_from_thermal, half_frame), scale * np.linalg.norm(half_frame)
    bulge = outward * np.square(outward / rim).sum(axis=1, keepdims=True) / rim  # a pixel at the frame's corners
    moved, bulged, score = _climb(votes, centres, bulge, motion, side / 2)
    matrix = np.linalg.inv(moved @ centred_from_thermal) @ centred_from_thermal @ guess.thermal_from_rgb
    distortion = float(np.clip(guess.distortion - bulged / rim, -0.4, 0.2))
    return Fit(matrix / matrix[2, 2], distortion, score, float(votes[:, _REACH, _REACH].sum()))


def _votes(shots: Sequence[Shot], guess: Fit, centred_from_thermal: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """(cells, shifts, shifts), scaled so that chance gives a sum over the cells a standard deviation of 1."""
    window, shifts = _CELL + 2 * _REACH, 2 * _REACH + 1
    grid_hw = rows * _CELL + 2 * _REACH, columns * _CELL + 2 * _REACH
    grid_from_thermal = translation(*corners(grid_hw)[2] / 2) @ centred_from_thermal
    spectra = np.zeros((rows, columns, window, window), np.complex64)
    for shot in shots:
        cells = shot.thermal.edges(grid_from_thermal, grid_hw, guess.distortion)[_REACH:-_REACH, _REACH:-_REACH]
        cells = cells.reshape(rows, _CELL, columns, _CELL).swapaxes(1, 2)
        visible = shot.rgb.edges(grid_from_thermal @ guess.thermal_from_rgb, grid_hw)
        around = sliding_window_view(visible, (window, window))[::_CELL, ::_CELL]
        spectra += fft.fft2(around) * fft.fft2(cells, (window, window)).conj()
    votes = fft.ifft2(spectra).real[..., :shifts, :shifts].reshape(-1, shifts, shifts)
    # A cell with one long line agrees at many shifts, so dividing by its spread leaves it a small say.
    # The spread is taken after pooling: many frames of one still scene are no more evidence than one.
    spread = np.sqrt(np.square(votes).mean(axis=(1, 2)))
    weights = 1 / (spread + spread.mean() / 2 + 1e-3)
    return votes * (weights / (np.linalg.norm(weights * spread) + 1e-3))[:, None, None]


def _climb(
    votes: np.ndarray, centres: np.ndarray, bulge: np.ndarray, motion: Motion, radius: float
) -> tuple[np.ndarray, float, float]:
    """The transform and the bulge that move the cells onto the most votes, and their sum, by a pattern search."""
    to_pixels = np.diag([radius, radius, 1])
    steps = to_pixels @ _STEPS @ np.linalg.inv(to_pixels) / radius  # each moves the rim by about a pixel
    sheet = np.pad(votes, ((0, 0), (1, 1), (1, 1))).reshape(-1, 2 * _REACH + 3)  # the cells one below the other
    tops = np.arange(len(centres)) * sheet.shape[1]
    best, stride = np.zeros(9), 2.0
    for _ in range(40):
        trials = best + stride * _pattern(motion)
        matrices = np.eye(3) + np.tensordot(trials[:, :_BULGE], steps, 1)
        mapped = matrices[..., :2] @ (centres.T + trials[:, _BULGE, None, None] * bulge.T) + matrices[..., 2:]
        shifts = (mapped[:, :2] / mapped[:, 2:] - centres.T).clip(-_REACH - 1, _REACH + 1)
        x, y = (shifts + _REACH + 1).swapaxes(0, 1)
        totals = cv2.remap(sheet, x.astype(np.float32), (y + tops).astype(np.float32), cv2.INTER_CUBIC).sum(axis=1)
        winner = totals.argmax()
        best = trials[winner]
        if winner == 0 and (stride := stride / 2) < 0.1:
            break
    return matrices[winner], best[_BULGE], float(totals[winner])


@cache
def _pattern(motion: Motion) -> np.ndarray:
    """(trials, 9): no move first, then every way to step along up to four freedoms at once, or two of the nine."""
    freedoms = _FREEDOMS[motion]
    ways = np.array(list(product((0, -1, 1), repeat=len(freedoms))))
    ways = ways[np.count_nonzero(ways, axis=1) <= (2 if motion == "free" else 4)]
    return ways @ np.eye(9)[list(freedoms)]
