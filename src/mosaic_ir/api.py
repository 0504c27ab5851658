"""The front door. Importing it imports no torch."""

from __future__ import annotations

from pathlib import Path

from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.pair import Pair
from mosaic_ir.rig import Rig
from mosaic_ir.thermal import Thermal

__all__ = ["Pair", "Rig", "Thermal", "load_model"]


def load_model(name: str | Path = "street", device: str = "auto", size: int | None = None) -> Predictor:
    """A bundled model by its name, or a .safetensors or .onnx file. `size` is the longer side that it sees."""
    from mosaic_ir.inference.torch_backend import TorchBackend

    return Predictor(TorchBackend.load(name, device), Path(name).name, size)
