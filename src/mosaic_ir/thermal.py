"""A thermal frame and the unit of its values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mosaic_ir.errors import MosaicError

Unit = Literal["celsius", "counts", "display"]


@dataclass(frozen=True, eq=False)
class Thermal:
    values: np.ndarray  # (H, W) float32, warmer is higher; NaN means no data
    unit: Unit = "display"

    def __post_init__(self) -> None:
        if np.ndim(self.values) != 2 or np.size(self.values) == 0:
            raise MosaicError(f"a thermal frame must have the shape (H, W), not {np.shape(self.values)}.")
        object.__setattr__(self, "values", np.asarray(self.values, np.float32))

    @classmethod
    def from_array(cls, values: np.ndarray) -> Thermal:
        """Bare values do not prove that they are degrees, so anything deeper than 8 bits is taken as counts."""
        return cls(values, "display" if values.dtype == np.uint8 else "counts")

    @property
    def measured(self) -> bool:
        return self.unit != "display"
