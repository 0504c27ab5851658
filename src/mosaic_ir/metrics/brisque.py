"""BRISQUE (Mittal et al.), from the optional package of that name. Lower is better."""

from __future__ import annotations

import warnings
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

LEAST_SIDE = 32


def brisque(picture: np.ndarray, valid: np.ndarray | None = None) -> float | None:
    """Of an RGB picture, or of a rectangle within `valid`. None without the package, or with nothing to judge."""
    picture = picture if valid is None else picture[rectangle_within(valid)]
    if find_spec("brisque") is None or min(picture.shape[:2]) < LEAST_SIDE or not np.ptp(picture, axis=(0, 1)).any():
        return None
    with warnings.catch_warnings(action="ignore"):  # the package uses names that SciPy has deprecated
        score = float(_scorer().score(picture))
    return score if np.isfinite(score) else None


def rectangle_within(valid: np.ndarray) -> tuple[slice, slice]:
    """Peel off whichever side is least valid until all that is left is."""
    top, bottom, left, right = 0, len(valid), 0, valid.shape[1]
    while not (part := valid[top:bottom, left:right]).all():
        worst = int(np.argmin([side.mean() for side in (part[0], part[-1], part[:, 0], part[:, -1])]))
        top, bottom, left, right = top + (worst == 0), bottom - (worst == 1), left + (worst == 2), right - (worst == 3)
    return np.s_[top:bottom, left:right]


@cache
def _scorer() -> Any:
    from brisque import BRISQUE

    class Scorer(BRISQUE):
        scale_params: dict[str, np.ndarray]

        def scale_features(self, features: np.ndarray) -> np.ndarray:
            # Release 0.2.0 calls float() on arrays of one element, which NumPy now refuses.
            self.scale_params = {key: np.hstack(list(values)) for key, values in self.scale_params.items()}
            return super().scale_features(np.hstack(list(features)))

    return Scorer()
