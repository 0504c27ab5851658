"""Warm things that are no objects: lamps, windows, pipes and rows of panels, as inspections are full of."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from mosaic_ir.training.augment.crops import Crop


def cluttered(crop: Crop, rng: Generator) -> Crop:
    """The crop with such shapes in its thermal band, behind its labelled things."""
    if not crop.bands[..., 3].any():
        return crop
    size_wh = np.array(crop.valid.shape[::-1])
    heat = np.zeros(crop.valid.shape, np.float32)
    for _ in range(rng.integers(1, 5)):
        side = np.exp(rng.uniform(np.log(4), np.log(160)))
        sides = side * np.array([1, np.exp(rng.uniform(-2.5, 0))])
        degrees = rng.choice([0, 90, rng.uniform(0, 180)])
        along = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
        # From a drone, a small warm oval is a person.
        oval = rng.random() < 0.35 and (side > 40 or sides[1] > 0.8 * side)
        columns, rows = rng.integers(1, 7, 2) if rng.random() < 0.35 else (1, 1)
        start, level, gap = rng.random(2) * size_wh, rng.uniform(0.6, 3) * rng.choice([1, 1, -0.5]), rng.uniform(1.1, 2)
        for column, row in np.ndindex(columns, rows):
            centre = start + gap * (column * sides[0] * along + row * sides[1] * along[::-1] * (-1, 1))
            shape = (tuple(centre), tuple(sides.clip(2)), float(degrees))
            if oval:
                cv2.ellipse(heat, shape, level, -1)
            else:
                cv2.fillConvexPoly(heat, cv2.boxPoints(shape).astype(np.int32), level)
    heat = cv2.GaussianBlur(heat, (0, 0), np.exp(rng.uniform(-0.5, 1.2))) * crop.valid
    heat[(crop.mask > 0) & (crop.mask < 255)] = 0
    for left, top, right, bottom in crop.boxes.round().astype(int):
        heat[top:bottom, left:right] = 0
    bands = crop.bands.copy()
    bands[..., 3] += heat * (1 - bands[..., 3] / 3.5).clip(0, 1)  # as the scaling compresses
    return replace(crop, bands=bands)
