"""The Contextual Feature Enhancer: feeds the pool's pyramid into the ViT, stage by stage."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.errors import MosaicError
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.layers import attend, per_cell

LEVELS, POINTS = 3, 4


class TokenPyramid(nn.Module):
    """Projects each level to the ViT's width. A projection's bias is that level's embedding."""

    def __init__(self, level_widths: Sequence[int], width: int) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(inputs, width) for inputs in level_widths)

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        """Levels (B, H, W, C), normalised once: each stage's own scale and shift would fold into its value layer."""
        levels = [project(level.permute(0, 2, 3, 1)) for project, level in zip(self.projections, maps, strict=True)]
        return [F.layer_norm(level, level.shape[-1:]) for level in levels]


class DeformableAttention(nn.Module):
    """Each token takes a weighted sum of a few points near itself on every level."""

    def __init__(self, width: int, inner: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.value, self.out = nn.Linear(width, inner), nn.Linear(inner, width)
        self.offsets = nn.Linear(width, heads * LEVELS * POINTS * 2)
        self.weights = nn.Linear(width, heads * LEVELS * POINTS)
        for parameter in (self.offsets.weight, self.weights.weight, self.weights.bias):
            nn.init.zeros_(parameter)
        angles = torch.arange(heads) * 2 * math.pi / heads
        directions = F.normalize(torch.stack([angles.cos(), angles.sin()], -1), p=math.inf)
        starts = directions[:, None, None] * torch.arange(1, POINTS + 1)[:, None]
        self.offsets.bias = nn.Parameter(starts.expand(-1, LEVELS, -1, -1).flatten())

    def forward(self, query: Tensor, centres: Tensor, levels: Sequence[Tensor]) -> Tensor:
        """`query` is (B, N, C), and `centres` (N, 2) holds its places in grid_sample's range."""
        offsets = self.offsets(query).float().unflatten(-1, (self.heads, LEVELS, POINTS, 2))
        weights = (
            self.weights(query).float().unflatten(-1, (self.heads, -1)).softmax(-1).unflatten(-1, (LEVELS, POINTS))
        )
        offsets, weights = offsets.permute(3, 0, 2, 4, 1, 5), weights.permute(3, 0, 2, 4, 1)  # level, B, head, point, N
        gathered = []
        for index, level in enumerate(levels):
            values = self.value(level).float().permute(0, 3, 1, 2).unflatten(1, (self.heads, -1)).flatten(0, 1)
            grid = centres + per_cell(offsets[index].flatten(0, 1), *level.shape[1:3])
            sampled = F.grid_sample(values, grid, align_corners=False)
            gathered.append((sampled * weights[index].flatten(0, 1)[:, None]).sum(2))
        total = gathered[0] + gathered[1] + gathered[2]
        return self.out(total.unflatten(0, (-1, self.heads)).flatten(1, 2).transpose(1, 2))


class StateAttention(nn.Module):
    """The new features ask, and the state answers. With no bias on the way, a zero state gives zero."""

    def __init__(self, width: int, inner: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value = (nn.Linear(width, inner, bias=False) for _ in range(3))
        self.out = nn.Linear(inner, width, bias=False)

    def forward(self, new: Tensor, state: Tensor) -> Tensor:
        # Both start near zero, where attention would be uniform without the norm.
        query, key = (F.layer_norm(x, x.shape[-1:]) for x in (self.query(new), self.key(state)))
        return self.out(attend(query, key, self.value(state), self.heads))


class GatedUpdate(nn.Module):
    """Joins a stage's new features with the state of the stage before, as a GRU would."""

    def __init__(self, width: int, config: Config) -> None:
        super().__init__()
        gates = math.gcd(width, config.cfe_gates or width)
        self.residual = config.cfe_residual
        # One head per 64 channels, as in the ViT: narrower heads cost as much time each.
        self.attention = (
            StateAttention(width, config.cfe_width, 1 if config.cfe_width % 64 else config.cfe_width // 64)
            if config.cfe_attention
            else None
        )
        self.update = nn.Linear(2 * width, gates)
        self.reset = nn.Linear(2 * width, gates) if config.cfe_reset else None

    def forward(self, new: Tensor, state: Tensor, shares: Tensor) -> Tensor:
        """`shares` (B, N, 1) weighs the tokens in their mean, and is zero on padding."""
        if self.attention:
            new = self.attention(new, state) + new if self.residual else self.attention(new, state)
        means = torch.cat([(new * shares).sum(1), (state * shares).sum(1)], -1)

        def gate(layer: nn.Linear) -> Tensor:
            return layer(means).sigmoid().repeat_interleave(new.shape[-1] // layer.out_features, -1)[:, None]

        update = gate(self.update)
        return state * ((1 - update) * gate(self.reset) if self.reset else 1 - update) + new * update


class Enhancer(nn.Module):
    """One stage. Its output is added to the ViT's tokens, and is the next stage's state."""

    def __init__(self, width: int, config: Config, first: bool) -> None:
        super().__init__()
        if config.cfe_width % config.cfe_heads:
            raise MosaicError(f"model.cfe_width, {config.cfe_width}, must be a multiple of model.cfe_heads.")
        self.norm = nn.LayerNorm(width)
        self.sample = DeformableAttention(width, config.cfe_width, config.cfe_heads)
        self.scale = nn.Parameter(torch.zeros(width))
        self.join = None if first else GatedUpdate(width, config)

    def forward(
        self, tokens: Tensor, centres: Tensor, levels: Sequence[Tensor], state: Tensor | None, shares: Tensor
    ) -> Tensor:
        new = self.sample(self.norm(tokens), centres, levels) * self.scale
        return self.join(new, state, shares) if self.join else new
