"""Other cameras and other weather, one band at a time."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from mosaic_ir.geometry import SizeHW
from mosaic_ir.models.scaling import resized
from mosaic_ir.thermal import to_display


def other_thermal(values: np.ndarray, rng: Generator) -> np.ndarray:
    """Level and gain need no varying, since the scaling removes them. Tone curves, optics and sensors do."""
    grey = to_display(values)
    if rng.random() < 0.2:
        grey = cv2.createCLAHE(rng.uniform(1, 4), (4, 4)).apply(grey)
    curve = np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.9, 0.4))
    if rng.random() < 0.4:  # the plateau equalisation that most cameras apply
        counts = np.bincount(grey[::4, ::4].ravel(), minlength=256) ** rng.uniform(0.3, 0.9)
        curve += rng.random() * (counts.cumsum() / counts.sum() - curve)
    x = _optics(cv2.LUT(grey, curve.astype(np.float32)), rng)
    spread = x[::4, ::4].std()
    if rng.random() < 0.3:  # sun-warmed ground and walls, which outshine people
        x += spread * rng.uniform(1, 4) * cloud(x.shape, rng)
    if rng.random() < 0.4:
        x += _noise(x.shape, rng) * (spread * rng.uniform(0, 0.15))
        x += (spread * rng.uniform(0, 0.06) * rng.normal(size=x.shape[1])).astype(np.float32)
    if rng.random() < 0.1:
        x.flat[rng.integers(x.size, size=x.size // 2000)] = rng.choice([-100, 100], x.size // 2000)
    return x


def other_visible(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    gains = np.exp(
        rng.uniform(-0.15, 0.15, 3) + (rng.uniform(-2, -0.5) if rng.random() < 0.2 else rng.uniform(-0.3, 0.3))
    )
    saturation = rng.uniform(0.4, 1.4)
    mixing = gains[:, None] * (saturation * np.eye(3) + (1 - saturation) / 3)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.5, 0.4))
    x = _optics(cv2.transform(cv2.LUT(rgb, curve.astype(np.uint8)), mixing), rng)
    if rng.random() < 0.3:
        x = cv2.add(x, _noise(x.shape, rng) * rng.uniform(0, 2.5), dtype=cv2.CV_8U)
    return x


def in_smoke(rgb: np.ndarray, rng: Generator) -> np.ndarray:
    clear = (3 * cloud(rgb.shape, rng) - rng.uniform(0.6, 1.8)).clip(0, 1).astype(np.float32)
    return cv2.blendLinear(rgb, _haze(rgb.shape, rng.uniform(60, 220), rng), clear, 1 - clear)


def blind_visible(size_hw: SizeHW, rng: Generator) -> np.ndarray:
    """A visible frame that shows nothing: pitch darkness or thick smoke."""
    haze = _haze(size_hw, rng.uniform(0, 15) if rng.random() < 0.6 else rng.uniform(60, 220), rng)
    return cv2.add(haze, _noise(haze.shape, rng) * rng.uniform(0, 2), dtype=cv2.CV_8U)


def cloud(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Smooth noise (H, W), mostly from 0 to 1."""
    octaves = [cv2.resize(rng.random((n, n), np.float32), (48, 48), interpolation=cv2.INTER_CUBIC) for n in (3, 6, 12)]
    return cv2.resize((4 * octaves[0] + 2 * octaves[1] + octaves[2]) / 7, shape[1::-1])


def _haze(shape: tuple[int, ...], level: float, rng: Generator) -> np.ndarray:
    grey = cloud(shape, rng) * 0.6 + 0.7
    return cv2.merge([cv2.convertScaleAbs(grey, alpha=level * tint) for tint in rng.uniform(0.92, 1.08, 3)])


def _noise(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    tile = rng.standard_normal(
        (97, 101, *shape[2:]), np.float32
    )  # tiled, since drawing it all takes longer than the rest
    return cv2.copyMakeBorder(tile, 0, max(shape[0] - 97, 0), 0, max(shape[1] - 101, 0), cv2.BORDER_WRAP)[
        : shape[0], : shape[1]
    ]


def _optics(image: np.ndarray, rng: Generator) -> np.ndarray:
    height, width = image.shape[:2]
    if (choice := rng.random()) < 0.2:
        coarser = 1.3 + 5 * rng.random() ** 3
        return resized(resized(image, (int(height / coarser) + 1, int(width / coarser) + 1)), (height, width))
    if choice < 0.4:
        amount = rng.uniform(0.3, 1.5)
        return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), rng.uniform(1, 2.5)), -amount, 0)
    return image
