"""Self-training for road furniture: the bundled models label it in thermal frames that nobody drew a mask for."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from mosaic_ir.classes import IGNORE
from mosaic_ir.datasets.layouts.mfnet import MASK_CLASSES
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.inference.tiling import fitted
from mosaic_ir.models.scaling import resized, scaled_bands

TEACHERS = ("street", "street-fast")
FIRST = MASK_CLASSES.index("curve")  # the classes from here on have no boxes
# The models miss far more furniture than they invent, so background must be the surer of the two.
FURNITURE_FROM, BACKGROUND_FROM = 0.35, 0.97


def chances(models: Sequence[Predictor], thermal: np.ndarray) -> np.ndarray:
    """(classes, H, W), from the models' mean logits."""
    logits = []
    for model in models:
        (raw,) = model.backend.run(scaled_bands(None, thermal, fitted(thermal.shape, model.size))[None])
        assert raw.mask_logits is not None
        logits.append([resized(layer, thermal.shape) for layer in raw.mask_logits[: len(MASK_CLASSES)]])
    return softmax(np.mean(logits, axis=0), axis=0)


def furnished(mask: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The mask, with those of its unknown pixels filled in that the models are clear about."""
    found = np.select(
        [chances[FIRST:].max(0) >= FURNITURE_FROM, chances[0] >= BACKGROUND_FROM],
        [FIRST + chances[FIRST:].argmax(0), 0],
        IGNORE,
    )
    return np.where(mask == IGNORE, found, mask).astype(np.uint8)
