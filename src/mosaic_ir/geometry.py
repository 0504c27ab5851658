"""Planar transforms. Points are (x, y) with pixel centres on integers; a transform is named dst_from_src."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

SizeHW = tuple[int, int]


def project(dst_from_src: ArrayLike, points_xy: ArrayLike) -> np.ndarray:
    """Map points (..., 2) through a 3x3 matrix."""
    matrix = np.asarray(dst_from_src, np.float64)
    mapped = np.asarray(points_xy, np.float64) @ matrix[:, :2].T + matrix[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def translation(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def resizing(src_hw: SizeHW, dst_hw: SizeHW) -> np.ndarray:
    """The dst_from_src of cv2.resize, which keeps the outer edges in place."""
    y, x = np.divide(dst_hw, src_hw)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def corners(size_hw: SizeHW) -> np.ndarray:
    """The centres of the four corner pixels, clockwise from the top left."""
    bottom, right = np.subtract(size_hw, 1)
    return np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], np.float64)


def pixel_grid(size_hw: SizeHW) -> np.ndarray:
    """The (x, y) of every pixel, as (H, W, 2)."""
    return np.dstack(np.meshgrid(np.arange(size_hw[1]), np.arange(size_hw[0])))


def box_areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def box_intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area (N, M) that each xyxy box of `a` shares with each of `b`."""
    low, high = np.maximum(a[:, None, :2], b[:, :2]), np.minimum(a[:, None, 2:], b[:, 2:])
    return (high - low).clip(0).prod(axis=-1)


def box_ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    shared = box_intersections(a, b)
    return shared / np.maximum(box_areas(a)[:, None] + box_areas(b) - shared, 1e-9)
