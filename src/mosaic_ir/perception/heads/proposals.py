"""The region proposal network."""

from __future__ import annotations

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception.config import Config
from mosaic_ir.perception.heads import boxes as box
from mosaic_ir.perception.heads.pyramid import STRIDES

SAMPLED_ANCHORS = 256
NMS_IOU = 0.7


class Anchored(NamedTuple):
    anchors: Tensor  # (N, 4)
    logits: Tensor  # (B, N)
    deltas: Tensor  # (B, N, 4)


class ProposalNetwork(nn.Module):
    shapes: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        width, ratios = config.neck_width, torch.tensor(config.anchor_ratios)
        self.convs = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(config.rpn_convs))
        self.objectness, self.deltas = nn.Conv2d(width, len(ratios), 1), nn.Conv2d(width, 4 * len(ratios), 1)
        for layer in (self.objectness, self.deltas):
            nn.init.normal_(layer.weight, std=0.01)
        half = torch.stack([ratios**-0.5, ratios**0.5], -1) * config.anchor_size / STRIDES[0] / 2
        self.register_buffer("shapes", torch.cat([-half, half], -1), persistent=False)  # in cells

    def forward(self, levels: list[Tensor]) -> Anchored:
        anchors, logits, deltas = [], [], []
        for x, stride in zip(levels, STRIDES, strict=True):
            for conv in self.convs:
                x = conv(x).relu()
            ys, xs = torch.meshgrid(*(torch.arange(side, device=x.device) for side in x.shape[2:]), indexing="ij")
            anchors.append(((torch.stack([xs, ys, xs, ys], -1)[:, :, None] + self.shapes) * stride).flatten(0, 2))
            logits.append(self.objectness(x).permute(0, 2, 3, 1).flatten(1))
            deltas.append(self.deltas(x).permute(0, 2, 3, 1).unflatten(-1, (-1, 4)).flatten(1, 3))
        return Anchored(torch.cat(anchors), torch.cat(logits, 1).float(), torch.cat(deltas, 1).float())

    @torch.no_grad()
    def propose(self, raw: Anchored, height: int, width: int) -> tuple[Tensor, Tensor]:
        """Boxes (B, proposals, 4), and which of them are real."""
        factor = 1 if self.training else self.config.frame_factor
        scores, index = box.topk_padded(raw.logits.sigmoid(), factor * self.config.candidates)
        boxes = box.clip(box.decode(box.take(raw.deltas, index), raw.anchors[index]), height, width)
        scores = scores * (box.area(boxes) > 1) * box.nms_keep(boxes, NMS_IOU)
        scores, index = box.topk_padded(scores, factor * self.config.proposals)
        return box.take(boxes, index), scores > 0

    def losses(self, raw: Anchored, targets: box.Targets, labelled: Tensor) -> dict[str, Tensor]:
        low, high = self.config.anchor_iou
        match = box.match(raw.anchors, targets)
        closest = match.overlaps.amax(2, keepdim=True)  # every target gets its closest anchors, however poor
        positive = (match.iou >= high) | ((match.overlaps == closest) & (closest > 0)).any(1)
        index, real = box.sample(positive, ~positive & (match.iou < low) & ~match.excused, SAMPLED_ANCHORS, 0.5)
        real = real & labelled[:, None]
        positive = positive.gather(1, index) & real
        wanted = box.encode(box.take(targets.boxes, match.target.gather(1, index)), raw.anchors[index])
        return {
            "objectness": F.binary_cross_entropy_with_logits(
                raw.logits.gather(1, index), positive.float(), real.float()
            ),
            "proposal": ((box.take(raw.deltas, index) - wanted).abs().sum(-1) * positive).mean(),
        }
