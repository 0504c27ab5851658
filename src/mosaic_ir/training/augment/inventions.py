"""The band that a frame lacks, made up from the one that it has."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from mosaic_ir.thermal import to_display
from mosaic_ir.training.augment.cameras import cloud

INERT, LIVING = 1, 2  # what a pixel shows, where it is no background


def invented_thermal(rgb: np.ndarray, kinds: np.ndarray, rng: Generator) -> np.ndarray:
    """The photo's edges in other tones. Living things are mostly warmer, and machines are warm low down."""
    colours = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.4, 1.2))
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    # Materials differ in heat as they do in colour. Without that, any sharp step would give an object away.
    mixed = cv2.transform(colours, np.append(rng.normal(size=3), 0)[None] * [0.8, 0.8, 0.8, 0] + [0, 0, 0, 128])
    x = _tones(grey, rng) * rng.uniform(0.3, 1) + _tones(mixed, rng) * rng.uniform(0, 0.8)
    x += np.float32(rng.uniform(0, 2.5)) * cloud(rgb.shape, rng)
    if rng.random() < 0.6:  # a cold sky: bright, blue or white, and high up
        above = np.linspace(2.5, -1.5, len(rgb), dtype=np.float32).clip(0, 1)[:, None]
        x -= np.float32(rng.uniform(1, 3)) * above * ((colours[..., 2] - np.float32(150)) / 50).clip(0, 1)
    if rng.random() < 0.6:
        kinds = np.where(kinds > 0, kinds, _decoys(mixed, kinds, rng))
    count, parts, boxes, _ = cv2.connectedComponentsWithStats(kinds)
    for part in np.argsort(-boxes[1:count, 4])[:12] + 1:
        left, top, width, height = boxes[part, :4]
        window = slice(max(top - 2, 0), top + height + 2), slice(max(left - 2, 0), left + width + 2)
        for kind, heat in ((INERT, _machine), (LIVING, _body)):
            if (inside := (parts[window] == part) & (kinds[window] == kind)).any():
                share = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), rng.uniform(0.5, 1.2))
                x[window] += share * (heat(x[window], grey[window], rng) - x[window])
    return x


def invented_visible(thermal: np.ndarray, rng: Generator) -> np.ndarray:
    """The thermal frame's edges in muted colours that say nothing of heat."""
    grey = to_display(thermal)
    brightness = _tones(grey, rng) * rng.uniform(15, 50) + rng.uniform(20, 140) + 60 * cloud(grey.shape, rng)
    return cv2.merge([cv2.convertScaleAbs((brightness + 6 * _tones(grey, rng)).clip(0)) for _ in range(3)])


def _decoys(tones: np.ndarray, kinds: np.ndarray, rng: Generator) -> np.ndarray:
    """Patches of one colour in the background, to be warmed as objects are. Stoves, pipes and windows are warm too."""
    smooth = cv2.blur(tones, (5, 5))
    apart = cv2.dilate(kinds, np.ones((9, 9), np.uint8)) == 0
    patches = (smooth > np.quantile(smooth[::8, ::8], rng.uniform(0.55, 0.95))) & apart
    count, parts, boxes, _ = cv2.connectedComponentsWithStats(patches.view(np.uint8))
    largest = np.argsort(-boxes[1:count, 4])[:5] + 1
    table = np.zeros(count, np.uint8)
    table[largest] = rng.choice([0, INERT, LIVING], len(largest), p=[0.4, 0.15, 0.45])
    return table[parts]


def _tones(grey: np.ndarray, rng: Generator) -> np.ndarray:
    """Through a random curve, which may fall or fold. Standardised."""
    knots = rng.normal(size=rng.integers(2, 7)).cumsum()
    curve = np.interp(np.arange(256), np.linspace(0, 255, len(knots)), knots)
    sample = curve[grey[::4, ::4]]
    return cv2.LUT(grey, ((curve - sample.mean()) / (sample.std() + 0.1 * curve.std() + 1e-6)).astype(np.float32))


def _body(ground: np.ndarray, grey: np.ndarray, rng: Generator) -> np.ndarray:
    warmth = rng.choice([1, -0.5, 0.1], p=[0.85, 0.07, 0.08]) * rng.uniform(1, 5)
    clothes = 0.55 + 0.7 * cloud(grey.shape, rng) + rng.uniform(0.03, 0.25) * _tones(grey, rng)
    return ground.mean() + warmth * clothes


def _machine(ground: np.ndarray, grey: np.ndarray, rng: Generator) -> np.ndarray:
    low = np.linspace(-1.5, 1.3, len(grey), dtype=np.float32).clip(0, 1)[:, None]
    dark = (1.3 - grey / (grey.mean() + 1)).clip(0, 1)  # tyres and the underside
    running = rng.uniform(1, 6) * (rng.random() < 0.65)
    paint = rng.uniform(0.3, 1)
    return paint * ground + (1 - paint) * ground.mean() + rng.normal(0, 0.6) + running * low * dark
