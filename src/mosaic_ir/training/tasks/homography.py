"""The first phase of the wide-angle paper: learning to place two views."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from mosaic_ir.datasets.synthetic.views import Views, cut_views
from mosaic_ir.datasets.synthetic.weather import weathered
from mosaic_ir.models.model_file import ModelFile
from mosaic_ir.stitching.networks import homography_losses as losses
from mosaic_ir.stitching.networks.encoder import local_contrast
from mosaic_ir.stitching.networks.homography import (
    BANDS,
    SIDE,
    HomographyConfig,
    HomographyNetwork,
    HomographyOutput,
    bands_present,
)
from mosaic_ir.stitching.networks.transforms import overlap_error
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.task import Batch
from mosaic_ir.training.tasks.view_data import ViewData, ViewTask, as_batch

SCENE_SIDE = 320  # views cut from it need little further shrinking
VALIDATION_BATCHES = 25
NEAR = 0.05  # in unit coordinates: 2.5% of a view's side


class HomographySettings(Recipe):
    homography: HomographyConfig = HomographyConfig()
    start_homography: str | None = None  # a model to go on from, whose configuration then holds
    stage_weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (16, 4, 1)  # of the overlap loss
    overlap_weight: NonNegativeFloat = 1.0
    # These two need the true homography, so they apply to synthetic views alone.
    matching_weight: NonNegativeFloat = 0.0
    placement_weight: NonNegativeFloat = 0.0


def homography_losses(
    placement: HomographyOutput, a: Tensor, b: Tensor, batch: Batch, recipe: HomographySettings
) -> Batch:
    present, truth = bands_present(a, b), batch["a_from_b"]
    terms: dict[str, list[Tensor]] = {"overlap": [], "matching": [], "trust": [], "placement": [], "doubt": []}
    for band, estimates in enumerate(placement.bands):
        known = batch["known"] & present[:, band]
        if recipe.overlap_weight:
            pictures = [local_contrast(view[:, band : band + 1], 10) for view in (a, b)]
            answers = [*(estimate.a_from_b for estimate in estimates), placement.a_from_b]
            for a_from_b, weight in zip(answers, (*recipe.stage_weights, recipe.stage_weights[-1]), strict=True):
                overlap = losses.overlap_loss(pictures[0], pictures[1], a_from_b)
                terms["overlap"].append(recipe.overlap_weight * weight * overlap * present[:, band])
        for estimate in estimates:
            terms["doubt"].append(0.1 * losses.uncertainty_loss(estimate, truth) * known)
            terms["placement"].append(recipe.placement_weight * losses.placement_loss(estimate.a_from_b, truth) * known)
            if recipe.matching_weight:
                matching, trust = losses.matching_losses(estimate, truth)
                terms["matching"].append(recipe.matching_weight * matching * known)
                terms["trust"].append(recipe.matching_weight * trust * known)
    merged = losses.placement_loss(placement.a_from_b, truth) * batch["known"]
    terms["merged"] = [recipe.placement_weight * merged]
    return {name: torch.stack(values).sum(0).mean() for name, values in terms.items() if values}


def placement_scores(placements: Sequence[HomographyOutput], truth: Tensor) -> dict[str, float]:
    """The percentage of views placed near the truth, by the merger and by each band alone."""
    answers = {"merged": [placement.a_from_b for placement in placements]}
    answers |= {band: [each.bands[index][-1].a_from_b for each in placements] for index, band in enumerate(BANDS)}
    errors = {name: overlap_error(torch.cat(answer), truth) for name, answer in answers.items()}
    return {f"near_{name}": 100 * (error < NEAR).float().mean().item() for name, error in errors.items()}


class HomographyTask(ViewTask):
    def __init__(self, recipe: HomographySettings, data: list[Path]) -> None:
        super().__init__()
        self.recipe = recipe
        self.data = ViewData(data, SCENE_SIDE, colour=False)
        self.network = HomographyNetwork.start(recipe.start_homography or recipe.homography)

    def draw(self, rng: np.random.Generator, step: int, count: int) -> Batch:
        return as_batch([self.data.recorded(rng, (SIDE, SIDE)) or self._cut(rng) for _ in range(count)])

    def _cut(self, rng: np.random.Generator, held_out: bool = False) -> Views:
        return weathered(cut_views(self.data.scene(rng, held_out), (SIDE, SIDE), rng), rng)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        placement = self.network(batch["a"], batch["b"])
        with torch.autocast(batch["a"].device.type, enabled=False):
            return homography_losses(placement, batch["a"], batch["b"], batch, self.recipe)

    def validate(self) -> dict[str, float]:
        if not self.data.held_out:
            return {}
        rng, device = np.random.default_rng(0), next(self.parameters()).device
        batches = [as_batch([self._cut(rng, held_out=True) for _ in range(4)]) for _ in range(VALIDATION_BATCHES)]
        placements = [self.network(batch["a"].to(device), batch["b"].to(device)) for batch in batches]
        return placement_scores(placements, torch.cat([batch["a_from_b"] for batch in batches]).to(device))

    def model_files(self) -> dict[str, ModelFile]:
        return {"model": self.network.model_file()}
