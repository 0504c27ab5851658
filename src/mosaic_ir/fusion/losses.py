"""What the fusion network minimises. The paper names no loss for it. Pictures are (N, 1, H, W), from 0 to 1."""

from __future__ import annotations

import math

import torch
from pydantic import BaseModel, ConfigDict, NonNegativeFloat
from torch import Tensor
from torch.nn import functional

from mosaic_ir.fusion.torch_operations import box_blur, sobel

TARGET_CONTRAST = (
    1.25  # of the thermal contrast: a warm thing on a bright ground cannot get all of it, so the others get more
)
WARM = 0.08  # the excess over its surroundings from which a thing counts as warm


class FusionWeights(BaseModel):
    """The defaults are the usual loss of the field."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    intensity: NonNegativeFloat = 1.0  # L1 to the brighter band
    gradient: NonNegativeFloat = 10.0  # L1 to the stronger gradient
    edges: NonNegativeFloat = 0.0  # the share of both bands' edges that is lost: one less Qabf
    warmth: NonNegativeFloat = 0.0  # the share of warm things' contrast that is lost


def fusion_losses(fused: Tensor, visible: Tensor, thermal: Tensor, weights: FusionWeights) -> dict[str, Tensor]:
    clipped = fused.clamp(0, 1)
    shown = clipped + ((255 * clipped).round() / 255 - clipped).detach()  # judged as it will be stored
    slopes = [sobel(picture) for picture in (shown, visible, thermal)]
    strengths = [(x.square() + y.square() + 1e-6).sqrt() for x, y in slopes]
    losses = {"intensity": weights.intensity * (fused - torch.maximum(visible, thermal)).abs().mean()}
    if weights.gradient:
        losses["gradient"] = weights.gradient * (strengths[0] - torch.maximum(*strengths[1:])).abs().mean()
    if weights.edges:
        kept = sum(_edges_kept(slopes[0], strengths[0], slopes[band], strengths[band]) for band in (1, 2))
        losses["edges"] = weights.edges * (1 - kept / (strengths[1] + strengths[2]).sum())
    if weights.warmth:
        losses["warmth"] = weights.warmth * _warmth_lost(clipped, thermal)
    return losses


def _edges_kept(own: tuple[Tensor, Tensor], own_size: Tensor, source: tuple[Tensor, Tensor], size: Tensor) -> Tensor:
    """Xydeas and Petrovic's measure, with the angle between the edges taken the short way round."""
    along, across = own[0] * source[0] + own[1] * source[1], own[0] * source[1] - own[1] * source[0]
    agreement = 1 - torch.atan(across.abs() / (along.abs() + 1e-6)) / (math.pi / 2)
    ratio = torch.minimum(own_size, size) / torch.maximum(own_size, size)
    return (size * torch.sigmoid(15 * (ratio - 0.5)) * torch.sigmoid(22 * (agreement - 0.8))).sum()


def _warmth_lost(fused: Tensor, thermal: Tensor) -> Tensor:
    coarse = functional.avg_pool2d(torch.cat([fused, thermal], 1), 4)
    shown, thermal_excess = (coarse - box_blur(coarse, 4)).unbind(1)
    warm = (thermal_excess / WARM - 1).clamp(0, 1)
    return (warm * (TARGET_CONTRAST * thermal_excess - shown).relu()).sum() / (
        (warm * thermal_excess).sum() + 1e-3 * thermal_excess.numel()
    )
