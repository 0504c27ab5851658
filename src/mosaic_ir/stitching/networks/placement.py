"""The homography network's answer for two pairs, in their own pixels."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from mosaic_ir.fusion.picture import thermal_grey
from mosaic_ir.geometry import SizeHW
from mosaic_ir.pair import Pair
from mosaic_ir.stitching.networks.homography import BANDS, SIDE, HomographyNetwork, bands_present


@dataclass(frozen=True, eq=False)
class Proposal:
    a_from_b: np.ndarray  # (3, 3), from both bands
    bands: dict[str, np.ndarray]  # each shared band's own answer


@torch.inference_mode()
def propose(a: Pair, b: Pair, model: str | Path = "homography", device: str = "cpu") -> Proposal:
    """Place view b on view a. They may have any size, and one band or both. It answers even for unrelated views."""
    network = HomographyNetwork.shared(model, device)
    views = [
        torch.tensor(resized_bands(pair, (SIDE, SIDE)) / 255, device=network.device).permute(2, 0, 1)[None]
        for pair in (a, b)
    ]
    present = bands_present(*views)[0].tolist()
    placement = network(*views)

    def in_pixels(unit: torch.Tensor) -> np.ndarray:
        matrix = np.linalg.inv(unit_from_pixels(a.size_hw)) @ unit[0].cpu().numpy() @ unit_from_pixels(b.size_hw)
        return matrix / matrix[2, 2]

    last = {band: stages[-1] for band, stages, seen in zip(BANDS, placement.bands, present, strict=True) if seen}
    bands = {band: in_pixels(estimate.a_from_b) for band, estimate in last.items()}
    return Proposal(in_pixels(placement.a_from_b), bands)


def resized_bands(pair: Pair, size_hw: SizeHW, colour: bool = False) -> np.ndarray:
    """Luminance or RGB, then thermal grey, as (H, W, C) float32 from 0 to 255. A missing band is zero."""
    pair = pair.aligned()
    visible: np.ndarray = np.zeros((*size_hw, 3), np.float32)
    thermal = visible[..., 0]
    if pair.rgb is not None:
        visible = cv2.resize(pair.rgb.astype(np.float32), size_hw[::-1], interpolation=cv2.INTER_AREA)
    if pair.thermal:
        thermal = cv2.resize(thermal_grey(pair.thermal).astype(np.float32), size_hw[::-1], interpolation=cv2.INTER_AREA)
    return np.dstack([visible if colour else cv2.cvtColor(visible, cv2.COLOR_RGB2GRAY), thermal])


def unit_from_pixels(size_hw: SizeHW) -> np.ndarray:
    height, width = size_hw
    return np.array([[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1], [0, 0, 1]])
