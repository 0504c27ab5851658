"""How well two views are placed: against the true homography, and by how their overlap agrees."""

from __future__ import annotations

import cv2
import numpy as np

from mosaic_ir.geometry import SizeHW, corners, project

WORST_CORNER = 50.0  # pixels: one wild answer must not set the mean
RIGHT, NEAR = 2.0, 8.0  # pixels of overlap error
BEST_PSNR = 100.0


def corner_error(estimate: np.ndarray, truth: np.ndarray, size_hw: SizeHW) -> float:
    """The mean distance between where two a_from_b put the corners of b."""
    return _distance(estimate, truth, corners(size_hw))


def overlap_error(estimate: np.ndarray, truth: np.ndarray, size_hw: SizeHW) -> float:
    """The same over the part of b that truly lies on a. Both views are of `size_hw`."""
    grid = np.mgrid[: size_hw[1] : 8, : size_hw[0] : 8].reshape(2, -1).T
    landed = project(truth, grid)
    return _distance(estimate, truth, grid[((landed >= 0) & (landed < size_hw[::-1])).all(axis=1)])


def _distance(estimate: np.ndarray, truth: np.ndarray, points: np.ndarray) -> float:
    return float(np.linalg.norm(project(estimate, points) - project(truth, points), axis=1).mean())


def overlap_likeness(a: np.ndarray, b: np.ndarray, a_from_b: np.ndarray) -> tuple[float, float]:
    """PSNR and SSIM of pictures from 0 to 255, where b lands on a. With no overlap to judge, both are 0.

    Counting the black outside the overlap, as is often done, would reward a smaller overlap.
    """
    size_wh, first = a.shape[1::-1], a.astype(np.float64)
    second = cv2.warpPerspective(b.astype(np.float64), a_from_b, size_wh)
    shared = cv2.warpPerspective(np.ones(b.shape[:2], np.float32), a_from_b, size_wh) > 0.999
    inner = cv2.erode(shared.astype(np.uint8), np.ones((11, 11), np.uint8), borderValue=(0,)) > 0
    if not inner.any():
        return 0.0, 0.0
    squared = max(np.square(first - second)[shared].mean() / 255**2, 10 ** (-BEST_PSNR / 10))

    def mean(picture: np.ndarray) -> np.ndarray:  # the window and constants of Wang et al.
        return cv2.GaussianBlur(picture, (11, 11), 1.5)[inner]

    x, y, floor, spread_floor = mean(first), mean(second), (0.01 * 255) ** 2, (0.03 * 255) ** 2
    level = (2 * x * y + floor) / (x * x + y * y + floor)
    spreads = mean(first * first + second * second) - x * x - y * y
    structure = (2 * (mean(first * second) - x * y) + spread_floor) / (spreads + spread_floor)
    return float(-10 * np.log10(squared)), float((level * structure).mean())


def placement_scores(a: np.ndarray, b: np.ndarray, estimate: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Every metric for one pair of views. The mean of the first two over many pairs is a share."""
    size_hw = b.shape[0], b.shape[1]
    error, (psnr, ssim) = overlap_error(estimate, truth, size_hw), overlap_likeness(a, b, estimate)
    return {
        "within 2 px": float(error < RIGHT),
        "within 8 px": float(error <= NEAR),
        "corner error": float(np.fmin(corner_error(estimate, truth, size_hw), WORST_CORNER)),
        "PSNR": psnr,
        "SSIM": ssim,
    }
