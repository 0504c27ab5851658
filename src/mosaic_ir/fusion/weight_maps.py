"""The default fusion, in NumPy. Each pixel takes the livelier band's slopes, and the picture is rebuilt from them.

A small network sees both bands at a quarter of their size. Its two maps lean that choice towards a band, and steepen
the thermal slopes of warm things. No detail passes through the network, so none is blurred.
"""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np
from scipy import fft

CELL = 4  # pixels to one value of the maps
ACTIVITY_RADIUS = 2  # pixels
SURROUNDINGS = 8  # cells
DILATIONS = (1, 3, 6, 1)
CUES = 6  # each band's level, activity, and excess over its surroundings
QUIET = 1 / 255  # the activity of a flat region
DECISIVE = 24  # a blend of both bands' slopes keeps the direction of neither, so the choice is nearly hard
ANCHOR = 0.005  # how firmly the brighter band holds the result: a change fades within 1 / sqrt(ANCHOR) pixels


def fuse_by_maps(parameters: Mapping[str, np.ndarray], visible: np.ndarray, thermal: np.ndarray) -> np.ndarray:
    """Luminance and thermal grey (H, W) float32, from 0 to 1, give the fused luminance."""
    height, width = visible.shape
    bands = [
        cv2.copyMakeBorder(b, 0, -height % CELL, 0, -width % CELL, cv2.BORDER_REPLICATE) for b in (visible, thermal)
    ]
    activity = [_activity(band) for band in bands]
    leaning, gain = (cv2.resize(coarse, bands[0].shape[::-1]) for coarse in _maps(parameters, bands, activity))
    share = 0.5 + 0.5 * np.tanh(DECISIVE / 2 * (activity[1] - activity[0] + leaning))
    brighter = np.maximum(*bands)
    change = _divergence(bands, (1 - share, share * (1 + gain)), brighter)
    return (brighter + _integrated(change))[:height, :width]


def _activity(band: np.ndarray) -> np.ndarray:
    across, down = (cv2.Sobel(band, -1, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0))
    # The last bit of cv2.magnitude varies between calls, and the nearly hard choice would show it.
    return np.log(_box_blur(np.sqrt(across * across + down * down), ACTIVITY_RADIUS) + QUIET)


def _maps(parameters: Mapping[str, np.ndarray], bands: list[np.ndarray], activity: list[np.ndarray]) -> np.ndarray:
    means, activities = (np.stack([_shrunk(picture) for picture in pictures]) for pictures in (bands, activity))
    excess = np.stack([mean - _box_blur(mean, SURROUNDINGS) for mean in means])
    maps = np.concatenate([4 * means - 1, activities + 2.5, 8 * excess])
    for index, dilation in enumerate(DILATIONS):
        maps = np.maximum(_convolve(maps, parameters, f"body.layers.{index}", dilation), 0)
    return _convolve(maps, parameters, "body.exit", 0)


def _divergence(bands: list[np.ndarray], weights: tuple[np.ndarray, np.ndarray], start: np.ndarray) -> np.ndarray:
    """The right-hand side of the Poisson equation that turns the slopes of `start` into the bands' weighted ones."""
    change = np.zeros_like(start)
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        steps = start[before] - start[after]
        for band, weight in zip(bands, weights, strict=True):
            between = cv2.addWeighted(weight[before], 0.5, weight[after], 0.5, 0)
            cv2.accumulateProduct(between, band[after] - band[before], steps)
        change[after] += steps
        change[before] -= steps
    return change


def _integrated(change: np.ndarray) -> np.ndarray:
    """Solve the screened Poisson equation, which the cosine transform makes diagonal."""
    down, across = (2 - 2 * np.cos(np.arange(n, dtype=np.float32) * (np.pi / n)) for n in change.shape)
    spectrum = fft.dctn(change, overwrite_x=True)
    spectrum /= down[:, None] + (across + ANCHOR)
    return fft.idctn(spectrum, overwrite_x=True)


def _box_blur(picture: np.ndarray, radius: int) -> np.ndarray:
    taps = np.full(2 * radius + 1, 1 / (2 * radius + 1), np.float32)
    return cv2.sepFilter2D(picture, -1, taps, taps, borderType=cv2.BORDER_REPLICATE)


def _shrunk(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)


def _convolve(maps: np.ndarray, parameters: Mapping[str, np.ndarray], layer: str, dilation: int) -> np.ndarray:
    """One convolution of maps (C, H, W), as a matrix product for each row of the kernel: rows need no copy."""
    kernel, bias = parameters[f"{layer}.weight"], parameters[f"{layer}.bias"]
    _, height, width = maps.shape
    padded = np.pad(maps, ((0, 0), (dilation, dilation), (dilation, dilation)), "edge")
    shifts = [tap * dilation for tap in range(kernel.shape[-1])]
    taps = np.stack([padded[..., x : x + width] for x in shifts], axis=1).reshape(len(maps) * len(shifts), -1)
    products = np.repeat(bias[:, None], height * width, axis=1)
    for row, y in enumerate(shifts):
        products += kernel[:, :, row].reshape(len(kernel), -1) @ taps[:, y * width : (y + height) * width]
    return products.reshape(-1, height, width)
