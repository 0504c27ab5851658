"""An uncooled sensor drifts, and its corners read differently from its centre. Overlaps show both."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import sparse
from scipy.ndimage import map_coordinates
from scipy.sparse.linalg import spsolve

from mosaic_ir.geometry import SizeHW, pixel_grid, project, resizing
from mosaic_ir.mapping.camera import View

THUMBNAIL_HW = (32, 40)
FEWEST_FOR_SHADING = 8  # frames; in fewer, the scene would pass for shading
_SAMPLES_HW = (8, 10)
_TILT_STIFFNESS = 5  # as many samples say that a frame has no tilt of its own
_DEGREE = 6
# The powers of x and y in each term of the shading. None is constant, so the shading's mean is 0.
_TERMS = np.array([(total - y, y) for total in range(1, _DEGREE + 1) for y in range(total + 1)])


@dataclass(frozen=True, eq=False)
class Levelling:
    drift: np.ndarray  # (N,) for each frame, with a mean of 0, which keeps the flight's overall level
    terms: np.ndarray  # of the shading
    tilts: np.ndarray  # (N, 2) that each frame adds to the shading, from its middle to its right and its lower edge

    def own(self, index: int, size_hw: SizeHW) -> np.ndarray:
        """One frame's drift and tilt."""
        across, down = (np.linspace(-1, 1, side, dtype=np.float32) for side in size_hw[::-1])
        right, lower = self.tilts[index].tolist()
        return float(self.drift[index]) + right * across + lower * down[:, None]

    def shading(self, size_hw: SizeHW) -> np.ndarray:
        small_hw = min(size_hw[0], 128), min(size_hw[1], 160)
        small = _basis(pixel_grid(small_hw), small_hw) @ self.terms
        return cv2.resize(small.astype(np.float32), size_hw[::-1])


def thumbnail(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, THUMBNAIL_HW[::-1], interpolation=cv2.INTER_AREA)


def level(views: Sequence[View], thumbnails: Sequence[np.ndarray], pairs: Sequence[tuple[int, int]]) -> Levelling:
    """Solve `recorded = ground + drift[frame] + shading[pixel] + tilt[frame] @ pixel` by robust least squares."""
    count = len(views)
    samples = [_overlap(pair, views, thumbnails) for pair in pairs]
    sizes = [len(gaps) for gaps, *_ in samples]
    if not sum(sizes):
        return Levelling(np.zeros(count), np.zeros(len(_TERMS)), np.zeros((count, 2)))
    gaps, terms, places = (np.concatenate(part) for part in zip(*samples, strict=True))
    frames = np.repeat(pairs, sizes, axis=0)
    offsets = _differences(frames, count)

    expected, stiffness = _expected_shading(views, thumbnails, 1e-4 * len(gaps) + 1)
    # Frames that overlap nothing take the drift of those before and after.
    steps = _differences(np.column_stack([np.arange(count - 1), np.arange(1, count)]), count)
    steady = 1e-3 * steps.T @ steps + 1e-7 * sparse.eye_array(count)

    weights = np.ones(len(gaps), np.float32)
    for _ in range(5):
        weighted = sparse.diags_array(weights) @ offsets
        mixed = sparse.csr_array(weighted.T @ terms)
        own = sparse.csr_array(terms.T @ (terms * weights[:, None]) + stiffness)
        normal = sparse.block_array([[weighted.T @ offsets + steady, mixed], [mixed.T, own]], format="csc")
        solved = spsolve(normal, np.r_[weighted.T @ gaps, terms.T @ (weights * gaps) + stiffness @ expected])
        drift, shading = solved[:count], solved[count:]
        misses = gaps - offsets @ drift - terms @ shading.astype(np.float32)
        weights = _weights(misses)

    # Wind and turns cool one side of the camera. Solved last, or the tilts could trade with the shading's curvature.
    exact = np.array([view.is_exact for view in views])  # elsewhere, misplaced ground would pass for a tilt
    slopes = (_differences(frames, count, places[..., axis] * exact[frames]) for axis in range(2))
    per_frame = sparse.hstack([offsets, *slopes], format="csr")
    held = sparse.block_diag([steady, _TILT_STIFFNESS * sparse.eye_array(2 * count)])
    weights = np.ones_like(weights)  # a tilted frame has counted as an outlier so far
    for _ in range(5):
        weighted = sparse.diags_array(weights) @ per_frame
        solved = spsolve((weighted.T @ per_frame + held).tocsc(), weighted.T @ misses)
        weights = _weights(misses - per_frame @ solved)
    drift = drift + solved[:count]
    return Levelling(drift - drift.mean(), shading, solved[count:].reshape(2, count).T)


