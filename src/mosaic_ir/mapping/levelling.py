"""An uncooled sensor drifts, and its corners read differently from its centre. Overlaps show both."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import sparse
from scipy.ndimage import map_coordinates
from scipy.sparse.linalg import spsolve

from mosaic_ir.geometry import pixel_grid, project, resizing
from mosaic_ir.mapping.camera import View
from mosaic_ir.mapping.one_heading import face_one_way, settled, usual_tilt
from mosaic_ir.mapping.shading import SAMPLES_HW, TERMS, THUMBNAIL_HW, Levelling, basis, robust_weights

FEWEST_FOR_SHADING = 8  # frames; in fewer, the scene would pass for shading
_TILT_STIFFNESS = 5  # as many samples say that a frame has no tilt of its own


def level(views: Sequence[View], thumbnails: Sequence[np.ndarray], pairs: Sequence[tuple[int, int]]) -> Levelling:
    """Solve `recorded = ground + drift[frame] + shading[pixel] + tilt[frame] @ pixel` by robust least squares."""
    count = len(views)
    samples = [_overlap(pair, views, thumbnails) for pair in pairs]
    sizes = [len(gaps) for gaps, *_ in samples]
    if not sum(sizes):
        return Levelling(np.zeros(count), np.zeros(len(TERMS)), np.zeros((count, 2)))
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
        weights = robust_weights(misses)

    # Wind and turns cool one side of the camera. Solved last, or the tilts could trade with the shading's curvature.
    exact = np.array([view.is_exact for view in views])  # elsewhere, misplaced ground would pass for a tilt
    slopes = (_differences(frames, count, places[..., axis] * exact[frames]) for axis in range(2))
    per_frame = sparse.hstack([offsets, *slopes], format="csr")
    held = sparse.block_diag([steady, _TILT_STIFFNESS * sparse.eye_array(2 * count)])
    weights = np.ones_like(weights)  # a tilted frame has counted as an outlier so far
    for _ in range(5):
        weighted = sparse.diags_array(weights) @ per_frame
        solved = spsolve((weighted.T @ per_frame + held).tocsc(), weighted.T @ misses)
        weights = robust_weights(misses - per_frame @ solved)
    drift = drift + solved[:count]
    found = Levelling(drift - drift.mean(), shading, solved[count:].reshape(2, count).T)
    return settled(found, views, thumbnails) if count >= FEWEST_FOR_SHADING and face_one_way(views) else found


def _expected_shading(
    views: Sequence[View], thumbnails: Sequence[np.ndarray], weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """What overlaps leave open is settled by these terms, and by the matrix that weighs a departure from them."""
    terms, spread = np.zeros(len(TERMS)), np.eye(len(TERMS))
    if len(views) < FEWEST_FOR_SHADING:
        return terms, 1e12 * spread
    # A lens is round, so what strips show along their way holds across it too.
    pixels = pixel_grid(THUMBNAIL_HW).reshape(-1, 2)
    outward = (views[0].lens.centre * (pixels / pixels.mean(axis=0) - 1)) ** 2 / views[0].lens.half_diagonal ** 2
    rings = outward.sum(axis=1, keepdims=True) ** [1, 2, 3]
    round_terms = np.linalg.lstsq(basis(pixels, THUMBNAIL_HW), rings - rings.mean(axis=0))[0]
    spread += 1000 * round_terms @ round_terms.T
    # Unless the frames face different ways, overlaps cannot tell a tilt of the shading from a ramp over the map.
    if face_one_way(views):
        terms[:2], spread[:2], spread[:, :2] = usual_tilt(thumbnails), 0, 0
        spread[0, 0] = spread[1, 1] = 1e-9
    return terms, weight * np.linalg.inv(spread)


def _overlap(
    pair: tuple[int, int], views: Sequence[View], thumbnails: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where two frames see the same ground: how their values and shading terms differ, and its place in each."""
    a, b = (views[index] for index in pair)
    size_hw = a.lens.size_hw
    in_a = project(resizing(SAMPLES_HW, size_hw), pixel_grid(SAMPLES_HW)).reshape(-1, 2)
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
    terms = basis(both[:, known], THUMBNAIL_HW)
    return (
        (first - second)[known],
        (terms[0] - terms[1]).astype(np.float32),
        terms[..., :2].swapaxes(0, 1).astype(np.float32),
    )


def _differences(pairs: np.ndarray, count: int, factors: np.ndarray | float = 1) -> sparse.csr_array:
    """The matrix that takes each pair's second item from its first, each times its factor."""
    signs = (np.tile(np.array([1, -1], np.float32), (len(pairs), 1)) * factors).ravel()
    return sparse.csr_array((signs, (np.repeat(np.arange(len(pairs)), 2), pairs.ravel())), (len(pairs), count))
