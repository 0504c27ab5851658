"""DFS by correlation: finds how far the visible band lies from the thermal one, and moves its pixels back."""

from __future__ import annotations

from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception.layers import cell_centres, conv_bn_relu, per_cell
from mosaic_ir.tensors import zero_init

CELL = 8  # pixels
BLOCK = 4  # cells that share one offset
AROUND = 5  # blocks whose evidence is pooled


class CorrelationSampling(nn.Module):
    steps: Tensor
    to_grey: Tensor
    sobel: Tensor

    def __init__(self, reach: float) -> None:
        super().__init__()
        self.radius = max(round(reach / CELL), 1)
        span = range(-self.radius, self.radius + 1)
        self.register_buffer("steps", CELL * torch.tensor(list(product(span, span))).flip(1).float(), persistent=False)
        shares = torch.tensor([[1 / 3, 1 / 3, 1 / 3, 0], [0, 0, 0, 1]])
        self.register_buffer("to_grey", shares[..., None, None].repeat(1, 1, 2, 2) / 4, persistent=False)
        across = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
        self.register_buffer("sobel", torch.stack([across, across.T])[:, None], persistent=False)
        # One network for both bands, so that their features match from the first step on.
        self.describe = nn.Sequential(conv_bn_relu(3, 16, 2), conv_bn_relu(16, 32, 2), nn.Conv2d(32, 16, 3, padding=1))
        self.trust = nn.Parameter(torch.tensor([-1.0, 0.5]))  # logarithms: in the neighbourhood, and in the frame
        self.refine = nn.Sequential(nn.Linear(len(self.steps), 64), nn.ReLU(), zero_init(nn.Linear(64, 2)))

    def offsets(self, bands: Tensor) -> Tensor:
        """(B, 2, H / 32, W / 32): the pixels (x, y) by which the visible band shows a place further on."""
        with torch.autocast(bands.device.type, enabled=False):
            edges = self._edges(bands)
        features = self.describe(edges).float()
        with torch.autocast(bands.device.type, enabled=False):
            # Each is described against its surroundings, so that a blank band favours no step.
            rgb, thermal = (features - _blurred(features, 5)).unflatten(0, (-1, 2)).unbind(1)
            height, width = thermal.shape[2:]
            rgb, span = F.pad(rgb, (self.radius,) * 4), range(2 * self.radius + 1)
            likeness = [(rgb[..., y : y + height, x : x + width] * thermal).sum(1) for y, x in product(span, span)]
            blocks = F.avg_pool2d(torch.stack(likeness, 1), BLOCK)
            near, whole = self.trust.exp()
            votes = (near * _blurred(blocks, AROUND) + whole * blocks.mean((2, 3), keepdim=True)).permute(0, 2, 3, 1)
            votes = whole * votes * (votes.square().mean(-1, keepdim=True) + 0.01).rsqrt()  # night's are fainter
            # The softmax snaps to whole cells. The shape of the peak says what lies between them.
            return (votes.softmax(-1) @ self.steps + CELL / 2 * self.refine(votes)).permute(0, 3, 1, 2)

    def _edges(self, bands: Tensor) -> Tensor:
        """(2B, 3, H / 2, W / 2): each band's edges by direction and strength, whichever side is the brighter."""
        greys = F.conv2d(bands, self.to_grey, stride=2).flatten(0, 1)[:, None]
        x, y = F.pad(F.conv2d(greys, self.sobel), (1,) * 4).split(1, 1)
        energy = x * x + y * y
        around = F.interpolate(_blurred(F.avg_pool2d(energy, 8), 3), scale_factor=8.0)
        edges = torch.cat([x * x - y * y, 2 * x * y, energy], 1) / (energy + around + 0.003)
        return edges.contiguous(memory_format=torch.channels_last)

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
