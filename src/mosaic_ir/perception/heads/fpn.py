"""A feature pyramid on the pool, into which the ViT's stages are added, and a mask head on it."""

from __future__ import annotations

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception.backbone import Features
from mosaic_ir.perception.config import STAGES, Config
from mosaic_ir.perception.layers import conv_bn_relu, enlarge
from mosaic_ir.tensors import zero_init


class Context(nn.Module):
    """The ViT's stages at strides 8, 16 and 32. It starts at zero, so a ViT can join a trained pool."""

    def __init__(self, width: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        hidden = 2 * widths[2]
        # The tokens share a large constant part. Left in, it lets a few steps of Adam switch off every unit for good.
        self.norm = nn.BatchNorm2d(STAGES * width, affine=False)
        self.mix = nn.Sequential(nn.Conv2d(STAGES * width, hidden, 1, bias=False), nn.BatchNorm2d(hidden), nn.GELU())
        self.levels = nn.ModuleList(
            [
                nn.Sequential(zero_init(nn.Conv2d(hidden, 4 * widths[1], 1)), nn.PixelShuffle(2)),
                nn.Sequential(zero_init(nn.Conv2d(hidden, widths[2], 3, padding=1))),
                nn.Sequential(zero_init(nn.Conv2d(hidden, widths[3], 2, 2))),
            ]
        )

    def forward(self, stages: list[Tensor]) -> list[Tensor]:
        mixed = self.mix(self.norm(torch.cat(stages, 1)))
        return [level(mixed) for level in self.levels]


class FeaturePyramid(nn.Module):
    def __init__(self, width: int, config: Config) -> None:
        super().__init__()
        widths = config.fpn_widths
        self.lateral = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in zip(config.detail_widths, widths, strict=True))
        self.down = nn.ModuleList(nn.Conv2d(coarse, fine, 1, bias=False) for fine, coarse in pairwise(widths))
        self.smooth = nn.ModuleList(conv_bn_relu(each, each) for each in widths)
        self.wide = nn.Conv2d(3 * widths[-1], widths[-1], 1, bias=False)
        self.context = Context(width, widths) if width else None

    def forward(self, features: Features) -> Features:
        """The same features, with the pyramid at strides 4 to 32 as their details."""
        levels = [lateral(x) for lateral, x in zip(self.lateral, features.details, strict=True)]
        pooled = F.max_pool2d(levels[-1], 5, 1, 2)  # spatial pyramid pooling, for things larger than the pool sees
        levels[-1] = self.wide(torch.cat([levels[-1], pooled, F.max_pool2d(pooled, 5, 1, 2)], 1))
        if self.context and features.stages:
            levels[1:] = [x + extra for x, extra in zip(levels[1:], self.context(features.stages), strict=True)]
        levels[-1] = self.smooth[-1](levels[-1])
        for index in reversed(range(len(self.down))):
            above = F.interpolate(self.down[index](levels[index + 1]), scale_factor=2.0)
            levels[index] = self.smooth[index](levels[index] + above)
        return features._replace(details=levels)


class MaskHead(nn.Module):
    """Classes or saliency: the pyramid's two finest levels decide together."""

    def __init__(self, config: Config, classes: int) -> None:
        super().__init__()
        fine, coarse = config.fpn_widths[:2]
        self.coarse = nn.Sequential(conv_bn_relu(coarse, coarse * 2 // 3), nn.Conv2d(coarse * 2 // 3, fine // 2, 1))
        self.fine = nn.Conv2d(fine, fine // 2, 3, padding=1)
        self.classes = nn.Conv2d(fine // 2, classes, 1)
        self.auxiliary = nn.Conv2d(config.fpn_widths[2], classes, 1)

    def forward(self, features: Features) -> list[Tensor]:
        """Logits at stride 4 and, in training, those of an auxiliary classifier after them."""
        fine, coarse, deep, _ = features.details
        logits = [self.classes((self.fine(fine) + enlarge(self.coarse(coarse), 2)).relu()).float()]
        return [*logits, enlarge(self.auxiliary(deep).float(), 4)] if self.training else logits
