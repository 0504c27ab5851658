"""One toolkit for a visible camera paired with a thermal one."""

from importlib import import_module
from typing import TYPE_CHECKING

from mosaic_ir.errors import MosaicError

if TYPE_CHECKING:
    from mosaic_ir.api import Pair, Rig, Thermal, calibrate, fuse, load_model, read_pair, read_thermal, stitch

__all__ = [
    "MosaicError",
    "Pair",
    "Rig",
    "Thermal",
    "calibrate",
    "fuse",
    "load_model",
    "read_pair",
    "read_thermal",
    "stitch",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `mosaic --help` waits for neither NumPy nor OpenCV.
    if name in __all__:
        return getattr(import_module("mosaic_ir.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
