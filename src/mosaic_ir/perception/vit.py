"""A plain ViT, in the two forms that have pretrained weights: DINOv2's and ViTDet's."""

from __future__ import annotations

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.ops import StochasticDepth

from mosaic_ir.errors import MosaicError
from mosaic_ir.perception.config import PATCH, STAGES, Config
from mosaic_ir.perception.layers import attend, cell_centres

LOW_RANK = (".down", ".up")  # how the names of low-rank updates end
BANDS = {"visible": slice(0, 3), "thermal": slice(3, 4), "both": slice(0, 4)}


@dataclass(frozen=True)
class Shape:
    width: int
    heads: int
    positions: int  # the side of the table of position embeddings
    depth: int = 12
    window: int = 0  # ViTDet's form has windows and relative positions, and no class token, layer scale or last norm
    hub: str | None = None


SHAPES = {
    "dinov2-small": Shape(384, 6, 37, hub="timm/vit_small_patch14_dinov2.lvd142m"),
    "dinov2-base": Shape(768, 12, 37, hub="timm/vit_base_patch14_dinov2.lvd142m"),
    "sam-base": Shape(768, 12, 64, window=14, hub="facebook/sam-vit-base"),
    "vitdet-base": Shape(768, 12, 14, window=14),
    "tiny": Shape(32, 2, 8, depth=4),
    "tiny-windowed": Shape(32, 2, 14, depth=8, window=3),
}


class Linear(nn.Linear):
    """A linear layer with an optional low-rank update, and an optional gain on its outputs (DINOv2's layer scale)."""

    def __init__(self, inputs: int, outputs: int, rank: int, gain: bool = False) -> None:
        super().__init__(inputs, outputs)
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5) if rank else None
        self.up = nn.Parameter(torch.zeros(outputs, rank)) if rank else None
        self.gain = nn.Parameter(torch.ones(outputs)) if gain else None

    def forward(self, x: Tensor) -> Tensor:
        y = F.linear(x, self.weight, self.bias)
        if self.down is not None and self.up is not None:
            y = torch.addmm(y.flatten(0, -2), F.linear(x, self.down).flatten(0, -2), self.up.T).view_as(y)
        return y if self.gain is None else y * self.gain

    @torch.no_grad()
    def merge(self) -> None:
        if self.down is not None and self.up is not None:
            self.weight += self.up @ self.down
        if self.gain is not None:
            self.weight *= self.gain[:, None]
            self.bias.mul_(self.gain)
        self.down = self.up = self.gain = None


class RelativePositions(nn.Module):
    """MViTv2's attention bias: one term for the distance in rows, and one for that in columns."""

    def __init__(self, side: int, head_width: int) -> None:
        super().__init__()
        self.rows, self.columns = (nn.Parameter(torch.zeros(2 * side - 1, head_width)) for _ in range(2))

    def forward(self, query: Tensor, height: int, width: int) -> Tensor:
        """From a query (B, H * W, heads, C) to a bias (B, heads, H * W, H * W)."""
        query = query.unflatten(1, (height, width))
        by_row = torch.einsum("byxnc,ykc->bnyxk", query, self._table(self.rows, height))
        by_column = torch.einsum("byxnc,xkc->bnyxk", query, self._table(self.columns, width))
        return (by_row[..., :, None] + by_column[..., None, :]).flatten(4).flatten(2, 3)

    @staticmethod
    def _table(table: Tensor, side: int) -> Tensor:
        table = F.interpolate(table.T[None], size=2 * side - 1, mode="linear")[0].T
        index = torch.arange(side, device=table.device)
        return table[index[:, None] - index + side - 1]


