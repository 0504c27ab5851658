"""A trained model that guides a run: it labels what the data leaves open, and shows what features to give."""

from __future__ import annotations

from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.classes import IGNORE, match_classes
from mosaic_ir.perception.backbone import Features
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.heads import boxes as box
from mosaic_ir.perception.heads.one_stage import OneStage
from mosaic_ir.perception.heads.setr import STRIDE
from mosaic_ir.perception.layers import enlarge
from mosaic_ir.perception.network import Mosaic
from mosaic_ir.training.task import Batch

SURE, POSSIBLE = 0.5, 0.25  # scores from which a find is an object, and is no background
FINDS = 24  # per crop
LEAST_CELLS = 10  # on objects: in a batch with fewer, they count for less


class Teacher(nn.Module):
    box_labels: Tensor
    mask_labels: Tensor

    def __init__(self, network: Mosaic, student: Config) -> None:
        super().__init__()
        self.network = network.merged()
        for kind, lacking in (("box", box.PADDING), ("mask", IGNORE)):
            places = match_classes(*(getattr(config, f"{kind}_classes") for config in (network.config, student)))
            labels = torch.tensor([lacking if place is None else place for place in places], dtype=torch.long)
            self.register_buffer(f"{kind}_labels", labels, persistent=False)
        self.student = student
        self.knows_all = None not in match_classes(student.box_classes, network.config.box_classes)

    def train(self, mode: bool = True) -> Self:
        return self

    @torch.no_grad()
    def forward(self, batch: Batch) -> tuple[Batch, Features]:
        """The batch with its labels completed, and the teacher's own features."""
        network, batch = self.network, dict(batch)
        features = network.features(batch["bands"], batch["valid"])
        every_row = torch.arange(len(batch["bands"]), device=batch["bands"].device)
        if network.detector and self.student.box_classes:
            batch |= self._boxes(network.detector(features), batch)
        if network.segmenter and self.student.mask_classes:
            found = self.mask_labels[enlarge(network.segmenter(features)[0], STRIDE).argmax(1)]
            listed = F.pad(batch["mask_listed"], (0, IGNORE), value=True).gather(1, found.flatten(1)).view_as(found)
            unknown = (batch["mask"] == IGNORE) | ((batch["mask"] == 0) & ~listed)
            batch |= {"mask": torch.where(unknown & batch["valid"], found, batch["mask"]), "mask_rows": every_row}
        if network.saliency and self.student.saliency:
            found = enlarge(network.saliency(features)[0], STRIDE)[:, 0] > 0
            unknown = (batch["saliency"] == IGNORE) & batch["valid"]
            batch |= {"saliency": torch.where(unknown, found, batch["saliency"]), "saliency_rows": every_row}
        return batch, features

    def retention_loss(self, logits: Tensor, features: Features, batch: Batch) -> Tensor:
        """The squared distance of the student's logits (B, cells, classes) from its own, where the data is silent.

        Labels alone cannot hold a class that no crop shows: every gradient then lowers it, and Adam follows even the
        faintest at full speed. The few cells on objects count as much as all the others together.
        """
        if not isinstance(self.network.detector, OneStage):
            return logits.new_zeros(())
        cells, places = self.network.detector.cells(features), self.box_labels.clamp(min=0)
        silent = ~batch["box_listed"][:, None, places] & (self.box_labels >= 0)
        named = batch["labels"] != box.PADDING
        silent = silent & ~box.covered(cells.centres, batch["boxes"] * named[..., None])[..., None]
        squares, chances = (logits[..., places] - cells.logits).square() * silent, cells.logits.sigmoid() * silent
        return squares.mean() + (squares * chances).sum() / chances.sum().clamp(min=LEAST_CELLS)

    def _boxes(self, found: box.Found, batch: Batch) -> Batch:
        """Its finds of the classes that a crop's data set does not list, except where the data names the thing."""
        boxes, scores, labels = found.boxes[:, :FINDS], found.scores[:, :FINDS], found.labels[:, :FINDS]
        labels = self.box_labels[labels]
        listed = batch["box_listed"].gather(1, labels.clamp(min=0)) & batch["has_boxes"][:, None]
        named = box.match(boxes, box.Targets(batch["boxes"], batch["labels"])).iou > 0.5
        labelled = batch["has_boxes"] | self.knows_all
        wanted = labelled[:, None] & (labels >= 0) & ~listed & ~named & (scores >= POSSIBLE)
        labels = torch.where(wanted, torch.where(scores >= SURE, labels, box.IGNORED), box.PADDING)
        return {
            "boxes": torch.cat([batch["boxes"], boxes], 1),
            "labels": torch.cat([batch["labels"], labels], 1),
            "has_boxes": labelled,
        }


def imitation_loss(student: Features, teacher: Features) -> Tensor:
    """The squared distance between the maps that both give their heads, as a share of the teacher's own size."""
    pairs = list(zip(student.details, teacher.details, strict=False))
    pairs = [(a, b) for a, b in pairs or zip(student.stages, teacher.stages, strict=False) if a.shape == b.shape]
    shares = [F.mse_loss(a.float(), b.float()) / b.float().square().mean().clamp(min=1e-6) for a, b in pairs]
    return torch.stack(shares).mean() if shares else torch.zeros(())
