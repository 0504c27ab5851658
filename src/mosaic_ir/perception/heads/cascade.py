"""Cascade R-CNN: proposals, then three stages that each refine the boxes of the one before."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception.backbone import Features
from mosaic_ir.perception.config import PATCH, Config
from mosaic_ir.perception.heads import boxes as box
from mosaic_ir.perception.heads.proposals import ProposalNetwork
from mosaic_ir.perception.heads.pyramid import BINS, RoiPooler, SimplePyramid
from mosaic_ir.perception.layers import conv_norm_relu

NMS_IOU = 0.5


class Rule(NamedTuple):
    iou: float
    loss_weight: float
    box_weights: tuple[float, float]


RULES = (Rule(0.5, 1.0, (10, 5)), Rule(0.6, 0.5, (20, 10)), Rule(0.7, 0.25, (30, 15)))


class Stage(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        widths = (config.neck_width, *config.roi_convs)
        self.convs = nn.Sequential(*(conv_norm_relu(inputs, outputs) for inputs, outputs in pairwise(widths)))
        self.fc = nn.Linear(widths[-1] * BINS**2, config.roi_width)
        self.classes = nn.Linear(config.roi_width, len(config.box_classes) + 1)  # background is last
        self.deltas = nn.Linear(config.roi_width, 4)
        nn.init.normal_(self.classes.weight, std=0.01)
        nn.init.normal_(self.deltas.weight, std=0.001)

    def forward(self, pooler: RoiPooler, boxes: Tensor) -> tuple[Tensor, Tensor]:
        x = self.fc(self.convs(pooler(boxes)).flatten(1)).relu().unflatten(0, boxes.shape[:2])
        return self.classes(x).float(), self.deltas(x).float()


class Cascade(nn.Module):
    def __init__(self, width: int, config: Config) -> None:
        super().__init__()
        self.config = config
        self.pyramid = SimplePyramid(width, config)
        self.rpn = ProposalNetwork(config)
        self.stages = nn.ModuleList(Stage(config) for _ in RULES)

    def forward(self, features: Features) -> box.Found:
        height, width = (side * PATCH for side in features.stages[0].shape[2:])
        levels = self.pyramid(features)
        pooler = RoiPooler(levels, self.config.roi_size, self.config.roi_samples)
        boxes, real = self.rpn.propose(self.rpn(levels), height, width)
        votes = []
        for stage, rule in zip(self.stages, RULES, strict=True):
            logits, deltas = stage(pooler, boxes)
            boxes = box.clip(box.decode(deltas, boxes, rule.box_weights), height, width)
            votes.append(logits.softmax(-1)[..., :-1])
        return self._select(boxes, torch.stack(votes).mean(0) * (real & (box.area(boxes) > 1))[..., None])

    def _select(self, boxes: Tensor, class_scores: Tensor) -> box.Found:
        classes = class_scores.shape[-1]
        scores, index = box.topk_padded(class_scores.flatten(1), max(boxes.shape[1], 2 * box.MOST_DETECTIONS))
        boxes, labels = box.take(boxes, index // classes), index % classes
        scores, index = box.topk_padded(scores * box.nms_keep(boxes, NMS_IOU, labels), box.MOST_DETECTIONS)
        return box.Found(box.take(boxes, index), scores, labels.gather(1, index))

    def losses(self, features: Features, targets: box.Targets, labelled: Tensor) -> dict[str, Tensor]:
        """`labelled` (B,) is False for images whose boxes nobody drew."""
        height, width = (side * PATCH for side in features.stages[0].shape[2:])
        levels = self.pyramid(features)
        pooler = RoiPooler(levels, self.config.roi_size, self.config.roi_samples)
        raw = self.rpn(levels)
        losses = self.rpn.losses(raw, targets, labelled)
        boxes, real = self._sample(*self.rpn.propose(raw, height, width), targets)
        real = real & labelled[:, None]
        for number, (stage, rule) in enumerate(zip(self.stages, RULES, strict=True), 1):
            logits, deltas = stage(pooler, boxes)
            match = box.match(boxes, targets)
            positive = (match.iou >= rule.iou) & real
            counted = positive | (real & ~match.excused)
            labels = torch.where(positive, targets.labels.gather(1, match.target), logits.shape[-1] - 1)
            misses = (deltas - box.encode(box.take(targets.boxes, match.target), boxes, rule.box_weights)).abs().sum(-1)
            share = rule.loss_weight / counted.sum().clamp(min=1)
            losses[f"class{number}"] = (F.cross_entropy(logits.mT, labels, reduction="none") * counted).sum() * share
            losses[f"box{number}"] = (misses * positive).sum() * share
            boxes = box.clip(box.decode(deltas.detach(), boxes, rule.box_weights), height, width)
        return losses

    def _sample(self, proposals: Tensor, real: Tensor, targets: box.Targets) -> tuple[Tensor, Tensor]:
        boxes, real = torch.cat([proposals, targets.boxes], 1), torch.cat([real, targets.labels >= 0], 1)
        match = box.match(boxes, targets)
        positive = match.iou >= RULES[0].iou
        index, real = box.sample(positive & real, ~positive & real & ~match.excused, self.config.rois, 0.25)
        return box.take(boxes, index), real
