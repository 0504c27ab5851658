"""Tie points between frames. Positions choose the pairs, and have the last word on what the pictures suggest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from mosaic_ir.mapping.camera import View

WORKING_SIDE = 400  # SIFT doubles it
MOST_KEYPOINTS = 700
TWIN_LIKENESS = 0.95  # cosine of descriptors
REPEATING = 0.5  # a frame with a larger share of twins shows a pattern
RATIO = 0.8
FEWEST_TIES = 10
TIES = 24  # kept of each link
_SECTORS = 8


@dataclass(frozen=True, eq=False)
class Keypoints:
    xy: np.ndarray  # (N, 2) in the frame's pixels
    codes: np.ndarray  # (N, 128) uint8: RootSIFT, times 512
    repeating: bool = False  # the frame shows a pattern


@dataclass(frozen=True, eq=False)
class Link:
    frames: tuple[int, int]
    xy: np.ndarray  # (2, TIES, 2): the same points in each frame, repeated where there are fewer
    count: int  # of different points


def choose_pairs(views: Sequence[View]) -> list[tuple[int, int]]:
    """Each frame with the next, and with one in each direction, so that the work grows only as the flight does."""
    centres = np.array([view.centre for view in views])
    tree, pairs = KDTree(centres), set()
    for index, (view, centre) in enumerate(zip(views, centres, strict=True)):
        length = view.metres_per_pixel * max(view.lens.size_hw)
        near = np.array([other for other in tree.query_ball_point(centre, length) if other != index], int)
        east, north = (centres[near] - centre).T
        sectors = np.rint(np.arctan2(east, north) * _SECTORS / (2 * np.pi)) % _SECTORS
        best_first = np.argsort(np.abs(np.hypot(east, north) - 0.35 * length), kind="stable")
        chosen = near[best_first[np.unique(sectors[best_first], return_index=True)[1]]]
        pairs |= {(min(index, other), max(index, other)) for other in [*chosen.tolist(), *{index + 1} & {*near}]}
    return sorted(pairs)


def find_keypoints(values: np.ndarray) -> Keypoints:
    """Without those that have a twin in the frame: one solar module's corner would match any other's."""
    known = np.isfinite(values)
    shrink = max(1.0, max(values.shape) / WORKING_SIDE)
    filled = values if known.all() else np.where(known, values, values[known].mean() if known.any() else 0)
    small = cv2.resize(filled - filled.mean(), None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    detail = small - cv2.blur(small, (25, 25))
    keypoints, twins = _detect(detail, shrink)
    if twins <= REPEATING:
        return keypoints
    return replace(_detect(_without_repeats(detail), shrink)[0], repeating=True)


def _without_repeats(detail: np.ndarray) -> np.ndarray:
    """A pattern's energy lies in a few peaks of the spectrum. Cutting them leaves what differs from place to place."""
    spectrum = np.fft.fft2(detail)
    strength = np.log(np.abs(spectrum) + 1e-9).astype(np.float32)
    usual = cv2.blur(np.pad(strength, 10, "wrap"), (21, 21))[10:-10, 10:-10]
    return np.fft.ifft2(spectrum * np.exp(-2 * (strength - usual - 0.7).clip(0))).real.astype(np.float32)


def _detect(detail: np.ndarray, shrink: float) -> tuple[Keypoints, float]:
    """The keypoints without a twin, and the share of those with one."""
    contrast = cv2.blur(np.abs(detail), (41, 41))  # evened out, or one hot roof would take every keypoint
    picture = (128 + 35 * detail / (contrast + 0.3 * np.median(contrast) + 1e-9)).clip(0, 255).astype(np.uint8)
    found, codes = cv2.SIFT.create(MOST_KEYPOINTS, contrastThreshold=0.03).detectAndCompute(picture, None)
    if not found:
        return Keypoints(np.zeros((0, 2), np.float32), np.zeros((0, 128), np.uint8)), 0.0
    xy = (np.asarray(cv2.KeyPoint.convert(found)) + 0.25) * shrink - 0.5  # SIFT's own doubling adds a quarter pixel
    codes = np.sqrt(codes / codes.sum(axis=1, keepdims=True).clip(1))
    first, second = np.nonzero(codes @ codes.T > TWIN_LIKENESS)
    unique = np.ones(len(xy), bool)
    unique[first[np.abs(xy[first] - xy[second]).max(axis=1) > 3 * shrink]] = False
    return Keypoints(xy[unique], np.rint(codes[unique] * 512).clip(0, 255).astype(np.uint8)), 1 - unique.mean()


def link_pair(pair: tuple[int, int], views: Sequence[View], keypoints: Sequence[Keypoints]) -> Link | None:
    a, b = (views[index] for index in pair)
    xy = _match(*(keypoints[index] for index in pair))
    if np.linalg.norm(a.centre - b.centre) > 10 * a.metres_per_pixel:
        xy = xy[:, np.abs(xy[0] - xy[1]).max(axis=1) > 2]  # the sensor's own pattern, or a logo, matches itself
    if xy.shape[1] < FEWEST_TIES:
        return None
    on_a, on_b = (view.to_ground(points) - a.nadir for view, points in zip((a, b), xy, strict=True))
    slack = 0.02 * a.lens.half_diagonal * a.metres_per_pixel  # for the lens and for relief
    similarity, agree = cv2.estimateAffinePartial2D(on_b, on_a, ransacReprojThreshold=slack, maxIters=500)
    if similarity is None or not 0.6 < np.hypot(*similarity[:, 0]) < 1.6:
        return None
    if agree.mean() < (0.8 if any(keypoints[index].repeating for index in pair) else 0.3):
        return None  # the rest speak for other shifts, and on a pattern one of those may be the true one
    xy = xy[:, agree.ravel() > 0]
    xy = xy[:, np.unique(np.rint(xy[0] / 2), axis=0, return_index=True)[1]]  # SIFT gives a point once for each angle
    if xy.shape[1] < FEWEST_TIES:
        return None
    chosen = _spread_out(xy[0])
    return Link(pair, xy[:, np.resize(chosen, TIES)], len(chosen))


def _match(a: Keypoints, b: Keypoints) -> np.ndarray:
    """(2, N, 2): points that choose each other, well ahead of the runner-up."""
    if min(len(a.xy), len(b.xy)) < 2:
        return np.zeros((2, 0, 2))
    codes_a, codes_b = (
        codes / np.linalg.norm(codes, axis=1, keepdims=True) for codes in map(np.float32, (a.codes, b.codes))
    )
    likeness, rows = codes_a @ codes_b.T, np.arange(len(a.xy))
    best = likeness.argmax(axis=1)
    first = likeness[rows, best]
    mutual = likeness.max(axis=0)[best] == first
    likeness[rows, best] = -1
    keep = mutual & (1 - first < RATIO**2 * (1 - likeness.max(axis=1)))
    return np.array([a.xy[keep], b.xy[best[keep]]], np.float64)


def _spread_out(xy: np.ndarray) -> list[int]:
    """Up to TIES points, each the farthest from those before it."""
    points = xy @ [1, 1j]
    chosen, apart = [], np.full(len(points), np.inf)
    for _ in range(min(TIES, len(points))):
        chosen.append(int(apart.argmax()))
        apart = np.minimum(apart, np.abs(points - points[chosen[-1]]))
    return chosen
