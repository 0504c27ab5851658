"""Parts of the network in forms that give the same values, and that ONNX Runtime runs faster on a CPU."""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from mosaic_ir.perception.correlation import BLOCK, CELL, CorrelationSampling
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.perception.pool import PerceptionFusion
from mosaic_ir.perception.vit import ViT


@torch.no_grad()
def rewrite(network: Mosaic) -> None:
    """Change a merged network in place. It can then no longer be trained or stored."""
    adapter, config = network.backbone.adapter, network.config
    if vit := network.backbone.vit:
        vit._positions = partial(_positions, vit)  # type: ignore[method-assign]
        for block in vit.blocks:
            for name in ("qkv", "proj", "fc1", "fc2"):
                setattr(block, name, Product(getattr(block, name)))
    if not adapter:
        return
    if adapter.sampling:
        adapter.sampling = PlanarSampling(adapter.sampling)  # type: ignore[assignment]
    if config.fafb_channel and config.fafb_spatial:
        adapter.pool.fusion = JointFusion(adapter.pool.fusion)  # type: ignore[assignment]
    if adapter.pool.residual:
        for stem in (adapter.pool.rgb_stem, adapter.pool.thermal_stem):
            stem[-2], stem[-1] = stem[-1], stem[-2]  # the ReLU before the pooling, where it is part of the convolution
    network.eval().requires_grad_(False)


def _positions(vit: ViT, height: int, width: int) -> Tensor:
    """Bicubic resizing as two products. ONNX Runtime's own takes a tenth of a frame's time over this table."""
    table, side = vit.positions[0], vit.shape.positions
    rows, columns = (
        F.interpolate(torch.eye(side)[None, None], (count, side), mode="bicubic")[0, 0] for count in (height, width)
    )
    return (columns @ (rows @ table.flatten(1)).unflatten(1, (side, -1))).permute(2, 0, 1)[None]


class Product(nn.Module):
    """A linear layer with its weights transposed. The exporter does that only for a layer that runs once."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(layer.weight.T.contiguous()), layer.bias

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.bias


class PlanarSampling(nn.Module):
    """Bilinear sampling by plain gathers, which takes a third of the time of GridSample."""

    def __init__(self, sampling: CorrelationSampling) -> None:
        super().__init__()
        self.sampling = sampling

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor]:
        offsets = self.sampling.offsets(bands)
        height, width = bands.shape[2:]
        across, down = (
            F.interpolate(each, scale_factor=float(CELL * BLOCK), mode="bilinear") for each in offsets.split(1, 1)
        )
        left, to_right = _cells(across + torch.arange(width), width)
        top, to_bottom = _cells(down + torch.arange(height)[:, None], height)
        first = (top * width + left).flatten(2)
        corners = [first, first + 1, first + width, first + (width + 1)]
        *colours, thermal = bands.split(1, 1)
        moved = []
        for colour in colours:
            a, b, c, d = (colour.flatten(2).gather(2, corner).view_as(colour) for corner in corners)
            upper, lower = a + (b - a) * to_right, c + (d - c) * to_right
            moved.append(upper + (lower - upper) * to_bottom)
        return torch.cat([*moved, thermal], 1), offsets


def _cells(places: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """The pixel before each place, and the share of the way to the next. Places outside take the border."""
    places = places.clamp(0, side - 1)
    before = places.floor().clamp(max=side - 2)
    return before.long(), places - before


class JointFusion(nn.Module):
    """The four FAFBs side by side. Each one's mix and norm are folded into one convolution over both bands."""

    def __init__(self, fusion: PerceptionFusion) -> None:
        super().__init__()
        blocks: list[Any] = list(fusion.blocks)
        self.convs = nn.ModuleList(map(_mixed, fusion.rgb, fusion.thermal, blocks))
        first, last = (_side_by_side([block.excite[index] for block in blocks]) for index in (0, 2))
        self.excite = nn.Sequential(first, nn.ReLU(), last)
        kernels = torch.cat([block.locate.weight for block in blocks])
        self.kernels = nn.Parameter(kernels.transpose(0, 1).flatten(0, 1)[:, None].contiguous())
        self.bias = nn.Parameter(torch.stack([block.locate.bias for block in blocks])[..., None])

    def forward(self, rgb: Tensor, thermal: Tensor) -> Tensor:
        count = len(self.convs)
        parts = zip(self.convs, rgb.chunk(count, 1), thermal.chunk(count, 1), strict=True)
        x = F.gelu(torch.cat([conv(torch.cat(bands, 1)) for conv, *bands in parts], 1))
        x = (x * self.excite(x.mean((2, 3))).sigmoid()[..., None, None]).unflatten(1, (count, -1))
        pooled = torch.cat([x.amax(2), x.mean(2)], 1)
        by_max, by_mean = F.conv2d(pooled, self.kernels, padding=self.kernels.shape[-1] // 2, groups=2 * count).chunk(
            2, 1
        )
        return (x * (by_max + by_mean + self.bias).sigmoid()[:, :, None]).flatten(1, 2)


def _mixed(rgb: Any, thermal: Any, block: Any) -> nn.Conv2d:
    conv = nn.Conv2d(2 * rgb.in_channels, rgb.out_channels, rgb.kernel_size[0], padding=rgb.padding[0], bias=False)
    mix = block.mix[..., None, None, None]
    conv.weight.copy_(torch.cat([rgb.weight * mix[0], thermal.weight * mix[1]], 1))
    return fuse_conv_bn_eval(conv.eval(), block.norm)


def _side_by_side(layers: list[nn.Linear]) -> nn.Linear:
    weight = torch.block_diag(*(layer.weight for layer in layers))
    joined = nn.Linear(weight.shape[1], weight.shape[0])
    joined.weight.copy_(weight)
    joined.bias.copy_(torch.cat([layer.bias for layer in layers]))
    return joined
