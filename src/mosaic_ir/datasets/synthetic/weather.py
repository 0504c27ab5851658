"""What real views suffer and clean cuts do not: weather, darkness, movement, noise, stripes and a blind band."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from mosaic_ir.datasets.synthetic.views import Views

# The weights are shares of the examples.
VISIBLE = {"clear": 0.45, "dark": 0.17, "fog": 0.15, "smoke": 0.2, "blind": 0.03}
THERMAL = {"clear": 0.65, "flat": 0.32, "blind": 0.03}


def weathered(views: Views, rng: np.random.Generator) -> Views:
    """Both views under one random condition for each band."""
    visible, thermal = (str(rng.choice(list(shares), p=list(shares.values()))) for shares in (VISIBLE, THERMAL))
    return under(views, visible, thermal, rng)


def under(views: Views, visible: str, thermal: str, rng: np.random.Generator) -> Views:
    """Both views as a camera would record them: one sensor and one weather, but each its own exposure and noise."""
    light = {"dark": rng.uniform(0.15, 0.6), "blind": 0.0}.get(visible, 1.0)
    contrast = {"flat": rng.uniform(0.05, 0.25), "blind": 0.0}.get(thermal, rng.uniform(0.25, 1))
    noise = np.append(np.full(views.a.shape[2] - 1, rng.uniform(0.2, 1.6)), rng.uniform(0.2, 1.0)).astype(np.float32)
    stripes = rng.normal(0, rng.uniform(0, 1.6), views.a.shape[1])  # the sensor's, so the same in both views
    gamma, blur, moving = np.exp(rng.uniform(-0.5, 0.4)), rng.uniform(0.3, 1.0), rng.random() < 0.3

    def record(view: np.ndarray) -> np.ndarray:
        view = with_passer_by(view, rng) if moving else view
        seen, felt = view[..., :-1] * (light * rng.uniform(0.8, 1.2)), 255 * (view[..., -1] / 255) ** gamma
        if visible == "fog":
            clear = (0.02 + rng.uniform(0.1, 0.25) * _cloud(view, rng, octaves=1))[..., None]
            seen = np.atleast_3d(cv2.GaussianBlur(seen, (0, 0), blur)) * clear + 190 * (1 - clear)
        if visible == "smoke":
            clear = (2.5 * _cloud(view, rng, octaves=3) - rng.uniform(0.5, 1.6)).clip(0.03, 1)[..., None]
            seen = seen * clear + (120 + 110 * _cloud(view, rng, octaves=4)[..., None]) * (1 - clear)
        felt = 110 + (felt - felt.mean()) * contrast * rng.uniform(0.8, 1.25) + stripes
        recorded = np.dstack([seen + 4, felt]) + rng.standard_normal(view.shape, np.float32) * noise
        return recorded.clip(0, 255).astype(np.float32)

    return replace(views, a=record(views.a), b=record(views.b))


def with_passer_by(view: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The view with an oval from elsewhere in it pasted on, as of something that the other view does not show."""
    size_hw = np.array(view.shape[:2])
    oval = np.zeros(size_hw, np.uint8)
    centre, axes = rng.random(2) * size_hw[::-1], rng.uniform((0.03, 0.08), (0.12, 0.25)) * size_hw.min()
    cv2.ellipse(oval, centre.astype(int).tolist(), axes.astype(int).tolist(), 0, 0, 360, 1, -1)
    return np.where(oval[..., None], np.roll(view, rng.integers(size_hw), (0, 1)), view)


def _cloud(view: np.ndarray, rng: np.random.Generator, octaves: int) -> np.ndarray:
    """Smooth noise (H, W) from 0 to 1."""
    shares = 0.5 ** np.arange(octaves)
    layers = [
        cv2.resize(rng.random((4 << octave,) * 2, np.float32), view.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        for octave in range(octaves)
    ]
    return np.tensordot((shares / shares.sum()).astype(np.float32), layers, 1).clip(0, 1)