def _weights(misses: np.ndarray) -> np.ndarray:
    return (1 / (1 + (misses / (4 * np.median(np.abs(misses)) + 1e-9)) ** 2)).astype(np.float32)


def _expected_shading(
    views: Sequence[View], thumbnails: Sequence[np.ndarray], weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """What overlaps leave open is settled by these terms, and by the matrix that weighs a departure from them."""
    terms, spread = np.zeros(len(_TERMS)), np.eye(len(_TERMS))
    if len(views) < FEWEST_FOR_SHADING:
        return terms, 1e12 * spread
    # A lens is round, so what strips show along their way holds across it too.
    pixels = pixel_grid(THUMBNAIL_HW).reshape(-1, 2)
    outward = (views[0].lens.centre * (pixels / pixels.mean(axis=0) - 1)) ** 2 / views[0].lens.half_diagonal ** 2
    rings = outward.sum(axis=1, keepdims=True) ** [1, 2, 3]
    round_terms = np.linalg.lstsq(_basis(pixels, THUMBNAIL_HW), rings - rings.mean(axis=0))[0]
    spread += 1000 * round_terms @ round_terms.T
    # Unless the frames face different ways, overlaps cannot tell a tilt of the shading from a ramp over the map.
    headings = np.array([view.ground_from_ray for view in views])[:, :2, 0] @ [1, 1j]
    if abs(headings.mean()) > 0.7:
        terms[:2], spread[:2], spread[:, :2] = _usual_tilt(thumbnails), 0, 0
        spread[0, 0] = spread[1, 1] = 1e-9
    return terms, weight * np.linalg.inv(spread)


def _overlap(
    pair: tuple[int, int], views: Sequence[View], thumbnails: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where two frames see the same ground: how their values and shading terms differ, and its place in each."""
    a, b = (views[index] for index in pair)
    size_hw = a.lens.size_hw
    in_a = project(resizing(_SAMPLES_HW, size_hw), pixel_grid(_SAMPLES_HW)).reshape(-1, 2)
    both = np.array([in_a, b.to_pixels(a.to_ground(in_a))])
    both = project(resizing(size_hw, THUMBNAIL_HW), both[:, b.lens.margin(both[1]) > 0])
    pictures = [thumbnails[index] for index in pair]
    if "position" in (a.basis, b.basis):  # they may be a row of modules apart, so only broad levels compare
        pictures = [cv2.GaussianBlur(picture, (0, 0), 2) for picture in pictures]
        both = both[:, ((both > 2) & (both < np.subtract(THUMBNAIL_HW[::-1], 3))).all(axis=(0, 2))]
    first, second = (
        map_coordinates(picture, xy.T[::-1], order=1, cval=np.nan) for picture, xy in zip(pictures, both, strict=True)
    )
    known = np.isfinite(first - second)
    terms = _basis(both[:, known], THUMBNAIL_HW)
    return (
        (first - second)[known],
        (terms[0] - terms[1]).astype(np.float32),
        terms[..., :2].swapaxes(0, 1).astype(np.float32),
    )


def _usual_tilt(thumbnails: Sequence[np.ndarray]) -> np.ndarray:
    """The median of the frames' slopes along x and y, as far as it stands out from what the scenes add."""
    plane = np.dstack([_basis(pixel_grid(THUMBNAIL_HW), THUMBNAIL_HW)[..., :2], np.ones(THUMBNAIL_HW)])
    slopes = np.array(
        [np.linalg.lstsq(plane[np.isfinite(each)], each[np.isfinite(each)])[0][:2] for each in thumbnails]
    )
    usual = np.median(slopes, axis=0)
    # Neighbouring frames show much the same scene, so only about one in four counts.
    doubt = 1.86 * np.median(np.abs(slopes - usual), axis=0) / np.sqrt(len(slopes) / 4)
    return usual * (1 - (doubt / np.maximum(np.abs(usual), doubt + 1e-12)) ** 2)


def _basis(xy: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    powers = legvander((2 * xy + 1) / size_hw[::-1] - 1, _DEGREE)
    return powers[..., 0, _TERMS[:, 0]] * powers[..., 1, _TERMS[:, 1]]


def _differences(pairs: np.ndarray, count: int, factors: np.ndarray | float = 1) -> sparse.csr_array:
    """The matrix that takes each pair's second item from its first, each times its factor."""
    signs = (np.tile(np.array([1, -1], np.float32), (len(pairs), 1)) * factors).ravel()
    return sparse.csr_array((signs, (np.repeat(np.arange(len(pairs)), 2), pairs.ravel())), (len(pairs), count))
