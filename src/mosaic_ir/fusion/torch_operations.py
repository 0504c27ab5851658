"""What the default fusion needs of PyTorch to learn and to be exported."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from mosaic_ir.fusion.weight_maps import CELL, SCREENING


@dataclass(frozen=True)
class TorchOperations:
    """`weight_maps.Operations` on tensors (N, 1, H, W)."""

    network: Callable[[Tensor], Tensor]

    def log(self, values: Tensor) -> Tensor:
        return values.log()

    def sigmoid(self, values: Tensor) -> Tensor:
        return values.sigmoid()

    def maximum(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.maximum(first, second)

    def extend(self, values: Tensor, rows: int, columns: int) -> Tensor:
        return functional.pad(values, (0, columns, 0, rows), "replicate")

    def sobel_magnitude(self, values: Tensor) -> Tensor:
        across, down = sobel(functional.pad(values, (1,) * 4, "replicate"))
        return (across**2 + down**2).sqrt()

    def box_blur(self, values: Tensor, radius: int) -> Tensor:
        return box_blur(values, radius)

    def to_cells(self, values: Tensor) -> Tensor:
        return functional.avg_pool2d(values, CELL)

    def to_pixels(self, cells: Tensor) -> Tensor:
        return functional.interpolate(cells, scale_factor=CELL, mode="bilinear")

    def predict(self, cues: Sequence[Tensor]) -> Sequence[Tensor]:
        return self.network(torch.cat(list(cues), 1)).float().chunk(2, 1)

    def integrate(self, down: Tensor, across: Tensor) -> Tensor:
        source = -functional.pad(down, (0, 0, 1, 1)).diff(dim=2) - functional.pad(across, (1, 1)).diff(dim=3)
        with torch.autocast(source.device.type, enabled=False):
            (left, rows), (right, columns) = (_cosine_basis(length, source.device) for length in source.shape[2:])
            return left.T @ (left @ source @ right.T / (rows[:, None] + columns + SCREENING)) @ right


def sobel(maps: Tensor) -> tuple[Tensor, Tensor]:
    """The gradients across and down, without the outermost pixels."""
    across, down = maps[..., 2:] - maps[..., :-2], maps[..., 2:, :] - maps[..., :-2, :]
    return (
        across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :],
        down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:],
    )


def box_blur(maps: Tensor, radius: int) -> Tensor:
    side = 2 * radius + 1
    padded = functional.pad(maps, (radius,) * 4, "replicate")
    return functional.avg_pool2d(functional.avg_pool2d(padded, (side, 1), 1), (1, side), 1)


def _cosine_basis(length: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The orthonormal DCT matrix, and the Laplacian's eigenvalue for each of its rows."""
    steps = torch.arange(length, device=device).float()
    frequencies = steps * (torch.pi / length)
    waves = torch.cos(frequencies[:, None] * (steps + 0.5))
    return waves / waves.square().sum(1, keepdim=True).sqrt(), 2 - 2 * torch.cos(frequencies)
