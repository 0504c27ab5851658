"""A fusion model as a function on arrays, run by NumPy, PyTorch or ONNX Runtime."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.extras import require
from mosaic_ir.fusion.numpy_operations import NumpyOperations
from mosaic_ir.fusion.weight_maps import fuse_by_maps
from mosaic_ir.models.model_file import find_model, read_model
from mosaic_ir.models.onnx_file import open_session, read_onnx

Runner = Callable[[np.ndarray, np.ndarray], np.ndarray]  # luminance and thermal grey to luminance: (H, W), 0 to 1


def load_runner(name: str, device: str = "auto") -> Runner:
    path = find_model(name)
    return _runner(path.resolve(), path.stat().st_mtime_ns, device)


@lru_cache(maxsize=4)
def _runner(path: Path, _modified: int, device: str) -> Runner:
    if path.suffix.lower() == ".onnx":
        return _on_onnx(path, device)
    model = read_model(path, "fusion")
    if model.config.get("form") == "maps" and device in ("auto", "cpu"):
        return _on_numpy(path, model.weights)
    require("train", f"fusion on {device}" if model.config.get("form") == "maps" else "the dense fusion network")
    return _on_torch(path, device)


def _on_numpy(path: Path, weights: dict[str, np.ndarray]) -> Runner:
    # glibc hands a frame's temporaries back to the system and faults them in again, which costs as much as fusing.
    # Freeing one larger block, never touched, raises its threshold for that (see mallopt(3)).
    np.empty(30 << 20, np.uint8)
    run = partial(fuse_by_maps, NumpyOperations(weights))
    trial = np.eye(8, dtype=np.float32)
    with suppress(KeyError, ValueError):
        if np.isfinite(run(trial, trial)).all():
            return run
    raise MosaicError(f"{path} holds weights that do not fit the fusion network. Use the file as written.")


def _on_torch(path: Path, device: str) -> Runner:
    import torch

    from mosaic_ir.fusion.network import FusionNetwork

    network = FusionNetwork.load(path, device)

    @torch.inference_mode()
    def run(*bands: np.ndarray) -> np.ndarray:
        return network(*(torch.tensor(band, device=network.device)[None, None] for band in bands))[0, 0].cpu().numpy()

    return run


def _on_onnx(path: Path, device: str) -> Runner:
    session = open_session(read_onnx(path, "fusion"), device)

    def run(visible: np.ndarray, thermal: np.ndarray) -> np.ndarray:
        return session.run(None, {"visible": visible[None, None], "thermal": thermal[None, None]})[0][0, 0]

    return run
