"""Correlation volumes (N, cells, K * K): for each cell of one view, its likeness to K x K cells of the other."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

TILE = 8


def global_correlation(queries: Tensor, keys: Tensor) -> Tensor:
    """Every cell against every cell of maps (N, C, S, S), so K = S."""
    return queries.flatten(2).mT @ keys.flatten(2)


def local_correlation(queries: Tensor, keys: Tensor, radius: int) -> Tensor:
    """Every cell against the window around its own place, so K = 2 * radius + 1.

    One matrix product per tile is several times as fast as one pass over the maps per displacement.
    """
    count, _, side, _ = queries.shape
    tiles, reach, device = side // TILE, TILE + 2 * radius, queries.device
    near = functional.pad(keys, (radius,) * 4).permute(0, 2, 3, 1).unfold(1, reach, TILE).unfold(2, reach, TILE)
    own = queries.permute(0, 2, 3, 1).reshape(count, tiles, TILE, tiles, TILE, -1).transpose(2, 3)
    products = own.flatten(3, 4) @ near.permute(0, 1, 2, 4, 5, 3).flatten(3, 4).mT
    cells, window = (torch.arange(length, device=device) for length in (TILE, 2 * radius + 1))
    index = (cells[:, None] * reach + cells).view(-1, 1) + (window[:, None] * reach + window).view(1, -1)
    volume = products.gather(-1, index.expand(count, tiles, tiles, -1, -1))
    return volume.unflatten(3, (TILE, TILE)).transpose(2, 3).reshape(count, side * side, -1)


def peaks(log_probabilities: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's best match (x, y) in its window, by a soft argmax around the peak, and the chance held there."""
    side = math.isqrt(log_probabilities.shape[-1])
    best = log_probabilities.max(-1, keepdim=True).indices
    around = torch.arange(9, device=best.device)
    x, y = best % side + (around % 3 - 1), best // side + (around // 3 - 1)
    exists = (x >= 0) & (x < side) & (y >= 0) & (y < side)
    chances = log_probabilities.gather(-1, (y * side + x) * exists).exp() * exists
    mass = chances.sum(-1)
    return torch.stack([(chances * x).sum(-1), (chances * y).sum(-1)], -1) / mass[..., None], mass
