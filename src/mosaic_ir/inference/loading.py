"""A model by its name or file, on the back end that suits it."""

from __future__ import annotations

from pathlib import Path

from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.models.onnx_file import read_onnx


def load_model(name: str | Path = "street", device: str = "auto", size: int | None = None) -> Predictor:
    """A bundled model by its name, or a .safetensors or .onnx file. `size` is the longer side that it sees."""
    if Path(name).suffix == ".onnx":
        model = read_onnx(Path(name), "perception")
        from mosaic_ir.inference.onnx_backend import OnnxBackend

        return Predictor(OnnxBackend(model, device), Path(name).name, size)
    from mosaic_ir.inference.torch_backend import TorchBackend

    return Predictor(TorchBackend.load(name, device), Path(name).name, size)
