"""The sky, which is no surface: it is neither a finding nor anything's surroundings, and would waste the colours."""

from __future__ import annotations

import cv2
import numpy as np

from mosaic_ir.findings.faults import noise_of, only_data
from mosaic_ir.thermal import Levels, Thermal, display_levels

CLEAR_SKY = -15.0  # Celsius; a clear sky reads colder than this
NO_WALL = -30.0  # between the two, a wall in winter or a cold store is as likely
OFF_SCALE = -60.0  # below what cameras are calibrated for
_SIDE = 160


def find_sky(thermal: Thermal) -> np.ndarray:
    """(H, W) bool."""
    sky = _along_the_top(thermal)
    return sky | _off_the_scale(only_data(thermal.values)) if thermal.unit == "celsius" else sky


def _off_the_scale(celsius: np.ndarray) -> np.ndarray:
    """At an emissivity below 1 no temperature fits a clear sky. Its pixels are NaN, and those on its rim plunge."""
    unknown, plunging = np.isnan(celsius), celsius < OFF_SCALE
    if not (unknown.any() and plunging.any()):
        return np.zeros(celsius.shape, bool)
    cold = celsius < min(CLEAR_SKY, np.nanmedian(celsius) - 10)
    labels = cv2.connectedComponents((cold | plunging | unknown).view(np.uint8))[1]
    return np.isin(labels, np.intersect1d(labels[unknown], labels[plunging])) & ~unknown


def _along_the_top(thermal: Thermal) -> np.ndarray:
    """A smooth area along the top edge, far colder than the rest, and the gaps that are as cold."""
    values, none = only_data(thermal.values), np.zeros(thermal.values.shape, bool)
    step = max(1, max(values.shape) // _SIDE)
    small = values[::step, ::step]
    known = np.isfinite(small)
    if min(small.shape) < 16 or known.sum() < 256:
        return none
    small = cv2.medianBlur(np.where(known, small, np.median(small[known])), 3)
    low, high = np.percentile(small[known], [0.5, 95])
    if high <= low:
        return none
    grey = (255 * ((small - low) / (high - low)).clip(0, 1)).astype(np.uint8)
    split = low + (cv2.threshold(grey[known], 0, 255, cv2.THRESH_OTSU)[0] + 1) / 255 * (high - low)
    labels = cv2.connectedComponents(((small < split) & known).view(np.uint8))[1]
    columns = np.flatnonzero(known.any(axis=0))
    top = labels[known.argmax(axis=0)[columns], columns]  # a panorama's top edge is ragged
    sky = np.isin(labels, top[top > 0])
    if not sky.any() or not (rest := known & ~sky).any():
        return none
    level, ground = float(np.median(small[sky])), float(np.median(small[known & (small >= split)]))
    if thermal.unit == "celsius" and level < CLEAR_SKY and ground - level > 15:
        cold = values < (level + 2 * ground) / 3
        if level < NO_WALL or is_featureless(values, cold):
            return cold
    texture = np.abs(small - cv2.medianBlur(small, 5))
    smooth = texture[sky].mean() < max(texture[rest].mean() / 2, (ground - level) / 200)
    coldest = level < np.percentile(small[rest], 15) - (ground - level) / 4
    # A real sky warms towards the horizon. Only degrees can show that an even area is too warm to be one.
    rows = np.nonzero(sky)[0]
    graded = np.ptp(small[sky]) and np.ptp(rows) and np.corrcoef(rows, small[sky])[0, 1] > 0.5
    above = (top > 0).mean() > 0.3 and sky[-1].mean() < 0.05
    even = (
        (top > 0).mean() > 0.6
        and texture[sky].mean() < (ground - level) / 100
        and (thermal.unit != "celsius" or level < 5)
    )
    if not (above and smooth and coldest and (graded or even)):
        return none
    near = cv2.resize(cv2.dilate(sky.view(np.uint8), np.ones((3, 3), np.uint8)), values.shape[::-1])
    return (values < split) & (near > 0) | (values < level)


def is_featureless(celsius: np.ndarray, where: np.ndarray) -> bool:
    """Whether that area lacks sharp edges, as clouds do and buildings do not."""
    inside = cv2.erode((where & np.isfinite(celsius)).view(np.uint8), np.ones((13, 13), np.uint8)) > 0
    fine, coarse = (cv2.GaussianBlur(np.where(np.isfinite(celsius), celsius, 0), (0, 0), sigma) for sigma in (1, 2))
    return bool(
        np.count_nonzero(np.abs(fine - coarse)[inside] > max(0.25, 1.5 * noise_of(celsius))) <= inside.sum() / 100
    )


def scene_levels(thermal: Thermal) -> Levels:
    """The default span of a picture: that of the scene without its sky."""
    return thermal.levels or display_levels(np.where(find_sky(thermal), np.nan, only_data(thermal.values)))
