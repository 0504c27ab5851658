"""The four scores of salient object detection, each from 0 to 1, as PySODMetrics defines them."""

from __future__ import annotations

from statistics import fmean

import numpy as np

EPSILON = float(np.spacing(1))
BETA_SQUARED = 0.3  # the field's weight of precision over recall


class SaliencyScores:
    """S-measure, adaptive E-measure, adaptive F-measure and mean absolute error, averaged over the frames."""

    def __init__(self) -> None:
        self._frames: list[dict[str, float]] = []

    def update(self, truth: np.ndarray, found: np.ndarray) -> None:
        found = _stretched(found)
        chosen = found >= min(2 * found.mean(), 1)
        self._frames.append(
            {
                "S": structure(truth, found),
                "adpE": enhanced_alignment(truth, chosen),
                "adpF": f_measure(truth, chosen),
                "MAE": float(np.abs(found - truth).mean()),
            }
        )

    def merge(self, other: SaliencyScores) -> None:
        self._frames += other._frames

    def compute(self) -> dict[str, float]:
        return {key: fmean(frame[key] for frame in self._frames) for key in self._frames[0]} if self._frames else {}


def _stretched(found: np.ndarray) -> np.ndarray:
    """Published scores come from 8-bit files, each stretched to its full range."""
    found = np.rint(found.clip(0, 1) * 255).astype(np.float64) / 255
    return (found - found.min()) / np.ptp(found) if np.ptp(found) else found


def f_measure(truth: np.ndarray, chosen: np.ndarray) -> float:
    if not (hits := np.count_nonzero(truth & chosen)):
        return 0.0
    return float((1 + BETA_SQUARED) * hits / (BETA_SQUARED * np.count_nonzero(truth) + np.count_nonzero(chosen)))


def enhanced_alignment(truth: np.ndarray, chosen: np.ndarray) -> float:
    """Fan et al., 2018. Two binary maps have four kinds of pixel, so each kind is scored once."""
    counts = np.bincount((2 * truth.astype(np.uint8) + chosen).ravel(), minlength=4).reshape(2, 2)
    if counts.sum(axis=1).all():
        true, found = np.array([[0], [1]]) - truth.mean(), np.array([0, 1]) - chosen.mean()
        agreement = (1 + 2 * true * found / (true**2 + found**2 + EPSILON)) ** 2 / 4
    else:
        agreement = np.eye(2)
    return float((agreement * counts).sum() / max(truth.size - 1, 1))


def structure(truth: np.ndarray, found: np.ndarray) -> float:
    """Fan et al., 2017: half for object and background as wholes, half for four regions around the object."""
    share = truth.mean()
    if share in (0, 1):
        return float(1 - abs(share - found.mean()))
    objects = share * _evenness(found[truth]) + (1 - share) * _evenness(1 - found[~truth])
    y, x = (round(axis.mean()) + 1 for axis in truth.nonzero())
    quarters = (np.s_[:y, :x], np.s_[:y, x:], np.s_[y:, :x], np.s_[y:, x:])
    regions = sum(truth[at].size * _similarity(truth[at], found[at]) for at in quarters if truth[at].size)
    return max(0.0, float(objects + regions / truth.size) / 2)


def _evenness(values: np.ndarray) -> float:
    mean, spread = values.mean(), values.std(ddof=1) if values.size > 1 else 0
    return float(2 * mean / (mean**2 + 1 + spread + EPSILON))


def _similarity(truth: np.ndarray, found: np.ndarray) -> float:
    true_mean, found_mean = truth.mean(), found.mean()
    true, centred, degrees = truth - true_mean, found - found_mean, max(truth.size - 1, 1)
    above = 4 * true_mean * found_mean * (true * centred).sum() / degrees
    below = (true_mean**2 + found_mean**2) * ((true**2).sum() + (centred**2).sum()) / degrees
    return float(above / (below + EPSILON)) if above else float(below == 0)
