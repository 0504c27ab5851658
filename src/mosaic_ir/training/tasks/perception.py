"""Training MOSAIC: boxes, masks and saliency, from whichever labels each frame has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_serializer
from torch import Tensor, nn

from mosaic_ir.classes import match_classes
from mosaic_ir.datasets.sample import IGNORE
from mosaic_ir.geometry import SizeHW
from mosaic_ir.inference.predictor import Predictor
from mosaic_ir.inference.tiling import fitted
from mosaic_ir.inference.torch_backend import TorchBackend
from mosaic_ir.metrics.scorer import Scorer
from mosaic_ir.models.model_file import ModelFile
from mosaic_ir.perception import storage
from mosaic_ir.perception.config import MULTIPLE, Config
from mosaic_ir.perception.heads import dense_losses
from mosaic_ir.perception.heads.boxes import Targets
from mosaic_ir.perception.vit import LOW_RANK
from mosaic_ir.processes import gather, shard
from mosaic_ir.training.augment.batching import collate, picture
from mosaic_ir.training.augment.crops import Crop, cut, pasted
from mosaic_ir.training.augment.crowds import crowded, cut_outs
from mosaic_ir.training.augment.settings import Augment, Chance
from mosaic_ir.training.labelled_frames import LabelledFrames
from mosaic_ir.training.recipe import Recipe
from mosaic_ir.training.starting_point import starting_network
from mosaic_ir.training.task import Batch, Task

Side = Annotated[int, Field(ge=2 * MULTIPLE, multiple_of=MULTIPLE)]
PATCH_RATE = 0.1  # the patch embedding's weights are far smaller than the low-rank ones beside it


class PerceptionSettings(Recipe):
    preset: Literal["base", "small", "tiny"] = "small"
    start_from: str | None = None  # a model to go on from, which then stands in for the preset, or ViTDet's checkpoint
    model: Config = Config()  # only what is set here changes the preset
    tasks: tuple[Literal["boxes", "mask", "saliency"], ...] | None = None  # unset: all that the data has labels for
    hold_out: float = Field(0.0, ge=0, lt=1)  # share of the frames to validate on, where the data has no such split

    crops: tuple[tuple[Side, Side], ...] = Field(
        ((256, 320),), min_length=1
    )  # (H, W), each for an equal share of the steps
    augment: Augment = Augment()

    thaw_at: Chance = 0.75  # share of the steps after which the ViT learns; 1 keeps it frozen
    vit_rate: PositiveFloat = 1.0  # the ViT's share of `rate`, before layer decay
    layer_decay: float = Field(0.7, gt=0, le=1)
    settle_at: Chance = 1.0  # share of the steps after which batch statistics are fixed
    class_weighting: NonNegativeFloat = 1.0  # power of the mask classes' weights
    dice: NonNegativeFloat = 0.0

    @field_serializer("model")
    def _only_changes(self, model: Config) -> dict[str, object]:
        return model.model_dump(mode="json", exclude_unset=True)


class PerceptionTask(Task):
    class_weights: Tensor

    def __init__(self, recipe: PerceptionSettings, data: Sequence[Path]) -> None:
        super().__init__()
        self.recipe = recipe
        self.frames = frames = LabelledFrames(data, recipe.tasks, recipe.augment.balance, recipe.hold_out)
        self.steps = recipe.total_steps(self.example_count)
        heads = {
            "box_classes": frames.box_classes,
            "mask_classes": frames.mask_classes,
            "saliency": "saliency" in frames.tasks,
        }
        changes = recipe.model.model_dump(exclude_unset=True) | heads
        self.network, self.origin = starting_network(recipe.preset, changes, recipe.start_from)
        weights = dense_losses.class_weights(torch.tensor(frames.pixel_counts).float()) ** recipe.class_weighting
        self.register_buffer("class_weights", weights)
        self._vit_factors = dict(self._vit_learners())
        self.network.backbone.vit.requires_grad_(False)
        boxed = match_classes(frames.mask_classes, frames.box_classes)
        self._pasted_classes = [label for label, place in enumerate(boxed) if label and place is None]
        (label,), (mask_label,) = (
            match_classes(["person"], names) for names in (frames.box_classes, frames.mask_classes)
        )
        self._crowd = None
        if recipe.augment.crowd and label is not None and mask_label is not None:
            people = [person for example in frames.masked() for person in cut_outs(example, label, mask_label)]
            self._crowd = partial(crowded, people=people, label=label, mask_label=mask_label) if people else None

    def example_count(self) -> int:
        return len(self.frames)

    def draw(self, rng: np.random.Generator, step: int, count: int) -> Batch:
        crop_hw = self.recipe.crops[step * len(self.recipe.crops) // self.steps]
        sources = len(self.frames.datasets)
        first = int(rng.integers(sources))  # the data sets take turns, so that every batch has the same mix
        return collate([self._crop((first + index) % sources, crop_hw, rng) for index in range(count)])

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        network = self.network
        losses: dict[str, Tensor] = {}
        features = network.backbone(batch["bands"], batch["valid"])
        if network.detector:
            losses |= network.detector.losses(features, Targets(batch["boxes"], batch["labels"]), batch["has_boxes"])
        if network.segmenter and len(rows := batch["mask_rows"]):
            logits = network.segmenter(features.of(rows))
            losses |= dense_losses.segmentation_losses(
                logits, batch["mask"][rows], self.class_weights, self.recipe.dice
            )
        if network.saliency and len(rows := batch["saliency_rows"]):
            losses |= dense_losses.saliency_losses(network.saliency(features.of(rows)), batch["saliency"][rows])
        return losses or {"unlabelled": 0 * features.stages[0].sum()}

    def begin_step(self, step: int) -> None:
        for parameter in self._vit_factors:
            parameter.requires_grad_(step >= self.recipe.thaw_at * self.steps)
        if step >= self.recipe.settle_at * self.steps:
            for module in self.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()

    def rate_factors(self) -> Iterator[tuple[nn.Parameter, float]]:
        vit = set(self.network.backbone.vit.parameters())
        yield from ((parameter, 1.0) for parameter in self.parameters() if parameter not in vit)
        yield from self._vit_factors.items()

    def class_names(self) -> list[str]:
        return [*self.frames.box_classes, *self.frames.mask_classes]

    def compile_parts(self) -> None:
        self.network.compile_parts()

    def validate(self) -> dict[str, float]:
        predictor = Predictor(TorchBackend(self.network), "training")
        scores: dict[str, float] = {}
        rank, world = shard()
        for dataset in self.frames.datasets:
            scorer = Scorer(dataset.box_classes, dataset.mask_classes)
            for sample in [sample for owner, sample in self.frames.validation if owner is dataset][rank::world]:
                example = sample.load()
                scorer.update(example, predictor.predict(example.pair, min_score=0.01, tile=False))
            whole, *others = gather(scorer)
            for other in others:
                whole.merge(other)
            prefix = f"{dataset.root.name}: " * (len(self.frames.datasets) > 1)
            scores |= {prefix + name: value for name, value in whole.compute().items() if "/" not in name}
        return scores

    def model_files(self) -> dict[str, ModelFile]:
        layouts = dict.fromkeys(dataset.layout for dataset in self.frames.datasets)
        note = self.recipe.data_note or f"{len(self.frames)} frames laid out as {', '.join(layouts)}"
        return {"model": replace(storage.to_file(self.network), card={"data": note})}

    def preview(self, batch: Batch) -> np.ndarray:
        return picture(batch)

    def describe(self) -> list[str]:
        config, frames, lines = self.network.config, self.frames, []
        for dataset, samples in zip(frames.datasets, frames.training, strict=True):
            held = sum(owner is dataset for owner, _ in frames.validation)
            lines.append(f"data: {dataset.root} ({dataset.layout}), {len(samples)} frames to train, {held} to validate")
            if dataset.problems:
                lines.append(f"  {len(dataset.problems)} left out; `mosaic inspect` lists them")
        classes = {"boxes": config.box_classes, "mask": config.mask_classes, "saliency": ("salient",) * config.saliency}
        return [
            *lines,
            *(f"{task}: {', '.join(names)}" for task, names in classes.items() if names),
            f"weights: {self.origin}",
        ]

    def _crop(self, source: int, crop_hw: SizeHW, rng: np.random.Generator) -> Crop:
        augment, config = self.recipe.augment, self.network.config

        def one(settings: Augment, mask_classes: list[int] | None = None) -> Crop:
            example = self.frames.draw(source, rng)
            focus = (
                self.frames.focus(example, rng, mask_classes) if mask_classes or rng.random() < augment.focus else None
            )
            return cut(example, fitted(example.pair.size_hw, config.size, config.square), crop_hw, focus, settings, rng)

        crop = one(augment)
        if self._pasted_classes and (crop.mask != IGNORE).any() and rng.random() < augment.paste:
            whole = augment.model_copy(update={"drop_rgb": 0, "drop_thermal": 0, "smoke": 0})
            crop = pasted(crop, one(whole, self._pasted_classes), self._pasted_classes)
        return self._crowd(crop, rng=rng) if self._crowd and rng.random() < augment.crowd else crop

    def _vit_learners(self) -> Iterator[tuple[nn.Parameter, float]]:
        """With low-rank updates, only they and the patch embedding ever learn."""
        vit, recipe = self.network.backbone.vit, self.recipe
        low_rank = self.network.config.rank > 0
        for name, parameter in vit.named_parameters():
            if recipe.thaw_at == 1 or (low_rank and not name.endswith(LOW_RANK) and not name.startswith("patch.")):
                continue
            part, _, rest = name.partition(".")
            outside = len(vit.blocks) if part == "norm" else -1  # the embeddings come before the first block
            block = int(rest.partition(".")[0]) if part == "blocks" else outside
            factor = recipe.vit_rate * recipe.layer_decay ** (len(vit.blocks) - block)
            yield parameter, factor * PATCH_RATE if low_rank and block < 0 else factor
