"""The quality of a fused picture, as the VIFB benchmark defines it, inside the valid area.

Pictures are uint8, (H, W) or (H, W, 3), and `valid` is (H, W) bool. A black border would lower EN and raise SF and AG.
"""

from __future__ import annotations

import cv2
import numpy as np

from mosaic_ir.metrics.brisque import brisque


def entropy(fused: np.ndarray, valid: np.ndarray | None = None) -> float:
    """EN, in bits."""
    return float(np.mean([_nats(np.bincount(_within(plane, valid))) for plane in _planes(fused)]) / np.log(2))


def spatial_frequency(fused: np.ndarray, valid: np.ndarray | None = None) -> float:
    """SF. VIFB lays the colour channels side by side, so the steps between them count too."""
    picture = np.hstack(_planes(fused)).astype(np.float32)
    inside = np.ones(picture.shape, bool) if valid is None else np.tile(valid, len(_planes(fused)))
    down, across = np.diff(picture, axis=0)[inside[1:] & inside[:-1]], np.diff(picture)[inside[:, 1:] & inside[:, :-1]]
    return float(np.sqrt(sum(np.square(steps).sum(dtype=np.float64) for steps in (down, across)) / inside.sum()))


def average_gradient(fused: np.ndarray, valid: np.ndarray | None = None) -> float:
    """AG."""
    height, width = fused.shape[:2]
    slopes = [_within(np.hypot(*np.gradient(plane.astype(np.float32))), _inner(valid)) for plane in _planes(fused)]
    return float(np.mean(slopes, dtype=np.float64) / np.sqrt(2) * height * width / ((height - 1) * (width - 1)))


def mutual_information(
    visible: np.ndarray, thermal: np.ndarray, fused: np.ndarray, valid: np.ndarray | None = None
) -> float:
    """MI: what the result shares with one band plus what it shares with the other, in nats."""
    totals = []
    for planes in _by_channel(visible, thermal, fused):
        *sources, own = (_stretched(_within(plane, valid)) for plane in planes)
        alone = sum(_nats(np.bincount(levels)) for levels in (*sources, own, own))
        totals.append(alone - sum(_nats(np.bincount(source * 256 + own)) for source in sources))
    return float(np.mean(totals))


def qabf(visible: np.ndarray, thermal: np.ndarray, fused: np.ndarray, valid: np.ndarray | None = None) -> float:
    """The share of both bands' edges that the result keeps (Xydeas and Petrovic)."""
    shares, inner = [], _inner(valid)
    for planes in _by_channel(visible, thermal, fused):
        *sources, (own, own_angle) = (_edges(plane, inner) for plane in planes)
        kept = total = 0.0
        for strength, angle in sources:
            # Where the strengths are equal VIFB takes the strength itself, and not 1, as their ratio.
            ratio = np.where(strength == own, own, np.minimum(strength, own) / np.maximum(strength, own).clip(1e-9))
            agreement = 1 - np.abs(angle - own_angle) / (np.pi / 2)
            likeness = 0.9994 / (1 + np.exp(-15 * (ratio - 0.5))) * 0.9879 / (1 + np.exp(-22 * (agreement - 0.8)))
            kept, total = kept + (strength * likeness).sum(), total + strength.sum()
        shares.append(kept / total if total else 1.0)
    return float(np.mean(shares))


def fusion_scores(
    visible: np.ndarray, thermal: np.ndarray, fused: np.ndarray, valid: np.ndarray | None = None
) -> dict[str, float]:
    """Every metric, by its usual name. BRISQUE is among them where its package is installed."""
    scores = {
        "EN": entropy(fused, valid),
        "SF": spatial_frequency(fused, valid),
        "AG": average_gradient(fused, valid),
        "MI": mutual_information(visible, thermal, fused, valid),
        "Qabf": qabf(visible, thermal, fused, valid),
        "BRISQUE": brisque(fused, valid),
    }
    return {name: value for name, value in scores.items() if value is not None}


def _planes(picture: np.ndarray) -> list[np.ndarray]:
    return list(np.moveaxis(np.atleast_3d(picture), 2, 0))


def _by_channel(*pictures: np.ndarray) -> list[list[np.ndarray]]:
    """A grey picture stands against each channel of a colour one."""
    planes = [_planes(picture) for picture in pictures]
    return [[own[channel % len(own)] for own in planes] for channel in range(max(map(len, planes)))]


def _within(plane: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    return plane.ravel() if valid is None else plane[valid]


def _inner(valid: np.ndarray | None) -> np.ndarray | None:
    """The pixels whose neighbours are valid too."""
    return None if valid is None else cv2.erode(valid.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0


def _nats(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _stretched(levels: np.ndarray) -> np.ndarray:
    return ((levels - levels.min()) / max(np.ptp(levels), 1) * 255 + 0.5).astype(np.int64)


def _edges(plane: np.ndarray, inner: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    x, y = (_within(cv2.Sobel(plane, cv2.CV_64F, dx, 1 - dx, borderType=cv2.BORDER_CONSTANT), inner) for dx in (1, 0))
    return np.sqrt(x * x + y * y), np.where(x == 0, np.pi / 2, np.arctan(-y / np.where(x == 0, 1, x)))