class Block(nn.Module):
    def __init__(self, shape: Shape, window: int, rank: int, drop_path: float) -> None:
        super().__init__()
        width, gain = shape.width, not shape.window
        self.heads, self.window = shape.heads, window
        self.norm1, self.norm2 = nn.LayerNorm(width, eps=1e-6), nn.LayerNorm(width, eps=1e-6)
        self.qkv, self.proj = Linear(width, 3 * width, rank), Linear(width, width, rank, gain)
        self.fc1, self.fc2 = Linear(width, 4 * width, rank), Linear(4 * width, width, rank, gain)
        self.relative = RelativePositions(window or 64, width // shape.heads) if shape.window else None
        self.drop = StochasticDepth(drop_path, "row")

    def forward(self, tokens: Tensor, height: int, width: int) -> Tensor:
        attention = self._in_windows if self.window else self._attention
        tokens = tokens + self.drop(attention(self.norm1(tokens), height, width))
        return tokens + self.drop(self.fc2(F.gelu(self.fc1(self.norm2(tokens)))))

    def _attention(self, tokens: Tensor, height: int, width: int) -> Tensor:
        query, key, value = self.qkv(tokens).chunk(3, -1)
        bias = self.relative(query.unflatten(-1, (self.heads, -1)), height, width) if self.relative else None
        return self.proj(attend(query, key, value, self.heads, bias))

    def _in_windows(self, tokens: Tensor, height: int, width: int) -> Tensor:
        side, channels = self.window, tokens.shape[-1]
        rows, columns = (height + side - 1) // side, (width + side - 1) // side
        grid = F.pad(tokens.unflatten(1, (height, width)), (0, 0, 0, columns * side - width, 0, rows * side - height))
        windows = grid.reshape(-1, rows, side, columns, side, channels).transpose(2, 3)
        windows = self._attention(windows.reshape(-1, side * side, channels), side, side)
        grid = windows.reshape(-1, rows, columns, side, side, channels).transpose(2, 3)
        return grid.reshape(-1, rows * side, columns * side, channels)[:, :height, :width].flatten(1, 2)


class ViT(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        if config.vit not in SHAPES:
            raise MosaicError(f"there is no ViT called {config.vit}. Set model.vit to one of {', '.join(SHAPES)}.")
        self.shape = shape = SHAPES[config.vit]
        self.bands, self.frame_side = BANDS[config.vit_input], config.size
        self.patch = nn.Conv2d(self.bands.stop - self.bands.start, shape.width, PATCH, PATCH)
        self.positions = nn.Parameter(0.02 * torch.randn(1, shape.positions, shape.positions, shape.width))
        self.prefix = None if shape.window else nn.Parameter(0.02 * torch.randn(1, 1, shape.width))
        self.per_stage = shape.depth // STAGES
        self.blocks = nn.ModuleList(
            Block(
                shape,
                shape.window if (i + 1) % self.per_stage else 0,
                config.rank,
                config.drop_path * i / (shape.depth - 1),
            )
            for i in range(shape.depth)
        )
        self.norm = nn.Identity() if shape.window else nn.LayerNorm(shape.width, eps=1e-6)

    def embed(self, bands: Tensor) -> Tensor:
        """Tokens (B, N, C). The last H * W of them are the patches."""
        patches = self.patch(bands[:, self.bands])
        tokens = (patches + self._positions(*patches.shape[2:])).flatten(2).transpose(1, 2)
        return tokens if self.prefix is None else torch.cat([self.prefix.expand(tokens.shape[0], -1, -1), tokens], 1)

    def stage(self, index: int, tokens: Tensor, height: int, width: int) -> Tensor:
        for block in self.blocks[index * self.per_stage : (index + 1) * self.per_stage]:
            tokens = block(tokens, height, width)
        return tokens

    def _positions(self, height: int, width: int) -> Tensor:
        table = self.positions.permute(0, 3, 1, 2)
        share = max(height, width) * PATCH / self.frame_side
        if not self.training or share >= 1:
            return F.interpolate(table, (height, width), mode="bicubic")
        # A crop stands for part of a frame, so it takes that part of the table. Whole frames then look no different.
        middle = (1 - share) * (2 * torch.rand(2, device=table.device) - 1)
        grid = middle + share * cell_centres(table, height, width)
        return F.grid_sample(table, grid[None], "bicubic", "border", align_corners=False)
