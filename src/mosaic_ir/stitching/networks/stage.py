"""One stage of the pyramid: correlate, judge the matches, and improve the homography."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from mosaic_ir.stitching.networks import transforms
from mosaic_ir.stitching.networks.correlation import global_correlation, local_correlation, peaks

Solver = Literal["fit", "regress"]

# Per squared cell: shift is free, while shear and perspective need evidence.
STIFFNESS = (4.0, 4.0, 0.01, 4.0, 4.0, 0.01, 60.0, 60.0)
CUES = 7


@dataclass(frozen=True)
class Estimate:
    a_from_b: Tensor  # (N, 3, 3)
    log_error: Tensor  # (N,) the logarithm of the error that the stage expects of itself
    # The rest is what the losses supervise.
    start: Tensor  # (N, 3, 3) the a_from_b that the stage began with
    log_probabilities: Tensor  # (N, cells, K * K)
    origins: Tensor  # (cells, 2) where each cell's window begins, in cells
    matches: Tensor  # (N, cells, 2) in the warped view
    trust: Tensor  # (N, cells) logits


class Stage(nn.Module):
    """Three convolutions and two fully connected layers on a correlation, which is global without a radius.

    To "regress" is the paper's way: the layers give the corner offsets. To "fit", they weigh each cell's match, and a
    robust DLT gives the offsets, which takes far less training.
    """

    def __init__(self, side: int, radius: int | None, width: int, solver: Solver) -> None:
        super().__init__()
        self.side, self.radius, self.solver = side, radius, solver
        window = side if radius is None else 2 * radius + 1
        self.log_sharpness = nn.Parameter(torch.tensor(2.7))
        self.convolutions = nn.Sequential(
            nn.Conv2d(CUES if solver == "fit" else window**2, width, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, 1 if solver == "fit" else width, 3, padding=1),
        )
        inputs, outputs = (CUES + 4, 1) if solver == "fit" else (width * 64, 9)
        self.connected = nn.Sequential(nn.Linear(inputs, 4 * width), nn.ReLU(), nn.Linear(4 * width, outputs))

    def forward(self, a: Tensor, b: Tensor, start: Tensor) -> Estimate:
        points = transforms.cell_centres(self.side, a.device)
        cells = (points + 1) * (self.side / 2) - 0.5
        if self.radius is None:
            volume, origins, seen = global_correlation(b, a), torch.zeros_like(cells), torch.ones_like(b[:, 0])
        else:
            warped, seen = transforms.warp(a, start.detach())
            volume, origins = local_correlation(b, warped, self.radius), cells - self.radius
        log_probabilities = (volume * self.log_sharpness.exp()).log_softmax(-1)
        places, mass = peaks(log_probabilities)
        matches = (origins + places + 0.5) * (2 / self.side) - 1
        if self.solver == "fit":
            seen = seen.flatten(1).float()
            cues = self._cues(volume.detach(), mass.detach(), (origins + places - cells).detach(), seen)
            trust = self.convolutions(self._as_maps(cues)).flatten(1)
            change, weights = self._fit(points, matches, trust.sigmoid() * seen)
            a_from_b = start.detach() @ change
            a_from_b = a_from_b / a_from_b[:, 2:, 2:].clamp_min(0.05)
            log_error = self.connected(_summary(cues, weights.detach(), trust.detach().sigmoid() * seen, seen))[:, 0]
        else:
            pooled = functional.adaptive_avg_pool2d(self.convolutions(self._as_maps(volume)).relu(), 8)
            answer = self.connected(pooled.flatten(1))
            a_from_b = transforms.from_corner_offsets(transforms.corner_offsets(start) + answer[:, :8] / self.side)
            log_error, trust = answer[:, 8], torch.zeros_like(mass)
        return Estimate(a_from_b, log_error - 3, start.detach(), log_probabilities, origins, matches, trust)

    def _as_maps(self, values: Tensor) -> Tensor:
        return values.unflatten(1, (self.side, self.side)).permute(0, 3, 1, 2)

    def _cues(self, volume: Tensor, mass: Tensor, flow: Tensor, seen: Tensor) -> Tensor:
        """What tells a true match (N, cells, CUES): a high and lone peak, and neighbours that move with it."""
        best = volume.amax(-1)
        maps = self._as_maps(flow)
        steps = (maps.diff(dim=axis, append=maps.narrow(axis, self.side - 2, 1)) for axis in (2, 3))
        smooth = [(-step.square().sum(1)).clamp_min(-20).exp().flatten(1) for step in steps]
        moved = flow.norm(dim=-1) / (self.radius or self.side)
        return torch.stack([4 * best - 3, 2 * (best - volume.mean(-1)), 2 * mass - 1, *smooth, moved, seen], -1)

    def _fit(self, points: Tensor, matches: Tensor, trust: Tensor) -> tuple[Tensor, Tensor]:
        """Reweighted least squares. Gradients flow through the last pass only."""
        cell = 2 / self.side
        stiffness = points.new_tensor(STIFFNESS) * cell**2
        with torch.no_grad():
            weights = trust * _consensus(points, matches, trust, cell) if self.radius is None else trust
            for tolerance in (1.5, 1.0, 0.6):
                misses = transforms.transform(transforms.dlt(points, matches, weights, stiffness), points) - matches
                agrees = (1 + misses.square().sum(-1) / (tolerance * cell) ** 2) ** -2
                weights = trust * agrees
        return transforms.dlt(points, matches, trust * agrees, stiffness), weights


def _consensus(points: Tensor, matches: Tensor, trust: Tensor, cell: float) -> Tensor:
    """Which matches (N, cells) move like the best supported one. Distant cells may differ more, as views turn."""
    flow = matches - points
    apart = torch.cdist(flow, flow) / (cell + 0.25 * torch.cdist(points, points))
    alike = (1 + apart**4).reciprocal()
    leader = (trust * (alike @ trust[..., None])[..., 0]).argmax(1)
    return alike[torch.arange(len(alike)), leader]


def _summary(cues: Tensor, weights: Tensor, trust: Tensor, seen: Tensor) -> Tensor:
    """The evidence for a fit: what its matches look like, and their share of the trusted, the seen and all cells."""
    kept, trusted, overlap = (values.mean(1) + 1e-4 for values in (weights, trust, seen))
    typical = (cues * weights[..., None]).mean(1) / kept[:, None]
    return torch.cat([typical, torch.stack([kept / trusted, kept / overlap, kept.log() / 2, overlap], 1)], 1)
