"""The coarse search: every shift at once by FFT, for each scale and angle, summed over the pairs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy import fft

from mosaic_ir.alignment.edges import Band, Shot
from mosaic_ir.geometry import SizeHW, corners, project, translation

MAX_VIEW_RATIO = 5.0  # between the widths of the two fields of view, either way round
_SIDE = 88  # the narrower view is searched at about this many pixels squared, on a canvas twice as wide
# Steps that move the rim of that view by under two pixels.
_RATIOS = np.exp(np.arange(0, np.log(MAX_VIEW_RATIO), 0.04))
_DEGREES = (-2.2, 0, 2.2)
_CANDIDATES = 12


def find_candidates(
    shots: Sequence[Shot], zooms: tuple[float, float] = (0, np.inf), degrees: Sequence[float] = _DEGREES
) -> list[np.ndarray]:
    """Distinct guesses at thermal_from_rgb, the likeliest first. `zooms` bounds `Rig.zoom`."""
    visible, thermal = zip(*shots, strict=True)
    same_view = np.sqrt(np.prod(visible[0].size_hw) / np.prod(thermal[0].size_hw))
    narrower = [ratio for ratio in _RATIOS if zooms[0] <= same_view / ratio <= zooms[1]]
    wider = [ratio for ratio in _RATIOS[1:] if zooms[0] <= same_view * ratio <= zooms[1]]
    peaks = list(_peaks(thermal, visible, narrower, degrees))
    peaks += [(height, np.linalg.inv(matrix)) for height, matrix in _peaks(visible, thermal, wider, degrees)]
    found: list[np.ndarray] = []
    for _, matrix in sorted(peaks, key=lambda peak: -peak[0]):
        if all(disagreement(matrix, other, shots[0]) > 0.04 for other in found):
            found.append(matrix)
        if len(found) == _CANDIDATES:
            break
    return found


def shared_view(thermal_from_rgb: np.ndarray, shot: Shot) -> tuple[np.ndarray, np.ndarray]:
    """The top left and bottom right of what both cameras see, in thermal pixels."""
    outline, last = project(thermal_from_rgb, corners(shot.rgb.size_hw)), corners(shot.thermal.size_hw)[2]
    return outline.min(axis=0).clip(0, last), outline.max(axis=0).clip(0, last)


def disagreement(first: np.ndarray, second: np.ndarray, shot: Shot) -> float:
    """How far apart two thermal_from_rgb put the scene, on average, as a share of the shared view's longer side."""
    low, high = shared_view(first, shot)
    points = low + (high - low) * (0.15 + 0.7 * corners((2, 2)))
    moved = project(second @ np.linalg.inv(first), points) - points
    return float(np.linalg.norm(moved, axis=1).mean() / max(*(high - low), 1))


def _peaks(
    narrow: Sequence[Band], wide: Sequence[Band], ratios: Sequence[float], degrees: Sequence[float]
) -> Iterator[tuple[float, np.ndarray]]:
    """(height, narrow_from_wide) where the narrow view fits into a view `ratio` times as wide."""
    if not ratios:
        return
    narrow_hw, wide_hw = np.array(narrow[0].size_hw), np.array(wide[0].size_hw)
    scale = _SIDE / np.sqrt(narrow_hw.prod())
    height, width = (fft.next_fast_len(int(2 * side * scale) + 1, real=True) for side in narrow_hw)
    canvas_hw = height, width
    placings = [_centred(narrow[0].size_hw, canvas_hw, scale, angle) for angle in degrees]
    templates = [fft.fft2([band.edges(placing, canvas_hw) for placing in placings]).conj() for band in narrow]
    for ratio in ratios:
        wide_scale = ratio * _SIDE / np.sqrt(wide_hw.prod())
        canvas_from_wide = _centred(wide[0].size_hw, canvas_hw, wide_scale)
        spectra = sum(
            template * fft.fft2(band.edges(canvas_from_wide, canvas_hw))
            for template, band in zip(templates, wide, strict=True)
        )
        # The narrow view may stick out of the wide one by a quarter of its size.
        slack = np.abs(wide_hw * wide_scale - narrow_hw * scale) / 2 + narrow_hw * scale / 4
        reach_y, reach_x = np.minimum(slack, (canvas_hw - narrow_hw * scale) / 2).astype(int)
        rows, columns = np.arange(-reach_y, reach_y + 1), np.arange(-reach_x, reach_x + 1)
        scores = fft.ifft(fft.ifft(spectra, axis=1)[:, rows], axis=2).real[..., columns]
        scores = scores / (scores.std() + 1e-9)
        for placing, score in zip(placings, scores, strict=True):
            score = np.ascontiguousarray(score)
            for _ in range(2):
                _, peak, _, (x, y) = cv2.minMaxLoc(score)
                yield peak, np.linalg.inv(placing) @ translation(reach_x - x, reach_y - y) @ canvas_from_wide
                cv2.circle(score, (x, y), 4, 0, -1)


def _centred(band_hw: SizeHW, canvas_hw: SizeHW, scale: float, degrees: float = 0) -> np.ndarray:
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, scale), [0, 0, 1]])
    return translation(*corners(canvas_hw)[2] / 2) @ turn @ translation(*-corners(band_hw)[2] / 2)
