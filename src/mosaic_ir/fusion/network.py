"""The fusion network, in the paper's dense form and in a cheap one that predicts weight maps."""

from __future__ import annotations

from itertools import pairwise
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from mosaic_ir.fusion import weight_maps
from mosaic_ir.fusion.torch_operations import TorchOperations, box_blur
from mosaic_ir.models.stored import NetworkConfig, StoredNetwork
from mosaic_ir.tensors import zero_init


class FusionConfig(NetworkConfig):
    form: Literal["dense", "maps"] = "dense"
    width: PositiveInt = 16  # in the dense form also the growth of each layer


class FusionNetwork(StoredNetwork):
    kind, config_type = "fusion", FusionConfig

    def __init__(self, config: FusionConfig) -> None:
        super().__init__(config)
        self.body = DenseFusion(config.width) if config.form == "dense" else MapFusion(config.width)

    def forward(self, visible: Tensor, thermal: Tensor) -> Tensor:
        """Luminance and thermal grey (N, 1, H, W), from 0 to 1 and of any size, give the fused luminance.

        It may overshoot that range a little.
        """
        return self.body(visible, thermal)


def _convolution(inputs: int, outputs: int, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation, padding_mode="replicate")


class DenseBlock(nn.Module):
    """A convolution and three more, each of which sees all that came before it."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.entry = _convolution(inputs, width)
        self.layers = nn.ModuleList(_convolution(width * count, width) for count in (1, 2, 3))

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.entry(maps).relu()
        for layer in self.layers:
            maps = torch.cat([maps, layer(maps).relu()], 1)
        return maps


class DenseFusion(nn.Module):
    """A dense block for each band, a weighted merge, and a dense decoder that corrects the brighter band."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.visible, self.thermal = DenseBlock(2, width), DenseBlock(2, width)
        self.weigh = nn.Conv2d(8 * width, 4 * width, 1)
        self.decoder = DenseBlock(4 * width, width)
        self.exit = zero_init(nn.Conv2d(4 * width, 2, 1))

    def forward(self, visible: Tensor, thermal: Tensor) -> Tensor:
        first, second = self.visible(_with_detail(visible)), self.thermal(_with_detail(thermal))
        merged = first + torch.sigmoid(self.weigh(torch.cat([first, second], 1))) * (second - first)
        share, residual = self.exit(self.decoder(merged)).float().chunk(2, 1)
        return torch.maximum(visible, thermal) + share * (thermal - visible) + residual / 4


def _with_detail(band: Tensor) -> Tensor:
    maps = torch.cat([4 * band - 1, 16 * (band - box_blur(band, 2))], 1)
    return maps.contiguous(memory_format=torch.channels_last)


class MapFusion(nn.Module):
    """The weights of the default fusion."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = (weight_maps.CUES, *[width] * len(weight_maps.DILATIONS))
        self.layers = nn.ModuleList(
            _convolution(*sizes, dilation)
            for sizes, dilation in zip(pairwise(widths), weight_maps.DILATIONS, strict=True)
        )
        self.exit = zero_init(nn.Conv2d(width, 2, 1))

    def forward(self, visible: Tensor, thermal: Tensor) -> Tensor:
        return weight_maps.fuse_by_maps(TorchOperations(self._maps), visible, thermal)

    def _maps(self, cues: Tensor) -> Tensor:
        for layer in self.layers:
            cues = layer(cues).relu()
        return self.exit(cues)
