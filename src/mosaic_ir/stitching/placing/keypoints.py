"""Proposals from SIFT keypoints of both bands. They withstand any turn, and large changes of scale."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

MOST_KEYPOINTS = 300
RATIO = 0.85


@dataclass(frozen=True, eq=False)
class Keypoints:
    points: np.ndarray  # (N, 2) in working pixels
    descriptors: np.ndarray  # (N, 128) of unit length


def detect(half_size: np.ndarray) -> Keypoints:
    """SIFT doubles its input first, so the half-size map gives keypoints at the working size."""
    picture = (half_size * 40 + 128).clip(0, 255).astype(np.uint8)
    found, descriptors = cv2.SIFT.create(MOST_KEYPOINTS, contrastThreshold=0.03, sigma=1.3).detectAndCompute(
        picture, None
    )
    if not found:
        return Keypoints(np.zeros((0, 2), np.float32), np.zeros((0, 128), np.float32))
    points = np.asarray(cv2.KeyPoint.convert(found))
    return Keypoints(2 * points - 0.5, np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True)))


def propose(a: list[Keypoints], b: list[Keypoints]) -> list[np.ndarray]:
    """Guesses at a_from_b from the matches of all bands together."""
    matches = np.concatenate([_match(*band) for band in zip(a, b, strict=True)])
    # A logo or a time stamp matches itself perfectly, and must not hide how the scene behind it moved.
    unmoved = np.abs(matches[:, :2] - matches[:, 2:]).max(axis=1) < 1
    return _fit(matches[~unmoved, :2], matches[~unmoved, 2:]) + [np.eye(3)] * int(unmoved.sum() >= 8)


def _fit(in_a: np.ndarray, in_b: np.ndarray) -> list[np.ndarray]:
    if len(in_a) < 4:
        return []
    similar, agree = cv2.estimateAffinePartial2D(in_b, in_a, ransacReprojThreshold=8)
    if similar is None or agree.sum() < 4:
        return []
    guesses = [np.vstack([similar, [0, 0, 1]])]
    if agree.sum() >= 10:  # enough to pin down perspective as well
        full, inliers = cv2.findHomography(in_b, in_a, cv2.USAC_DEFAULT, 3, maxIters=1000)
        if full is not None and inliers.sum() >= max(15, 0.8 * agree.sum()):
            guesses.insert(0, full)
    return guesses


def _match(a: Keypoints, b: Keypoints) -> np.ndarray:
    """Rows of (x, y in a, x, y in b) that choose each other, well ahead of the runner-up."""
    if min(len(a.points), len(b.points)) < 2:
        return np.zeros((0, 4), np.float32)
    correlations, rows = b.descriptors @ a.descriptors.T, np.arange(len(b.points))
    best = correlations.argmax(axis=1)
    mutual, first = correlations.argmax(axis=0)[best] == rows, correlations[rows, best]
    correlations[rows, best] = -1
    keep = mutual & (1 - first < RATIO**2 * (1 - correlations.max(axis=1)))
    return np.hstack([a.points[best[keep]], b.points[keep]])
