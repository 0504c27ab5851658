"""Differentiable homographies in unit coordinates: (x, y), with the picture's outer edges at -1 and 1."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

CORNERS = ((-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0))


def cell_centres(side: int, device: torch.device) -> Tensor:
    """The centres (side * side, 2) of a square map's cells, row by row."""
    steps = (torch.arange(side, device=device) + 0.5) * (2 / side) - 1
    return torch.cartesian_prod(steps, steps).flip(1)


def transform(dst_from_src: Tensor, points: Tensor) -> Tensor:
    """Map points ([N,] P, 2) through matrices (N, 3, 3). What crosses the horizon lands far away, but finite."""
    mapped = points @ dst_from_src[:, :, :2].mT + dst_from_src[:, None, :, 2]
    return mapped[..., :2] / mapped[..., 2:].clamp_min(0.05)


def inside(points: Tensor) -> Tensor:
    return points.abs().amax(-1) < 1


def warp(maps: Tensor, src_from_dst: Tensor) -> tuple[Tensor, Tensor]:
    """Resample square maps (N, C, S, S), and say which cells (N, S * S) found a source."""
    side = maps.shape[-1]
    points = transform(src_from_dst, cell_centres(side, maps.device))
    return functional.grid_sample(maps, points.unflatten(1, (side, side)), align_corners=False), inside(points)


def dlt(src: Tensor, dst: Tensor, weights: Tensor | None = None, stiffness: Tensor | float = 1e-9) -> Tensor:
    """The weighted least-squares dst_from_src (N, 3, 3) of points (N, P, 2).

    `stiffness` (8,) pulls each entry towards the identity's, which keeps the fit sane where points are few.
    """
    src, dst = torch.broadcast_tensors(src, dst)
    plain = functional.pad(src, (0, 1), value=1.0)
    zero = torch.zeros_like(plain)
    rows = torch.cat(
        [torch.cat([plain, zero, -dst[..., :1] * src], -1), torch.cat([zero, plain, -dst[..., 1:] * src], -1)], 1
    )
    weighted = rows if weights is None else rows * weights.repeat(1, 2)[..., None]
    normal = weighted.mT @ rows + torch.eye(8, device=src.device) * stiffness
    change = torch.linalg.solve_ex(normal, weighted.mT @ (dst - src).mT.flatten(1)[..., None]).result
    return functional.pad(change[..., 0], (0, 1)).unflatten(1, (3, 3)) + torch.eye(3, device=src.device)


def corner_offsets(dst_from_src: Tensor) -> Tensor:
    """How far the four corners move (N, 8)."""
    corners = dst_from_src.new_tensor(CORNERS)
    return (transform(dst_from_src, corners) - corners).flatten(1)


def from_corner_offsets(offsets: Tensor) -> Tensor:
    corners = offsets.new_tensor(CORNERS)
    return dlt(corners, corners + offsets.unflatten(1, (4, 2)), stiffness=1e-6)


def overlap_error(estimate: Tensor, truth: Tensor) -> Tensor:
    """The mean distance (N,) between where two a_from_b put the points that truly overlap."""
    points = cell_centres(16, truth.device)
    landed = transform(truth, points)
    shared = inside(landed)
    distances = (transform(estimate, points) - landed).norm(dim=-1)
    return (distances * shared).sum(1) / shared.sum(1).clamp_min(1)
