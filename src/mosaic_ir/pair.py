"""A visible and a thermal frame of one moment."""

from __future__ import annotations

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW
from mosaic_ir.rig import Rig
from mosaic_ir.thermal import Thermal


class Pair:
    """The two bands as recorded. Either may be None. Without a rig they must be aligned already."""

    def __init__(
        self,
        rgb: np.ndarray | None = None,
        thermal: Thermal | np.ndarray | None = None,
        *,
        name: str = "pair",
        time: float | None = None,
        rig: Rig | None = None,
    ) -> None:
        self.rgb = rgb  # (H, W, 3) uint8
        self.thermal = Thermal.from_array(thermal) if isinstance(thermal, np.ndarray) else thermal
        self.name = name  # the path below the input folder, without its suffix
        self.time = time  # seconds
        self.rig = rig
        if rgb is None and thermal is None:
            raise MosaicError(f"{name} has neither band. Give a visible frame, a thermal one, or both.")

    @property
    def size_hw(self) -> SizeHW:
        """The size of the grid that results are given on."""
        band = self.thermal.values if self.thermal else self.rgb
        assert band is not None
        return band.shape[0], band.shape[1]

    def aligned(self) -> Pair:
        """Both bands on the grid of `size_hw`, with no rig."""
        if self.rig is None:
            return self
        raise NotImplementedError
