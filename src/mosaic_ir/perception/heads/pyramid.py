"""ViTDet's simple feature pyramid, and RoIAlign on it."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception.backbone import Features
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.heads.boxes import area
from mosaic_ir.perception.layers import ChannelNorm, conv_norm

STRIDES = (4, 8, 16, 32, 64)
BINS = 7


class SimplePyramid(nn.Module):
    def __init__(self, width: int, config: Config) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(width, config.neck_input, 1) if config.neck_input else nn.Identity()
        width, out = config.neck_input or width, config.neck_width
        twice = [nn.ConvTranspose2d(width, width // 2, 2, 2), ChannelNorm(width // 2), nn.GELU()]
        self.resize = nn.ModuleList(
            [
                nn.Sequential(*twice, nn.ConvTranspose2d(width // 2, width // 4, 2, 2)),
                nn.Sequential(nn.ConvTranspose2d(width, width // 2, 2, 2)),
                nn.Identity(),
                nn.MaxPool2d(2),
            ]
        )
        self.project = nn.ModuleList(conv_norm(inputs, out, 1) for inputs in (width // 4, width // 2, width, width))
        self.details = nn.ModuleList(conv_norm(inputs, out, 3) for inputs in config.detail_widths)
        self.smooth = nn.ModuleList(conv_norm(out, out, 3) for _ in self.resize)

    def forward(self, features: Features) -> list[Tensor]:
        """Maps at STRIDES."""
        last = self.narrow(features.stages[-1])
        levels = [project(resize(last)) for resize, project in zip(self.resize, self.project, strict=True)]
        for index, (lateral, detail) in enumerate(zip(self.details, features.details, strict=True)):
            levels[index] = (levels[index] + lateral(detail)).relu()
        levels = [smooth(level) for smooth, level in zip(self.smooth, levels, strict=True)]
        return [*levels, levels[-1][:, :, ::2, ::2]]


class RoiPooler:
    """Aligned RoIAlign from the level that suits each box.

    The levels lie one below the other on a single sheet, so one grid_sample serves all boxes,
    with no sorting by level.
    """

    def __init__(self, levels: list[Tensor], roi_size: int, samples: int) -> None:
        self.roi_size, self.samples = roi_size, samples
        self.height, self.width = levels[0].shape[2:]
        self.sheet = (
            torch.cat([F.pad(level, (0, self.width - level.shape[3])) for level in levels[:4]], 2).float().contiguous()
        )

    def __call__(self, boxes: Tensor) -> Tensor:
        """Boxes (B, R, 4) give (B * R, C, BINS, BINS)."""
        size = area(boxes).clamp(min=1).sqrt()[..., None]
        shrink = 0.5 ** (2 + torch.log2(size / self.roi_size)).floor().clamp(0, 3)  # of that level, beside the first
        side = BINS * self.samples
        steps = (torch.arange(side, device=boxes.device) + 0.5) / side

        def cells(axis: int, extent: int) -> Tensor:
            low, high = boxes[..., axis, None], boxes[..., axis + 2, None]
            return torch.minimum(
                ((low + (high - low) * steps) * shrink / STRIDES[0]).clamp(min=0.5), extent * shrink - 0.5
            )

        xs = cells(0, self.width) * 2 / self.width - 1
        ys = (cells(1, self.height) + 2 * self.height * (1 - shrink)) * 2 / self.sheet.shape[2] - 1
        grid = torch.stack(torch.broadcast_tensors(xs[:, :, None, :], ys[:, :, :, None]), -1)
        points = F.grid_sample(self.sheet, grid.flatten(2, 3), align_corners=False)  # (B, C, R, side * side)
        patches = points.permute(0, 2, 3, 1).reshape(-1, side, side, points.shape[1]).permute(0, 3, 1, 2)
        return F.avg_pool2d(patches, self.samples) if self.samples > 1 else patches
