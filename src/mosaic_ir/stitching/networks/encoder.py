"""One band's feature pyramid, shared by both views."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def local_contrast(pictures: Tensor, sigma: float) -> Tensor:
    """Square pictures (..., S, S) less their local mean, over their local spread: exposure and fog drop out."""
    steps = torch.arange(pictures.shape[-1], device=pictures.device)
    blur = (-0.5 * ((steps[:, None] - steps) / sigma) ** 2).clamp_min(-20).softmax(1)
    detail = pictures - blur @ pictures @ blur.T
    floor = 0.1 * detail.square().mean((-2, -1), keepdim=True) + 1e-8  # keeps the noise of flat regions small
    return detail / (blur @ detail.square() @ blur.T + floor).sqrt()


def _convolution(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


class Encoder(nn.Module):
    """Four blocks of two convolutions. The last three give unit-length descriptors, coarsest first."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Sequential(*_convolution(inputs, outputs), *_convolution(outputs, outputs))
            for inputs, outputs in pairwise((2, *widths))
        )
        self.descriptors = nn.ModuleList(nn.Conv2d(width, width, 1) for width in widths[1:])

    def forward(self, pictures: Tensor) -> list[Tensor]:
        with torch.autocast(pictures.device.type, enabled=False):  # a weak band's detail is finer than bf16
            maps = torch.stack([local_contrast(pictures, 2.5), local_contrast(pictures, 10)], dim=-1)
        maps = self.blocks[0](maps.permute(0, 3, 1, 2))
        pyramid = []
        for block, describe in zip(self.blocks[1:], self.descriptors, strict=True):
            maps = block(functional.max_pool2d(maps, 2))
            features = describe(maps).float()
            pyramid.append(features * (features.square().sum(1, keepdim=True) + 1e-6).rsqrt())
        return pyramid[::-1]
