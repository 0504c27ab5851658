"""Training MOSAIC: boxes, masks and saliency, from whichever labels each frame has."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.classes import IGNORE, match_classes
from mosaic_ir.errors import MosaicError
from mosaic_ir.models.model_file import ModelFile
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.heads import dense_losses
from mosaic_ir.perception.heads.boxes import Targets
from mosaic_ir.perception.heads.one_stage import OneStage
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.perception.vit import LOW_RANK
from mosaic_ir.training.augment.batching import collate, picture
from mosaic_ir.training.augment.rehearsal import rehearsal_crop
from mosaic_ir.training.augment.sampler import CropSampler
from mosaic_ir.training.labelled_frames import LabelledFrames
from mosaic_ir.training.starting_point import earlier_model, is_classifier, starting_network
from mosaic_ir.training.task import Batch, Task
from mosaic_ir.training.tasks.perception_settings import PerceptionSettings, Source
from mosaic_ir.training.teacher import Teacher, imitation_loss
from mosaic_ir.training.validation import validate

SHIFT_WEIGHT = 0.1  # per pixel
PATCH_RATE = 0.25  # the patch embedding's weights are far smaller than the low-rank ones beside it


class PerceptionTask(Task):
    class_weights: Tensor

    def __init__(self, recipe: PerceptionSettings, data: Sequence[Path]) -> None:
        super().__init__()
        self.recipe = recipe
        sources = list(recipe.sources.values()) or [Source()] * len(data)
        data = recipe.data_sets(data)
        earlier = earlier_model(recipe.start_from)
        self._earlier = Mosaic.config_of(earlier, recipe.start_from) if earlier else None
        self._history = [*earlier.card.get("history", ()), earlier.card.get("data", "")] if earlier else []
        kept = _kept(self._earlier, recipe)
        self.frames = frames = LabelledFrames(data, recipe.tasks, recipe.augment.balance, recipe.hold_out, kept)
        self.steps = recipe.total_steps(self.example_count)
        heads = {
            "box_classes": frames.box_classes,
            "mask_classes": frames.mask_classes,
            "saliency": "saliency" in frames.tasks or kept.saliency,
        }
        changes = recipe.model.model_dump(exclude_unset=True) | heads
        if not frames.mask_listed.all():  # the mask head will not learn all that the data's boxes teach
            changes.setdefault("masked_boxes", False)
        self.network, self.origin = starting_network(recipe.preset, changes, recipe.start_from)
        if recipe.join_at and not self.network.neck:
            raise MosaicError("join_at needs model.heads=fpn, since the paper's heads read the ViT.")
        unlabelled = not (frames.box_listed.all() and frames.mask_listed.all()) or (
            kept.saliency and "saliency" not in frames.tasks
        )
        guide = recipe.teacher or (recipe.start_from if earlier and unlabelled and not recipe.only_new else None)
        self.teacher = Teacher(Mosaic.load(guide), self.network.config) if guide else None
        weights = dense_losses.class_weights(torch.tensor(frames.pixel_counts).float()) ** recipe.class_weighting
        self.register_buffer("class_weights", weights)
        self._vit_factors = dict(self._vit_learners())
        if self.network.backbone.vit:
            self.network.backbone.vit.requires_grad_(False)
        augments = [recipe.augment.model_copy(update=each.augment.model_dump(exclude_unset=True)) for each in sources]
        self.sampler = CropSampler(frames, self.network.config, augments, [each.share for each in sources])

    def example_count(self) -> int:
        return len(self.frames)

    def draw(self, rng: np.random.Generator, step: int, count: int) -> Batch:
        crop_hw = self.recipe.crops[step * len(self.recipe.crops) // self.steps]
        sources = self.sampler.sources(count, rng)
        crops = [self.sampler.crop(int(source), crop_hw, rng) for source in sources]
        rehearsed = math.ceil(count * self.recipe.rehearsal) if self.teacher else 0
        batch = collate([*crops, *(rehearsal_crop(crop_hw, rng) for _ in range(rehearsed))])
        for name in ("box_listed", "mask_listed", "mask_boxed"):
            batch[name] = torch.from_numpy(np.pad(getattr(self.frames, name)[sources], ((0, rehearsed), (0, 0))))
        return batch

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        network = self.network
        losses: dict[str, Tensor] = {}
        features = network.features(batch["bands"], batch["valid"])
        if self.teacher:
            own, (batch, shown) = batch, self.teacher(batch)
            if self.recipe.imitation:
                losses["imitation"] = self.recipe.imitation * imitation_loss(features, shown)
            if self.recipe.retention and isinstance(network.detector, OneStage):
                logits = network.detector.cells(features).logits
                losses["retention"] = self.recipe.retention * self.teacher.retention_loss(logits, shown, own)
        if features.offsets is not None:
            known = batch["shift"][..., None, None].expand_as(features.offsets)
            losses["shift"] = SHIFT_WEIGHT * F.smooth_l1_loss(features.offsets, known, beta=0.5)
        if network.detector:
            losses |= network.detector.losses(features, Targets(batch["boxes"], batch["labels"]), batch["has_boxes"])
        if network.segmenter and len(rows := batch["mask_rows"]):
            logits = network.segmenter(features.of(rows))
            losses |= dense_losses.segmentation_losses(
                logits, batch["mask"][rows], self.class_weights, self.recipe.dice
            )
            unknown = (batch["outside"] & (batch["mask"] == IGNORE))[rows]
            losses["mask_outside"] = dense_losses.outside_loss(logits[0], unknown, batch["mask_boxed"][rows])
        if network.saliency and len(rows := batch["saliency_rows"]):
            losses |= dense_losses.saliency_losses(network.saliency(features.of(rows)), batch["saliency"][rows])
        return losses or {"unlabelled": 0 * (features.stages or features.details)[0].sum()}

    def begin_step(self, step: int) -> None:
        self.network.backbone.pool_only = step < self.recipe.join_at * self.steps
        for parameter in self._vit_factors:
            parameter.requires_grad_(step >= self.recipe.thaw_at * self.steps)
        if step >= self.recipe.settle_at * self.steps:
            for module in self.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()

    def rate_factors(self) -> Iterator[tuple[nn.Parameter, float]]:
        for name, parameter in self.network.named_parameters():
            if not name.startswith("backbone.vit."):
                yield parameter, self.recipe.pool_rate if name.startswith("backbone.adapter.pool.") else 1.0
        yield from self._vit_factors.items()

    def row_factors(self) -> Iterator[tuple[nn.Parameter, Tensor]]:
        """A trained row of a one-stage head is far larger than a short run could make one at the common rate."""
        if not self._earlier or not self.network.neck:
            return
        for head, kind in ((self.network.detector, "box_classes"), (self.network.segmenter, "mask_classes")):
            places = match_classes(getattr(self.network.config, kind), getattr(self._earlier, kind))
            factors = [self.recipe.new_rate if place is None else 1 for place in places]
            for name, parameter in head.named_parameters() if head and None in places else ():
                if is_classifier(name):
                    yield parameter, parameter.new_tensor(factors).view(-1, *[1] * (parameter.ndim - 1))

    def class_names(self) -> list[str]:
        return [*self.frames.box_classes, *self.frames.mask_classes]

    def compile_parts(self) -> None:
        self.network.compile_parts()

    def validate(self) -> dict[str, float]:
        return validate(self.network, self.frames, self.recipe.calibrate)

    def model_files(self) -> dict[str, ModelFile]:
        layouts = dict.fromkeys(dataset.layout for dataset in self.frames.datasets)
        note = self.recipe.data_note or f"{len(self.frames)} frames laid out as {', '.join(layouts)}"
        if any("model-labelled" in each for dataset in self.frames.datasets for each in dataset.notes):
            note += ", partly model-labelled"
        earlier = [each for each in dict.fromkeys(self._history) if each and each != note]
        history = {"history": earlier} if earlier else {}
        return {"model": replace(self.network.model_file(), card={"data": note} | history)}

    def preview(self, batch: Batch) -> np.ndarray:
        return picture(batch)

    def describe(self) -> list[str]:
        config, frames, lines = self.network.config, self.frames, []
        for dataset, samples, held in zip(frames.datasets, frames.training, map(len, frames.validation), strict=True):
            lines.append(f"data: {dataset.root} ({dataset.layout}), {len(samples)} frames to train, {held} to validate")
            if dataset.problems:
                lines.append(f"  {len(dataset.problems)} left out; `mosaic inspect` lists them")
            lines += [f"  {note}" for note in dataset.notes]
        classes = {"boxes": config.box_classes, "mask": config.mask_classes, "saliency": ("salient",) * config.saliency}
        return [
            *lines,
            *(f"{task}: {', '.join(names)}" for task, names in classes.items() if names),
            f"weights: {self.origin}",
            *["The model's classes that the data does not list are kept; --only-new drops them."]
            * bool(self.teacher and not self.recipe.teacher),
        ]

    def _vit_learners(self) -> Iterator[tuple[nn.Parameter, float]]:
        """With low-rank updates, only they and the patch embedding ever learn."""
        vit, recipe = self.network.backbone.vit, self.recipe
        if vit is None:
            return
        low_rank = self.network.config.rank > 0
        for name, parameter in vit.named_parameters():
            if recipe.thaw_at == 1 or (low_rank and not name.endswith(LOW_RANK) and not name.startswith("patch.")):
                continue
            part, _, rest = name.partition(".")
            outside = len(vit.blocks) if part == "norm" else -1  # the embeddings come before the first block
            block = int(rest.partition(".")[0]) if part == "blocks" else outside
            factor = recipe.vit_rate * recipe.layer_decay ** (len(vit.blocks) - block)
            yield parameter, factor * PATCH_RATE if low_rank and block < 0 else factor


def _kept(before: Config | None, recipe: PerceptionSettings) -> Config:
    """The classes and heads that the run takes over, whether or not its data labels them."""
    if before is None or recipe.only_new:
        return Config()
    tasks = recipe.tasks or ("boxes", "mask", "saliency")
    return Config(
        box_classes=before.box_classes * ("boxes" in tasks),
        mask_classes=before.mask_classes * ("mask" in tasks),
        saliency=before.saliency and "saliency" in tasks,
    )
