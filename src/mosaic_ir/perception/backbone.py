"""The ViT with its adapter."""

from __future__ import annotations

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception.config import PATCH, STAGES, Config
from mosaic_ir.perception.correlation import CorrelationSampling
from mosaic_ir.perception.enhancer import Enhancer, TokenPyramid
from mosaic_ir.perception.layers import cell_centres
from mosaic_ir.perception.pool import Pool
from mosaic_ir.perception.vit import ViT


class Features(NamedTuple):
    stages: list[Tensor]  # the ViT after each of its four stages, (B, C, H / 16, W / 16)
    details: list[Tensor]  # the pool's maps from stride 4 on, as far as the heads take them
    offsets: Tensor | None = None  # of DFS by correlation

    def of(self, rows: Tensor) -> Features:
        if len(rows) == len((self.stages or self.details)[0]):
            return self
        return Features([x[rows] for x in self.stages], [x[rows] for x in self.details])


class Adapter(nn.Module):
    def __init__(self, width: int, config: Config) -> None:
        super().__init__()
        correlated = config.dfs and config.dfs_form == "correlation"
        self.sampling = CorrelationSampling(config.dfs_reach) if correlated else None
        self.pool = Pool(config)
        if width:
            self.tokens = TokenPyramid(config.pyramid_widths, width)
            self.enhancers = nn.ModuleList(Enhancer(width, config, first=stage == 0) for stage in range(STAGES))


class Backbone(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.vit = ViT(config) if config.vit else None
        self.width = self.vit.shape.width if self.vit else 0
        self.adapter = Adapter(self.width, config) if config.adapter else None
        self.detail_count = len(config.detail_widths)
        self.pool_only = False  # training may leave the ViT out at first, at a third of the cost

    def forward(self, bands: Tensor, valid: Tensor | None = None) -> Features:
        """`bands` is (B, 4, H, W) with sides that are multiples of 32; `valid` (B, H, W) is False on padding."""
        bands, offsets = bands.contiguous(memory_format=torch.channels_last), None
        if self.adapter and self.adapter.sampling:
            bands, offsets = self.adapter.sampling(bands)
        maps = self.adapter.pool(bands) if self.adapter else []
        stages = self._stages(self.vit, bands, valid, maps) if self.vit and not self.pool_only else []
        return Features(stages, maps[: self.detail_count], offsets)

    def _stages(self, vit: ViT, bands: Tensor, valid: Tensor | None, maps: list[Tensor]) -> list[Tensor]:
        height, width = bands.shape[2] // PATCH, bands.shape[3] // PATCH
        tokens = vit.embed(bands)
        first = 0 if vit.prefix is None else 1
        stages, state = [], None
        if self.adapter:
            levels = self.adapter.tokens(maps[1:])
            centres = cell_centres(bands, height, width).flatten(0, 1)
            covered = (
                torch.ones_like(tokens[:, first:, 0])
                if valid is None
                else F.avg_pool2d(valid.float(), PATCH).flatten(1)
            )
            shares = F.normalize(covered, p=1)[..., None]
        for stage in range(STAGES):
            if self.adapter:
                state = self.adapter.enhancers[stage](tokens[:, first:], centres, levels, state, shares)
                tokens = tokens + F.pad(state, (0, 0, first, 0))
            tokens = vit.stage(stage, tokens, height, width)
            stages.append(vit.norm(tokens[:, first:]).unflatten(1, (height, width)).permute(0, 3, 1, 2))
        return stages
