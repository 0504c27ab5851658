"""Rendered people, bicycles and cars, on which a model rehearses what it knew. A user's frames may show none."""

from __future__ import annotations

from functools import cache

from numpy.random import Generator

from mosaic_ir.datasets.sample import Example
from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.geometry import SizeHW
from mosaic_ir.training.augment.crops import Crop, Recording, cut
from mosaic_ir.training.augment.settings import Augment

STREETS, STREET_HW = 24, (480, 640)
AUGMENT = Augment(scale=(0.4, 1.4), stretch=0.2, camera=0.5, offset=8, drop_rgb=0.2, drop_thermal=0.05)


def rehearsal_crop(crop_hw: SizeHW, rng: Generator) -> Crop:
    """It has no labels: the starting model's answers are the aim."""
    street = _street(int(rng.integers(STREETS)))
    assert street.boxes is not None
    focus = rng.choice(street.boxes.xyxy).reshape(2, 2).mean(0)
    return cut(Example(street.pair), STREET_HW, crop_hw, focus, AUGMENT, Recording.draw(AUGMENT, rng), rng)


@cache
def _street(seed: int) -> Example:
    return render_street(seed, STREET_HW, night=seed % 2 == 0)
