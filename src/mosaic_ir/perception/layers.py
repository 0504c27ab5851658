"""Small layers that several parts use."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ChannelNorm(nn.LayerNorm):
    """LayerNorm over the channels of a (B, C, H, W) map."""

    def __init__(self, width: int) -> None:
        super().__init__(width, eps=1e-6)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


def conv_norm(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False), ChannelNorm(outputs))


def conv_norm_relu(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    return conv_norm(inputs, outputs, kernel).append(nn.ReLU())


def conv_bn_relu(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def enlarge(x: Tensor, factor: int) -> Tensor:
    return F.interpolate(x, scale_factor=float(factor), mode="bilinear")


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, bias: Tensor | None = None) -> Tensor:
    """Multi-head attention on tokens (B, N, C)."""
    query, key, value = (tokens.unflatten(-1, (heads, -1)).transpose(1, 2) for tokens in (query, key, value))
    if query.device.type == "cpu" and query.dtype == torch.bfloat16 and query.requires_grad:
        # The CPU's fused kernel takes three times as long over this backward pass as plain products do.
        logits = (query * query.shape[-1] ** -0.5) @ key.mT
        mixed = (logits if bias is None else logits + bias).softmax(-1) @ value
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, attn_mask=bias)
    return mixed.transpose(1, 2).flatten(2)


def cell_centres(like: Tensor, height: int, width: int) -> Tensor:
    """The (x, y) of each cell's centre, (H, W, 2), in grid_sample's range of -1 to 1."""
    xs, ys = ((2 * torch.arange(side, device=like.device) + 1) / side - 1 for side in (width, height))
    return torch.stack([xs.expand(height, width), ys[:, None].expand(height, width)], -1)


def per_cell(offsets_xy: Tensor, height: int, width: int) -> Tensor:
    """Offsets (..., 2) counted in cells, as steps in grid_sample's range."""
    return torch.stack([offsets_xy[..., 0] * 2 / width, offsets_xy[..., 1] * 2 / height], -1)
