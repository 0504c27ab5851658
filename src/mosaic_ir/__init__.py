"""One toolkit for a visible camera paired with a thermal one."""

from importlib import import_module
from typing import TYPE_CHECKING

from mosaic_ir.errors import MosaicError

if TYPE_CHECKING:
    from mosaic_ir.api.reading import calibrate, read_pair, read_thermal
    from mosaic_ir.capture import Capture
    from mosaic_ir.fusion import fuse
    from mosaic_ir.inference.loading import load_model
    from mosaic_ir.inference.predictor import Predictor
    from mosaic_ir.pair import Pair
    from mosaic_ir.results import Detections, Prediction
    from mosaic_ir.rig import Rig
    from mosaic_ir.stitching import stitch
    from mosaic_ir.thermal import Thermal

_HOMES = {
    "calibrate": "api.reading",
    "read_pair": "api.reading",
    "read_thermal": "api.reading",
    "read_pairs": "api.reading",
    "Capture": "capture",
    "fuse": "fusion",
    "load_model": "inference.loading",
    "Predictor": "inference.predictor",
    "Pair": "pair",
    "Detections": "results",
    "Prediction": "results",
    "Rig": "rig",
    "stitch": "stitching",
    "Thermal": "thermal",
    "Tracker": "tracking",
    "load_map": "mapping",
    "find_anomalies": "findings",
}
__all__ = [
    "Capture",
    "Detections",
    "MosaicError",
    "Pair",
    "Prediction",
    "Predictor",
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
    if name in _HOMES:
        return getattr(import_module(f"mosaic_ir.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
