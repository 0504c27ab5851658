"""One toolkit for a visible camera paired with a thermal one."""

from importlib import import_module
from typing import TYPE_CHECKING

from mosaic_ir.errors import MosaicError, Problem

if TYPE_CHECKING:
    from mosaic_ir.api.models import Scores, TrainingRun, evaluate, export, train
    from mosaic_ir.api.prediction import load_model
    from mosaic_ir.api.reading import calibrate, read_pair, read_pairs, read_thermal
    from mosaic_ir.capture import Capture
    from mosaic_ir.findings import Finding, find_anomalies
    from mosaic_ir.fusion import fuse
    from mosaic_ir.inference.predictor import Predictor
    from mosaic_ir.mapping import load_map
    from mosaic_ir.pair import Pair
    from mosaic_ir.report.drawing import draw
    from mosaic_ir.results import Detections, Prediction
    from mosaic_ir.rig import Rig
    from mosaic_ir.stitching import Panorama, stitch
    from mosaic_ir.thermal import Thermal
    from mosaic_ir.tracking import Track, Tracker

__version__ = "0.2.0"

_NAMES = {
    "api.models": ("Scores", "TrainingRun", "evaluate", "export", "train"),
    "api.prediction": ("load_model",),
    "api.reading": ("calibrate", "read_pair", "read_pairs", "read_thermal"),
    "capture": ("Capture",),
    "findings": ("Finding", "find_anomalies"),
    "fusion": ("fuse",),
    "inference.predictor": ("Predictor",),
    "mapping": ("load_map",),
    "pair": ("Pair",),
    "report.drawing": ("draw",),
    "results": ("Detections", "Prediction"),
    "rig": ("Rig",),
    "stitching": ("Panorama", "stitch"),
    "thermal": ("Thermal",),
    "tracking": ("Track", "Tracker"),
}
__all__ = [
    "Capture", "Detections", "Finding", "MosaicError", "Pair", "Panorama", "Prediction", "Predictor", "Problem", "Rig",
    "Scores", "Thermal", "Track", "Tracker", "TrainingRun", "calibrate", "draw", "evaluate", "export",
    "find_anomalies", "fuse", "load_map", "load_model", "read_pair", "read_pairs", "read_thermal", "stitch", "train",
]  # fmt: skip


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `mosaic --help` waits for neither NumPy nor OpenCV.
    for home, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"mosaic_ir.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
