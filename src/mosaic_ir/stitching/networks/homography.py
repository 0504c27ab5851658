"""The pyramid homography network of each band, and the merger of their answers."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from mosaic_ir.models.stored import NetworkConfig, StoredNetwork
from mosaic_ir.stitching.networks.encoder import Encoder
from mosaic_ir.stitching.networks.stage import Estimate, Solver, Stage
from mosaic_ir.stitching.networks.transforms import corner_offsets, from_corner_offsets

SIDE = 128  # of the pictures that the network sees
BANDS = ("rgb", "thermal")


class HomographyConfig(NetworkConfig):
    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (64, 64, 128, 128)
    radii: tuple[PositiveInt, PositiveInt] = (8, 4)  # of the two local stages
    head_width: PositiveInt = 64
    solver: Solver = "fit"


@dataclass(frozen=True)
class HomographyOutput:
    a_from_b: Tensor  # (N, 3, 3) in unit coordinates
    bands: list[list[Estimate]]  # by band, then by stage


class BandNetwork(nn.Module):
    def __init__(self, config: HomographyConfig) -> None:
        super().__init__()
        self.encoder = Encoder(config.widths)
        self.stages = nn.ModuleList(
            Stage(SIDE // stride, radius, config.head_width, config.solver)
            for stride, radius in zip((8, 4, 2), (None, *config.radii), strict=True)
        )

    def forward(self, a: Tensor, b: Tensor) -> list[Estimate]:
        pyramid = self.encoder(torch.cat([a, b]))
        a_from_b = torch.eye(3, device=a.device).expand(len(a), 3, 3)
        estimates = []
        with torch.autocast(a.device.type, enabled=False):  # geometry needs full precision
            for stage, features in zip(self.stages, pyramid, strict=True):
                estimates.append(stage(*features.chunk(2), a_from_b))
                a_from_b = estimates[-1].a_from_b
        return estimates


class Merger(nn.Module):
    """Two fully connected layers on both bands' corner offsets. Their predicted errors reveal a blind band."""

    def __init__(self, solver: Solver) -> None:
        super().__init__()
        self.solver = solver
        self.layers = nn.Sequential(nn.Linear(16 + 6 + 1, 64), nn.ReLU(), nn.Linear(64, 1 if solver == "fit" else 8))

    def forward(self, bands: list[list[Estimate]], present: Tensor) -> Tensor:
        rgb, thermal = (corner_offsets(stages[-1].a_from_b) for stages in bands)
        log_errors = torch.stack([stage.log_error for stages in bands for stage in stages], 1).detach()
        apart = ((rgb - thermal).abs().mean(1, keepdim=True) + 1e-3).log()
        answer = self.layers(torch.cat([rgb.tanh(), thermal.tanh(), log_errors / 2 + 2, apart / 2 + 1], 1).detach())
        if self.solver == "fit":  # a correction to weighting by inverse variance
            merged = rgb.lerp(thermal, (2 * (log_errors[:, 2:3] - log_errors[:, 5:6]) + answer).sigmoid())
        else:
            merged = (rgb + thermal) / 2 + answer / 16
        return from_corner_offsets(merged.where(present[:, :1], thermal).where(present[:, 1:], rgb))


class HomographyNetwork(StoredNetwork):
    kind, config_type = "homography", HomographyConfig

    def __init__(self, config: HomographyConfig) -> None:
        super().__init__(config)
        self.bands = nn.ModuleList(BandNetwork(config) for _ in BANDS)
        self.merger = Merger(config.solver)

    def forward(self, a: Tensor, b: Tensor) -> HomographyOutput:
        """Views are (N, 2, SIDE, SIDE): luminance and thermal, from 0 to 1. A missing band is constant."""
        bands = [network(a[:, index], b[:, index]) for index, network in enumerate(self.bands)]
        with torch.autocast(a.device.type, enabled=False):
            return HomographyOutput(self.merger(bands, bands_present(a, b)), bands)


def bands_present(a: Tensor, b: Tensor) -> Tensor:
    """Which bands (N, 2) show something in both views."""
    return (a.amax((2, 3)) > a.amin((2, 3))) & (b.amax((2, 3)) > b.amin((2, 3)))
