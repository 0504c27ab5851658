"""The attention U-Net that joins two warped views. It repaints nothing: it blends them, and mends the seam."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from mosaic_ir.fusion.network import box_blur
from mosaic_ir.models.stored import NetworkConfig, StoredNetwork
from mosaic_ir.tensors import zero_init

CHANNELS = 4  # R, G, B and thermal


class ReconstructionConfig(NetworkConfig):
    widths: tuple[PositiveInt, ...] = Field(default=(64, 128, 256, 512), min_length=2, max_length=5)
    height: int = Field(default=128, ge=32, multiple_of=16)  # of the window around the overlap, as the network sees it
    width: int = Field(default=256, ge=32, multiple_of=16)


@dataclass(frozen=True)
class Layers:
    """Two views on one canvas, zero where they do not reach."""

    a: Tensor  # (N, CHANNELS, H, W) from 0 to 1
    b: Tensor
    valid_a: Tensor  # (N, 1, H, W), 0 or 1
    valid_b: Tensor

    @property
    def overlap(self) -> Tensor:
        return self.valid_a * self.valid_b

    def __getitem__(self, examples: slice) -> Layers:
        return Layers(self.a[examples], self.b[examples], self.valid_a[examples], self.valid_b[examples])

    def differences(self) -> tuple[Tensor, Tensor]:
        """How a differs from b in the overlap: smoothly, as exposure does, and in what is left."""
        difference = (self.a - self.b) * self.overlap
        exposure = _smoothed(difference) / _smoothed(self.overlap).clamp_min(1e-3)
        return exposure, (difference - exposure) * self.overlap


@dataclass(frozen=True)
class Blend:
    share: Tensor  # (N, 1, H, W) of view a
    residual: Tensor  # (N, CHANNELS, H, W), which fades to zero at the overlap's rim

    def picture(self, layers: Layers) -> Tensor:
        share = self.share.where(layers.overlap > 0, layers.valid_a)
        return share * layers.a + (1 - share) * layers.b + self.residual * layers.overlap


class GlobalContext(nn.Module):
    """Attention pools the whole map into one vector, which is added to every place (Cao et al.'s GCNet)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        inner = max(width // 4, 4)
        self.attend = nn.Conv2d(width, 1, 1)
        self.transform = nn.Sequential(nn.Linear(width, inner), nn.LayerNorm(inner), nn.ReLU(), nn.Linear(inner, width))

    def forward(self, maps: Tensor) -> Tensor:
        attention = self.attend(maps).flatten(2).softmax(-1)
        return maps + self.transform((maps.flatten(2) * attention).sum(-1))[..., None, None]


def _block(inputs: int, outputs: int) -> nn.Sequential:
    convolutions = [nn.Conv2d(count, outputs, 3, padding=1) for count in (inputs, outputs)]
    for convolution in convolutions:
        nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolutions[0], nn.ReLU(inplace=True), convolutions[1], nn.ReLU(inplace=True))


class ReconstructionNetwork(StoredNetwork):
    kind, config_type = "reconstruction", ReconstructionConfig

    def __init__(self, config: ReconstructionConfig) -> None:
        super().__init__(config)
        widths = config.widths
        self.down = nn.ModuleList(_block(*sizes) for sizes in pairwise((3 * CHANNELS + 4, *widths)))
        self.skips = nn.ModuleList(GlobalContext(width) for width in widths[:-1])
        self.up = nn.ModuleList(_block(fine + coarse, fine) for fine, coarse in pairwise(widths))
        self.exit = zero_init(nn.Conv2d(widths[0], 1 + CHANNELS, 1))

    def forward(self, layers: Layers) -> Blend:
        feather, (exposure, rest) = feathered(layers), layers.differences()
        clash = (8 * rest.abs()).tanh()
        maps = torch.cat(
            [layers.a, layers.b, clash, layers.valid_a, layers.valid_b, layers.overlap, 2 * feather - 1], 1
        )
        maps, skipped = self.down[0](maps.contiguous(memory_format=torch.channels_last)), []
        for block, attend in zip(self.down[1:], self.skips, strict=True):
            skipped.append(attend(maps))
            maps = block(functional.max_pool2d(maps, 2))
        for block in reversed(self.up):
            maps = block(torch.cat([skipped.pop(), functional.interpolate(maps, scale_factor=2)], 1))
        leaning, mending = self.exit(maps).float().split((1, CHANNELS), 1)
        # The feather pins the share to 0 and 1 at the rims, and carries exposure across wherever the detail is cut.
        share = torch.sigmoid(4 * feather.logit(1e-4) + 16 * box_blur(leaning, 2).div(4).tanh())
        return Blend(share, (feather - share) * exposure + feather * (1 - feather) * box_blur(mending, 2) / 4)


def _smoothed(maps: Tensor) -> Tensor:
    coarse = functional.avg_pool2d(maps, 8)
    return functional.interpolate(box_blur(box_blur(coarse, 1), 1), scale_factor=8, mode="bilinear")


def feathered(layers: Layers) -> Tensor:
    """The share of a (N, 1, H, W) that falls evenly from where a is alone to where b is."""
    shares = []
    for a, b in zip(*(valid[:, 0].cpu().numpy() > 0 for valid in (layers.valid_a, layers.valid_b)), strict=True):
        to_a, to_b = (
            cv2.distanceTransform((~alone).astype(np.uint8), cv2.DIST_L2, 5).clip(max=1e4) for alone in (a & ~b, b & ~a)
        )
        shares.append(to_b / (to_a + to_b))
    return torch.tensor(np.stack(shares), device=layers.a.device)[:, None]
