"""Learning to fuse, from crops of aligned pairs. It needs no labels."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from mosaic_ir.datasets.synthetic.views import Scenes
from mosaic_ir.errors import MosaicError
from mosaic_ir.fusion.losses import FusionWeights, fusion_losses
from mosaic_ir.fusion.network import FusionConfig, FusionNetwork
from mosaic_ir.metrics.fusion import qabf
from mosaic_ir.models.model_file import ModelFile
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.task import Batch, Task
from mosaic_ir.training.tasks.view_data import as_tensor, contact_sheet, split_frames

SCENE_SIDE = 1280
VALIDATION_FRAMES = 8


class FusionSettings(Recipe):
    fusion: FusionConfig = FusionConfig()
    start_fusion: str | None = None  # a model to go on from, whose configuration then holds
    fusion_weights: FusionWeights = FusionWeights()


class FusionCropSettings(FusionSettings):
    crop: int = Field(128, ge=16)


class FusionTask(Task):
    def __init__(self, recipe: FusionCropSettings, data: list[Path]) -> None:
        super().__init__()
        self.recipe = recipe
        self.scenes, self.held_out = (
            Scenes([frame for frame in frames if frame.parts >= {"rgb", "thermal"}], SCENE_SIDE, colour=False)
            for frames in split_frames(data)
        )
        if not self.scenes:
            raise MosaicError(f"{data[0]} has no frame with both bands. Fusion learns from aligned pairs.")
        self.network = FusionNetwork.start(recipe.start_fusion or recipe.fusion)

    def draw(self, rng: np.random.Generator, step: int, count: int) -> Batch:
        return {"bands": as_tensor([_crop(self.scenes.draw(rng), self.recipe.crop, rng) for _ in range(count)])}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        visible, thermal = batch["bands"].chunk(2, 1)
        return fusion_losses(self.network(visible, thermal), visible, thermal, self.recipe.fusion_weights)

    def validate(self) -> dict[str, float]:
        rng, device, scores = np.random.default_rng(0), next(self.parameters()).device, []
        for _ in range(min(VALIDATION_FRAMES, len(self.held_out.samples))):
            bands = self.held_out.draw(rng)
            fused = self.network(*as_tensor([np.dstack(bands)]).to(device).chunk(2, 1))
            scores.append(qabf(bands[0], bands[1], torch.clamp(255 * fused[0, 0], 0, 255).round().byte().cpu().numpy()))
        return {"Qabf": float(np.mean(scores))} if scores else {}

    def model_files(self) -> dict[str, ModelFile]:
        return {"model": self.network.model_file()}

    def preview(self, batch: Batch) -> np.ndarray:
        return contact_sheet(batch["bands"])

    def example_count(self) -> int:
        return len(self.scenes.samples)

    def describe(self) -> list[str]:
        return [f"{len(self.scenes.samples)} pairs to learn from, {len(self.held_out.samples)} held out"]


def _crop(bands: list[np.ndarray], side: int, rng: np.random.Generator) -> np.ndarray:
    """A crop (side, side, 2), often of something warm, with the thermal band as another camera might show it."""
    height, width = bands[0].shape
    places = rng.integers((height, width), size=(int(rng.choice([1, 1, 200])), 2))
    centre = places[bands[1][tuple(places.T)].argmax()] + rng.integers(-side // 3, side // 3, 2)
    top, left = np.minimum(centre - side // 2, (height - side, width - side)).clip(0)
    crop = np.dstack([band[top : top + side, left : left + side] for band in bands])
    crop = cv2.copyMakeBorder(crop, 0, side - crop.shape[0], 0, side - crop.shape[1], cv2.BORDER_REFLECT)
    crop = crop[:, :: rng.choice([-1, 1])].astype(np.float32)
    if rng.random() < 0.1:
        black = rng.uniform(0, 90)
        crop[..., 1] = black + (rng.uniform(200, 255) - black) * (crop[..., 1] / 255) ** rng.uniform(0.5, 1)
    return crop.round()
