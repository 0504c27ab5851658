"""The fusion network, in the paper's dense form and in a cheap one that predicts weight maps."""

from __future__ import annotations

from itertools import pairwise
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from mosaic_ir.fusion import weight_maps
from mosaic_ir.models.stored import NetworkConfig, StoredNetwork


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


def zero_init(layer: nn.Conv2d) -> nn.Conv2d:
    """A last layer that starts at zero, so that training begins from the sound guess that it corrects."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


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
        seen, felt = self.visible(_with_detail(visible)), self.thermal(_with_detail(thermal))
        merged = seen + torch.sigmoid(self.weigh(torch.cat([seen, felt], 1))) * (felt - seen)
        share, residual = self.exit(self.decoder(merged)).float().chunk(2, 1)
        return torch.maximum(visible, thermal) + share * (thermal - visible) + residual / 4


def _with_detail(band: Tensor) -> Tensor:
    maps = torch.cat([4 * band - 1, 16 * (band - box_blur(band, 2))], 1)
    return maps.contiguous(memory_format=torch.channels_last)


class MapFusion(nn.Module):
    """What weight_maps.py computes, in a form that learns and exports."""

    def __init__(self, width: int) -> None:
        super().__init__()
        widths = (weight_maps.CUES, *[width] * len(weight_maps.DILATIONS))
        self.layers = nn.ModuleList(
            _convolution(*sizes, dilation)
            for sizes, dilation in zip(pairwise(widths), weight_maps.DILATIONS, strict=True)
        )
        self.exit = zero_init(nn.Conv2d(width, 2, 1))

    def forward(self, visible: Tensor, thermal: Tensor) -> Tensor:
        cell, (height, width) = weight_maps.CELL, visible.shape[2:]
        bands = functional.pad(torch.cat([visible, thermal], 1), (0, -width % cell, 0, -height % cell), "replicate")
        across, down = sobel(functional.pad(bands, (1,) * 4, "replicate"))
        activity = torch.log(box_blur((across**2 + down**2).sqrt(), weight_maps.ACTIVITY_RADIUS) + weight_maps.QUIET)
        leaning, gain = self._maps(bands, activity).chunk(2, 1)
        share = torch.sigmoid(weight_maps.DECISIVE * (activity[:, 1:] - activity[:, :1] + leaning))
        brighter = torch.maximum(*bands.chunk(2, 1))
        change = _divergence(bands, torch.cat([1 - share, share * (1 + gain)], 1), brighter)
        with torch.autocast(change.device.type, enabled=False):
            return (brighter + _integrated(change))[:, :, :height, :width]

    def _maps(self, bands: Tensor, activity: Tensor) -> Tensor:
        means, activities = (functional.avg_pool2d(maps, weight_maps.CELL) for maps in (bands, activity))
        maps = torch.cat([4 * means - 1, activities + 2.5, 8 * (means - box_blur(means, weight_maps.SURROUNDINGS))], 1)
        for layer in self.layers:
            maps = layer(maps).relu()
        return functional.interpolate(self.exit(maps).float(), size=bands.shape[2:], mode="bilinear")


def _divergence(bands: Tensor, weights: Tensor, start: Tensor) -> Tensor:
    change = torch.zeros_like(start)
    for axis, rims in ((2, (0, 0, 1, 1)), (3, (1, 1))):
        between = weights.narrow(axis, 1, weights.shape[axis] - 1) - weights.diff(dim=axis) / 2
        steps = (between * bands.diff(dim=axis)).sum(1, keepdim=True) - start.diff(dim=axis)
        change = change - functional.pad(steps, rims).diff(dim=axis)
    return change


def _integrated(change: Tensor) -> Tensor:
    """Solve the screened Poisson equation, in the cosine basis."""
    (down, stiff_down), (across, stiff_across) = (_cosines(length, change.device) for length in change.shape[2:])
    return down.T @ (down @ change @ across.T / (stiff_down[:, None] + stiff_across + weight_maps.ANCHOR)) @ across


def _cosines(length: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The orthonormal DCT matrix, and the Laplacian's eigenvalue for each of its rows."""
    steps = torch.arange(length, device=device).float()
    pitches = steps * (torch.pi / length)
    waves = torch.cos(pitches[:, None] * (steps + 0.5))
    return waves / waves.square().sum(1, keepdim=True).sqrt(), 2 - 2 * torch.cos(pitches)


def sobel(maps: Tensor) -> tuple[Tensor, Tensor]:
    """The slopes across and down, without the outermost pixels."""
    across, down = maps[..., 2:] - maps[..., :-2], maps[..., 2:, :] - maps[..., :-2, :]
    return (
        across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :],
        down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:],
    )


def box_blur(maps: Tensor, radius: int) -> Tensor:
    side = 2 * radius + 1
    padded = functional.pad(maps, (radius,) * 4, "replicate")
    return functional.avg_pool2d(functional.avg_pool2d(padded, (side, 1), 1), (1, side), 1)
