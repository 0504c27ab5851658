"""Refinement on the pixels of both bands at once, each place and band counting by how well it agrees."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from mosaic_ir.geometry import project, translation
from mosaic_ir.stitching.placing.evidence import Evidence, warp
from mosaic_ir.stitching.placing.homography import gauss_newton_step, least_eigenvalue, overlap, plausible, semidefinite

CELL = 8
MOMENTUM = 0.75
SAMPLES = 4  # independent ones in a cell, since the band-pass ties neighbouring pixels together
MARGIN = 3  # pixels along a view's edge, where its filters saw a mirror image


@dataclass(frozen=True, eq=False)
class Comparison:
    """Two views laid over each other, summed up in the cells of their overlap."""

    points: np.ndarray  # (N, 2) in a
    correlations: np.ndarray  # (bands, N) correlation around the cell
    detail: np.ndarray  # (bands, N) near 0 for noise, near 1 for structure, in the poorer view
    information: np.ndarray  # (N, 2, 2) how firmly the cell holds its place
    pull: np.ndarray  # (N, 2) that times the shift it asks for
    firmness: np.ndarray  # (N,) the information in its weakest direction, before it was made positive


def refine(a: Evidence, b: Evidence, a_from_b: np.ndarray, steps: int) -> tuple[np.ndarray, Comparison] | None:
    earlier = a_from_b
    for _ in range(steps):
        if (seen := compare(a, b, a_from_b)) is None:
            return None
        in_b = project(np.linalg.inv(a_from_b), seen.points)
        better = gauss_newton_step(a_from_b, b.size_hw, in_b, seen.information, seen.pull)
        step, last_step = project(better, in_b) - seen.points, seen.points - project(earlier, in_b)
        # On faint evidence the steps fall short, one after the other in the same direction.
        if np.vdot(step, last_step) > 0.5 * np.linalg.norm(step) * np.linalg.norm(last_step):
            better = better + MOMENTUM * (a_from_b - earlier)
        earlier, a_from_b = a_from_b, better
        if not plausible(a_from_b, a.size_hw, b.size_hw):
            return None
        if np.linalg.norm(step, axis=1).mean() < 0.015:
            break
    return (a_from_b, seen) if seen else None


def compare(a: Evidence, b: Evidence, a_from_b: np.ndarray) -> Comparison | None:
    """None where the views hardly overlap."""
    shared, size = overlap(np.linalg.inv(a_from_b), b.size_hw, a.size_hw), np.array(a.size_hw[::-1])
    if not len(shared):
        return None
    low = (shared.min(axis=0) - size / 20).clip(MARGIN).astype(int)
    columns, rows = (np.minimum(shared.max(axis=0) + size / 20, size - MARGIN) - low).astype(int) // CELL
    if min(rows, columns) < 2:
        return None
    size_hw = rows * CELL, columns * CELL
    crop_from_b = translation(*-low) @ a_from_b
    inner = np.ones(np.subtract(b.size_hw, 2 * MARGIN), np.float32)
    inside = (warp(inner, crop_from_b @ translation(MARGIN, MARGIN), size_hw) > 0.5).astype(np.float32)

    def cells(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA)

    def around(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (3, 3), 0.7)

    cover = cells(inside)
    used = cover > 0.3
    if used.sum() < 16:
        return None
    correlations, detail, information, structure, pull = [], [], 0, 0, 0
    for band_a, band_b in zip(a.levels[0], b.levels[0], strict=True):
        fixed = band_a[low[1] : low[1] + size_hw[0], low[0] : low[0] + size_hw[1]]
        moving = warp(band_b, crop_from_b, size_hw)
        ax, ay, bx, by = (_slope(image, axis) * inside for image in (fixed, moving) for axis in (0, 1))
        fixed, moving = fixed * inside, moving * inside
        aa, bb, ab = (around(cells(product)) for product in (fixed * fixed, moving * moving, fixed * moving))
        correlation = ab / (np.sqrt(aa * bb) + 1e-3)
        # Products of one view's slopes with the other's: their noise, being unrelated, does not pass for structure.
        xx, xy, yy = cells(ax * bx), cells(ax * by + ay * bx) / 2, cells(ay * by)
        tensor = np.array([xx[used], xy[used], yy[used]])
        difference = moving - fixed
        force = np.column_stack([cells((ax + bx) * difference)[used], cells((ay + by) * difference)[used]]) / 2
        trust = ((correlation[used] - 0.15) / 0.45).clip(0, 1)
        weight = SAMPLES * trust * cover[used] / ((aa + bb - 2 * ab)[used] + 0.01)
        information = information + weight[:, None, None] * semidefinite(*tensor)
        structure, pull = structure + weight * tensor, pull + weight[:, None] * force
        correlations.append(correlation[used])
        detail.append(np.minimum(aa, bb)[used] / around(cover)[used])
    points = np.argwhere(used)[:, ::-1] * CELL + (CELL - 1) / 2 + low
    return Comparison(
        points,
        np.array(correlations),
        np.array(detail),
        np.asarray(information),
        np.asarray(pull),
        least_eigenvalue(*np.asarray(structure)),
    )


def _slope(image: np.ndarray, axis: int) -> np.ndarray:
    return cv2.Sobel(image, -1, 1 - axis, axis, ksize=1, scale=0.5)
