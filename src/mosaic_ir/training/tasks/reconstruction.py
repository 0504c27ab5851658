"""The second and third phase of the wide-angle paper: reconstruction with fusion, and then all networks jointly."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from mosaic_ir.datasets.synthetic.views import Views, cut_views
from mosaic_ir.datasets.synthetic.weather import weathered, with_passer_by
from mosaic_ir.fusion.losses import fusion_losses
from mosaic_ir.fusion.network import FusionNetwork
from mosaic_ir.geometry import SizeHW
from mosaic_ir.models.model_file import ModelFile
from mosaic_ir.stitching.networks import transforms
from mosaic_ir.stitching.networks.homography import SIDE, HomographyNetwork
from mosaic_ir.stitching.networks.reconstruction import Layers, ReconstructionConfig, ReconstructionNetwork
from mosaic_ir.stitching.networks.reconstruction_losses import ContentLoss, ghost_loss, seam_loss
from mosaic_ir.stitching.networks.seam import CONTEXT
from mosaic_ir.training.task import Batch
from mosaic_ir.training.tasks.fusion import FusionSettings
from mosaic_ir.training.tasks.homography import HomographySettings, homography_losses
from mosaic_ir.training.tasks.view_data import ViewData, ViewTask, as_batch

MISPLACEMENT = 0.012  # of the corners of synthetic views, in unit coordinates: it stands in for parallax
VALIDATION_VIEWS = 64


class ReconstructionSettings(HomographySettings, FusionSettings):
    joint: bool = False  # whether the homography network learns too. Otherwise it only places recorded views.
    start_homography: str | None = "homography"
    reconstruction: ReconstructionConfig = ReconstructionConfig()
    start_reconstruction: str | None = None
    view_side: int = Field(256, ge=SIDE)
    seam_weight: NonNegativeFloat = 1.0
    ghost_weight: NonNegativeFloat = 0.0
    content_weight: NonNegativeFloat = 0.01
    content_layers: int = Field(16, ge=1, le=30)  # of VGG-16: 7 ends at relu2_1, 16 at relu3_3
    costly_examples: PositiveInt | None = None  # how many of a batch go through VGG and fusion; unset: all


class ReconstructionTask(ViewTask):
    def __init__(self, recipe: ReconstructionSettings, data: list[Path]) -> None:
        super().__init__()
        self.recipe = recipe
        self.data = ViewData(data, round(2.5 * recipe.view_side), colour=True)
        self.homography = HomographyNetwork.start(recipe.start_homography or recipe.homography)
        self.homography.requires_grad_(recipe.joint)
        self.network = ReconstructionNetwork.start(recipe.start_reconstruction or recipe.reconstruction)
        self.fusion = FusionNetwork.start(recipe.start_fusion or recipe.fusion)
        self.content = ContentLoss(recipe.content_layers) if recipe.content_weight else None

    def begin_step(self, step: int) -> None:
        self.homography.eval()  # this phase's batches are too small for batch statistics

    def draw(self, rng: np.random.Generator, step: int, count: int) -> Batch:
        size_hw = (self.recipe.view_side,) * 2
        return _misplaced(as_batch([self.data.recorded(rng, size_hw) or self._cut(rng) for _ in range(count)]), rng)

    def _cut(self, rng: np.random.Generator, held_out: bool = False) -> Views:
        views = cut_views(self.data.scene(rng, held_out), (self.recipe.view_side,) * 2, rng)
        return weathered(replace(views, a=with_passer_by(views.a, rng), b=with_passer_by(views.b, rng)), rng)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        recipe, a_from_b = self.recipe, batch["misplaced"]
        losses: dict[str, Tensor] = {}
        if recipe.joint or not batch["known"].all():
            a, b = (functional.adaptive_avg_pool2d(_two_bands(batch[view]), SIDE) for view in "ab")
            placement = self.homography(a, b)
            a_from_b = placement.a_from_b.where(recipe.joint | ~batch["known"][:, None, None], a_from_b)
        with torch.autocast(a_from_b.device.type, enabled=False):
            if recipe.joint:
                losses |= homography_losses(placement, a, b, batch, recipe)
            layers = self._laid_out(batch, a_from_b)
        blend = self.network(layers)
        picture = blend.picture(layers)
        losses["seam"] = recipe.seam_weight * seam_loss(picture, layers)
        losses["ghost"] = recipe.ghost_weight * ghost_loss(blend, layers)

        few = slice(recipe.costly_examples)
        if self.content:
            losses["content"] = recipe.content_weight * self.content(picture[few], layers[few])
        # Given the chance, fusion would ask the other networks for a blur, which is easy to fuse.
        visible, thermal = _two_bands(picture[few].detach()).chunk(2, 1)
        return losses | fusion_losses(self.fusion(visible, thermal), visible, thermal, recipe.fusion_weights)

    def _laid_out(self, batch: Batch, a_from_b: Tensor) -> Layers:
        return lay_out(batch["a"], batch["b"], a_from_b, (self.network.config.height, self.network.config.width))

    def validate(self) -> dict[str, float]:
        if not self.data.held_out:
            return {}
        rng, scores = np.random.default_rng(0), []
        for _ in range(VALIDATION_VIEWS // 4):
            batch = _misplaced(as_batch([self._cut(rng, held_out=True) for _ in range(4)]), rng)
            batch = {key: value.to(self.network.device) for key, value in batch.items()}
            layers = self._laid_out(batch, batch["misplaced"])
            blend = self.network(layers)
            scores.append([seam_loss(blend.picture(layers), layers).item(), ghost_loss(blend, layers).item()])
        return dict(zip(("seam", "ghost"), np.mean(scores, axis=0).tolist(), strict=True))

    def model_files(self) -> dict[str, ModelFile]:
        networks = {"model": self.network, "fusion": self.fusion} | (
            {"homography": self.homography} if self.recipe.joint else {}
        )
        return {stem: network.model_file() for stem, network in networks.items()}


def lay_out(a: Tensor, b: Tensor, a_from_b: Tensor, size_hw: SizeHW) -> Layers:
    """Both views in a window around their overlap. Only the pictures pass gradients: masks would learn to shrink."""
    landed = transforms.transform(a_from_b.detach(), transforms.cell_centres(32, a.device)).clamp(-1, 1)
    low, high = landed.aminmax(dim=1, keepdim=True)
    across, down = (torch.linspace(-0.5 - CONTEXT, 0.5 + CONTEXT, length, device=a.device) for length in size_hw[::-1])
    in_a = (low + high) / 2 + (high - low).clamp_min(0.1) * torch.cartesian_prod(down, across).flip(1)
    in_b = transforms.transform(torch.linalg.inv_ex(a_from_b).inverse, in_a)
    pictures, masks = [], []
    for view, points in ((a, in_a.unflatten(1, size_hw)), (b, in_b.unflatten(1, size_hw))):
        masks.append(transforms.inside(points)[:, None].float())
        pictures.append(functional.grid_sample(view, points, padding_mode="border", align_corners=False) * masks[-1])
    return Layers(*pictures, *masks)


def _misplaced(batch: Batch, rng: np.random.Generator) -> Batch:
    offsets = torch.tensor(rng.normal(0, MISPLACEMENT, (len(batch["a"]), 8)), dtype=torch.float32)
    return batch | {"misplaced": batch["a_from_b"] @ transforms.from_corner_offsets(offsets)}


def _two_bands(pictures: Tensor) -> Tensor:
    """Luminance and thermal, from R, G, B and thermal."""
    red, green, blue, thermal = pictures.unbind(1)
    return torch.stack([0.299 * red + 0.587 * green + 0.114 * blue, thermal], 1)
