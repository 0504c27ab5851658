"""DFS by correlation: finds how far the visible band lies from the thermal one, and moves its pixels back."""

from __future__ import annotations

from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception.layers import cell_centres, conv_bn_relu, per_cell

CELL = 8  # pixels
BLOCK = 4  # cells that share one offset
AROUND = 5  # blocks whose evidence is pooled


def _describer(inputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.AvgPool2d(2), conv_bn_relu(inputs, 16, 2), conv_bn_relu(16, 32, 2), nn.Conv2d(32, 16, 3, padding=1)
    )


class CorrelationSampling(nn.Module):
    steps: Tensor

    def __init__(self, reach: float) -> None:
        super().__init__()
        self.radius = max(round(reach / CELL), 1)
        self.rgb, self.thermal = _describer(3), _describer(1)
        span = range(-self.radius, self.radius + 1)
        self.register_buffer("steps", CELL * torch.tensor(list(product(span, span))).flip(1).float(), persistent=False)
        self.trust = nn.Parameter(torch.zeros(2))  # logarithms: in the neighbourhood's evidence, and in the frame's

    def offsets(self, bands: Tensor) -> Tensor:
        """(B, 2, H / 32, W / 32): the pixels (x, y) by which the visible band shows a place further on."""
        rgb, thermal = self.rgb(bands[:, :3]), self.thermal(bands[:, 3:])
        with torch.autocast(bands.device.type, enabled=False):
            # Each described against its surroundings, so that a blank band favours no step.
            rgb, thermal = (x.float() - _blurred(x.float(), 3) for x in (rgb, thermal))
            height, width = thermal.shape[2:]
            rgb, span = F.pad(rgb, (self.radius,) * 4), range(2 * self.radius + 1)
            likeness = [(rgb[..., y : y + height, x : x + width] * thermal).sum(1) for y, x in product(span, span)]
            blocks = F.avg_pool2d(torch.stack(likeness, 1), BLOCK)
            near, whole = self.trust.exp()
            shares = (near * _blurred(blocks, AROUND) + whole * blocks.mean((2, 3), keepdim=True)).softmax(1)
            return (shares.permute(0, 2, 3, 1) @ self.steps).permute(0, 3, 1, 2)

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor]:
        """The bands in line, and the offsets. Those learn from the known shift alone, which spares a backward pass."""
        offsets = self.offsets(bands)
        height, width = bands.shape[2:]
        moves = F.interpolate(offsets.detach(), scale_factor=float(CELL * BLOCK), mode="bilinear").permute(0, 2, 3, 1)
        grid = cell_centres(bands, height, width) + per_cell(moves, height, width)
        rgb = F.grid_sample(bands[:, :3], grid, padding_mode="border", align_corners=False)
        return torch.cat([rgb, bands[:, 3:]], 1).contiguous(memory_format=torch.channels_last), offsets


def _blurred(x: Tensor, side: int) -> Tensor:
    return F.avg_pool2d(x, side, 1, side // 2, count_include_pad=False)
