"""The front door. Importing it imports no torch."""

from __future__ import annotations

from mosaic_ir.pair import Pair
from mosaic_ir.rig import Rig
from mosaic_ir.thermal import Thermal

__all__ = ["Pair", "Rig", "Thermal"]
