"""The reconstruction network on a canvas of any size. It sees the overlap small, and its answer is enlarged."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
import torch

from mosaic_ir.stitching.networks.reconstruction import Layers, ReconstructionNetwork
from mosaic_ir.stitching.painting.tiles import Window

CONTEXT = 0.12  # how far the network looks past the overlap, as a share of its size


def reconstruct(
    a: np.ndarray,
    b: np.ndarray,
    valid_a: np.ndarray,
    valid_b: np.ndarray,
    model: str | Path = "reconstruction",
    device: str = "cpu",
) -> np.ndarray:
    """Join two layers (H, W, 4) of R, G, B and thermal grey, from 0 to 255. Outside their overlap nothing changes."""
    joined = np.where(valid_a[..., None], a, np.where(valid_b[..., None], b, 0)).astype(np.float32)
    if (overlap := valid_a & valid_b).any():
        window, share, residual = _blend(a, b, valid_a, valid_b, model, device)
        mixed = b[window] + share[..., None] * (joined[window] - b[window]) + 255 * residual
        np.copyto(joined[window], mixed.clip(0, 255), where=overlap[window][..., None])
    return joined


@torch.inference_mode()
def _blend(
    a: np.ndarray, b: np.ndarray, valid_a: np.ndarray, valid_b: np.ndarray, model: str | Path, device: str
) -> tuple[Window, np.ndarray, np.ndarray]:
    network = ReconstructionNetwork.shared(model, device)
    left, top, width, height = cv2.boundingRect((valid_a & valid_b).astype(np.uint8))
    across, down = (round(CONTEXT * length) + 1 for length in (width, height))
    window = np.s_[max(top - down, 0) : top + height + down, max(left - across, 0) : left + width + across]

    def small(picture: np.ndarray) -> torch.Tensor:
        size_wh = network.config.width, network.config.height
        resized = np.atleast_3d(cv2.resize(picture.astype(np.float32), size_wh, interpolation=cv2.INTER_AREA))
        return torch.tensor(resized, device=network.device).permute(2, 0, 1)[None]

    def large(maps: torch.Tensor) -> np.ndarray:
        return cv2.resize(maps[0].permute(1, 2, 0).cpu().numpy(), valid_a[window].shape[::-1])

    pictures, masks = [], []
    for layer, valid in ((a, valid_a), (b, valid_b)):
        cover = small(valid[window])
        masks.append((cover > 0.99).float())
        pictures.append(small(np.where(valid[window][..., None], layer[window], 0)) * masks[-1] / 255)
    blend = network(Layers(*pictures, *masks))
    return window, large(blend.share), large(blend.residual)
