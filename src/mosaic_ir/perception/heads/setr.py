"""SETR's multi-level aggregation head, for classes and for saliency."""

from __future__ import annotations

from itertools import accumulate, pairwise

import torch
from torch import Tensor, nn

from mosaic_ir.perception.backbone import Features
from mosaic_ir.perception.config import STAGES, Config
from mosaic_ir.perception.layers import conv_norm, conv_norm_relu, enlarge

STRIDE = 4  # of the logits


class Setr(nn.Module):
    def __init__(self, width: int, config: Config, classes: int) -> None:
        super().__init__()
        mla, branch = config.mla_width, config.branch_width
        self.project = nn.ModuleList(conv_norm_relu(width, mla, 1) for _ in range(STAGES))
        self.branches = nn.ModuleList(
            nn.Sequential(conv_norm_relu(mla, branch), conv_norm_relu(branch, branch)) for _ in range(STAGES)
        )
        self.auxiliary = nn.ModuleList(nn.Conv2d(mla, classes, 1) for _ in range(STAGES))
        # With details, the way up to stride 4 goes in two learned steps.
        widths = [STAGES * branch, *(branch for _ in config.detail_widths)]
        self.narrow = nn.ModuleList(nn.Conv2d(inputs, outputs, 1) for inputs, outputs in pairwise(widths))
        self.details = nn.ModuleList(conv_norm(inputs, branch, 1) for inputs in reversed(config.detail_widths))
        self.refine = nn.ModuleList(conv_norm_relu(branch, branch) for _ in config.detail_widths)
        self.classes = nn.Conv2d(widths[-1], classes, 1)

    def forward(self, features: Features) -> list[Tensor]:
        """Logits at STRIDE and, in training, those of the four auxiliary classifiers after them."""
        projected = [project(stage) for project, stage in zip(self.project, features.stages, strict=True)]
        sums = list(accumulate(reversed(projected)))
        x = torch.cat([branch(level) for branch, level in zip(self.branches, sums, strict=True)], 1)
        for narrow, lateral, refine, detail in zip(
            self.narrow, self.details, self.refine, features.details[::-1], strict=True
        ):
            x = refine(enlarge(narrow(x), 2) + lateral(detail))
        # Enlarging commutes with a 1x1 classifier, and is far cheaper after it.
        logits = [self.classes(x).float() if features.details else enlarge(self.classes(x).float(), 4)]
        if self.training:
            logits += [
                enlarge(classify(level).float(), 4) for classify, level in zip(self.auxiliary, sums, strict=True)
            ]
        return logits
