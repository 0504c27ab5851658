"""A 3x3 convolution as a 3x1 and a 1x3 with few channels between them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from torch import Tensor, nn

NARROWEST = 48  # inputs and outputs: below it, the second pass over the map costs what the first saves
BLOCK = 16  # the int8 kernels work on this many channels at a time
COLUMNS = "columns.weight"


class Separable(nn.Conv2d):
    """It is itself the 1x3 half, so that a batch norm folds into it as into any convolution."""

    def __init__(self, inputs: int, outputs: int, share: float) -> None:
        rank = BLOCK * max(round(share * 3 * inputs * outputs / (inputs + outputs) / BLOCK), 1)
        super().__init__(rank, outputs, (1, 3), padding=(0, 1), bias=False)
        self.columns = nn.Conv2d(inputs, rank, (3, 1), padding=(1, 0), bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(self.columns(x))


def separate(network: nn.Module, share: float) -> None:
    """Replace each wide 3x3 convolution that a batch norm follows by a pair with `share` of its arithmetic."""
    for block in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        match list(block):
            case [nn.Conv2d(kernel_size=(3, 3), stride=(1, 1)) as layer, nn.BatchNorm2d(), *_]:
                if min(layer.in_channels, layer.out_channels) >= NARROWEST:
                    block[0] = Separable(layer.in_channels, layer.out_channels, share)


def refactored(weights: Mapping[str, np.ndarray], like: Mapping[str, np.ndarray | Tensor]) -> dict[str, np.ndarray]:
    """The weights with each kernel whole, or split as closely as can be (by SVD), as it is in `like`."""
    weights = dict(weights)
    for layer in {key.removesuffix(COLUMNS) for key in (*weights, *like) if key.endswith(COLUMNS)}:
        rows, columns = f"{layer}weight", layer + COLUMNS
        if rows not in weights or rows not in like or weights[rows].shape == like[rows].shape:
            continue
        if columns in weights:
            halves = weights[rows][:, :, 0].astype(np.float32), weights.pop(columns)[..., 0].astype(np.float32)
            weights[rows] = np.einsum("orx,riy->oiyx", *halves, optimize=True)
        if columns in like:
            weights[columns], weights[rows] = _split(weights[rows], len(like[columns]))
    return weights


def _split(kernel: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    outputs, inputs = kernel.shape[:2]
    u, values, v = np.linalg.svd(kernel.astype(np.float32).transpose(1, 2, 0, 3).reshape(3 * inputs, 3 * outputs))
    root = np.sqrt(values[:rank, None])  # both halves of one size, so that they learn at one rate
    columns, rows = (root * u.T[:rank]).reshape(-1, inputs, 3, 1), (root * v[:rank]).reshape(-1, outputs, 1, 3)
    return columns, rows.swapaxes(0, 1)
