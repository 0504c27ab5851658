"""A model by its name or file, on the back end that suits it."""

from __future__ import annotations

import ctypes
import sys
from importlib.util import find_spec
from pathlib import Path

from mosaic_ir.extras import require
from mosaic_ir.inference.backend import Backend
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.models import model_file
from mosaic_ir.models.devices import check_device


def load_model(name: str | Path = "street", device: str = "auto", size: int | None = None) -> Predictor:
    """A bundled model by its name, or a .safetensors or .onnx file. `size` is the longer side that it sees."""
    return Predictor(_backend(name, device), Path(name).name, size)


def _backend(name: str | Path, device: str) -> Backend:
    check_device(device)
    path = model_file.find_model(name)
    export = path.with_suffix(".onnx")
    is_export = path.suffix.lower() == ".onnx"
    if is_export or (name == path.stem and path.parent == model_file.BUNDLED and export.is_file() and _on_cpu(device)):
        from mosaic_ir.inference.onnx_backend import OnnxBackend

        return OnnxBackend(path, device) if is_export else OnnxBackend(export, "cpu")
    require("train", f"running {name} on {device}" if export.is_file() else f"{name}, which is no ONNX export,")
    from mosaic_ir.inference.torch_backend import TorchBackend

    return TorchBackend.load(name, device)


def _on_cpu(device: str) -> bool:
    if device != "auto":
        return device == "cpu"
    if not (find_spec("torch") and _has_gpu_driver()):  # importing PyTorch only to ask would take seconds
        return True
    import torch

    return not torch.cuda.is_available()


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return Path("/dev/kfd").exists()  # AMD's, whose cards PyTorch also calls cuda
    return True
