"""A one-stage detector: each cell of the pyramid gives class scores and the distances to a box's sides (FCOS).

Cells are assigned to objects by how well they already do both (TOOD), and a score is taught to be the box's IoU.
Every cell learns at every step, so it needs far fewer steps than the cascade.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mosaic_ir.perception.backbone import Features
from mosaic_ir.perception.config import Config
from mosaic_ir.perception.heads import boxes as box
from mosaic_ir.perception.layers import conv_bn_relu

STRIDES = (4, 8, 16, 32)
RADIUS = 2  # cells around an object's centre that may be assigned to it, on each level
ASSIGNED = 9  # of those
NMS_IOU = 0.55
CLASS_WEIGHT, BOX_WEIGHT = 0.5, 3.5


class Cells(NamedTuple):
    centres: Tensor  # (N, 2)
    logits: Tensor  # (B, N, classes)
    boxes: Tensor  # (B, N, 4)


class Level(nn.Module):
    def __init__(self, width: int, depth: int, classes: int) -> None:
        super().__init__()
        self.convs = nn.Sequential(*(conv_bn_relu(width, width) for _ in range(depth)))
        self.classes, self.sides = nn.Conv2d(width, classes, 1), nn.Conv2d(width, 4, 1)
        for layer, start in ((self.classes, -6.0), (self.sides, 0.6)):
            nn.init.normal_(layer.weight, std=0.01)
            nn.init.constant_(layer.bias, start)  # type: ignore[arg-type]

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.convs(x)
        logits, sides = (layer(x).permute(0, 2, 3, 1).flatten(1, 2).float() for layer in (self.classes, self.sides))
        return logits, sides


class OneStage(nn.Module):
    calibration: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.candidates, classes = config.candidates, len(config.box_classes)
        self.levels = nn.ModuleList(
            Level(width, 2 if index else 1, classes) for index, width in enumerate(config.fpn_widths)
        )
        self.register_buffer("calibration", torch.zeros(()))  # added to the logits, so that 0.5 is a good threshold

    def cells(self, features: Features) -> Cells:
        centres, logits, reaches = [], [], []
        for level, x, stride in zip(self.levels, features.details, STRIDES, strict=True):
            ys, xs = torch.meshgrid(*(torch.arange(side, device=x.device) for side in x.shape[2:]), indexing="ij")
            centres.append((torch.stack([xs, ys], -1).flatten(0, 1) + 0.5) * stride)
            scores, sides = level(x)
            logits.append(scores)
            reaches.append(sides.clamp(max=5).exp() * stride)
        centre, reach = torch.cat(centres), torch.cat(reaches, 1)
        return Cells(centre, torch.cat(logits, 1), torch.cat([centre - reach[..., :2], centre + reach[..., 2:]], -1))

    def forward(self, features: Features) -> box.Found:
        height, width = (side * STRIDES[0] for side in features.details[0].shape[2:])
        cells = self.cells(features)
        logits, labels = cells.logits.max(-1)
        scores, index = box.topk_padded((logits + self.calibration).sigmoid(), self.candidates)
        boxes, labels = box.clip(box.take(cells.boxes, index), height, width), labels.gather(1, index)
        kept = box.nms_keep(boxes, NMS_IOU, labels)
        top, index = box.topk_padded(scores * kept, box.MOST_DETECTIONS)
        return box.Found(_voted(box.take(boxes, index), boxes, scores), top, labels.gather(1, index))

    def losses(self, features: Features, targets: box.Targets, labelled: Tensor) -> dict[str, Tensor]:
        """`labelled` (B,) is False for images whose boxes nobody drew."""
        cells = self.cells(features)
        index, quality = _assign(cells, targets, [x.shape[2:] for x in features.details])
        classes, total = cells.logits.shape[-1], quality.sum().clamp(min=4)
        places = (index * classes + targets.labels.clamp(min=0)[..., None]).flatten(1)
        wanted = torch.zeros_like(cells.logits).flatten(1).scatter_reduce(1, places, quality.flatten(1), "amax")
        wanted = wanted.view_as(cells.logits)
        ignored = box.covered(cells.centres, targets.boxes * (targets.labels == box.IGNORED)[..., None])
        counted = (labelled[:, None] & ~ignored)[..., None] | (wanted > 0)
        entropy = F.binary_cross_entropy_with_logits(cells.logits, wanted, counted.float(), reduction="sum")
        found = box.take(cells.boxes, index.flatten(1)).unflatten(1, index.shape[1:])
        iou, slack = _overlap(found, targets.boxes[:, :, None])
        misses = ((1 - iou + slack) * quality).sum()
        return {"class": CLASS_WEIGHT * entropy / total, "box": BOX_WEIGHT * misses / total}


def _voted(kept: Tensor, boxes: Tensor, scores: Tensor) -> Tensor:
    """Each kept box as the mean of the candidates that nearly equal it, which steadies it from frame to frame."""
    shared = box.intersection(kept, boxes)
    votes = (shared > 0.7 * (box.area(kept)[:, :, None] + box.area(boxes)[:, None] - shared)) * scores[:, None] ** 2
    return (votes @ boxes + 1e-9 * kept) / (votes.sum(-1, keepdim=True) + 1e-9)


def _overlap(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Of boxes in pairs: their IoU, and the share of their hull that neither covers (GIoU's second term)."""
    shared = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).relu()
    hull = torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])
    shared, hull = shared[..., 0] * shared[..., 1], hull[..., 0] * hull[..., 1]
    union = box.area(a) + box.area(b) - shared + 1e-6
    return shared / union, 1 - union / (hull + 1e-6)


@torch.no_grad()
def _assign(cells: Cells, targets: box.Targets, sizes: list[torch.Size]) -> tuple[Tensor, Tensor]:
    """For each target (B, G, ASSIGNED): its cells, and the score that each is to give. A score of 0 is no cell."""
    index, real = _around(targets.boxes, sizes)
    truth, centres = targets.boxes[:, :, None], cells.centres[index]
    reach = ((truth[..., 2:] - truth[..., :2]) / 2).clamp(min=STRIDES[0] * 0.6)  # a tiny box still holds a cell
    inside = ((centres - (truth[..., :2] + truth[..., 2:]) / 2).abs() < reach).all(-1)
    iou = _overlap(box.take(cells.boxes, index.flatten(1)).unflatten(1, index.shape[1:]), truth)[0]
    iou = iou * (real & inside & (targets.labels >= 0)[..., None])
    places = index * cells.logits.shape[-1] + targets.labels.clamp(min=0)[..., None]
    fit, chosen = (cells.logits.flatten(1).gather(1, places.flatten(1)).view_as(iou).sigmoid().sqrt() * iou**4).topk(
        ASSIGNED
    )
    index, iou = index.gather(2, chosen), iou.gather(2, chosen)
    closest = torch.zeros_like(cells.logits[..., 0]).scatter_reduce(1, index.flatten(1), iou.flatten(1), "amax")
    won = iou >= closest.gather(1, index.flatten(1)).view_as(iou)  # a cell that two targets want
    fit, iou = fit * won, iou * won
    return index, fit / fit.amax(-1, keepdim=True).clamp(min=1e-20) * iou.amax(-1, keepdim=True)


def _around(boxes: Tensor, sizes: list[torch.Size]) -> tuple[Tensor, Tensor]:
    """The cells (B, G, K) around each box's centre on all levels, and which of them exist."""
    steps = torch.arange(-RADIUS, RADIUS + 1, device=boxes.device)
    indices, real, first = [], [], 0
    for (height, width), stride in zip(sizes, STRIDES, strict=True):
        cell = ((boxes[..., :2] + boxes[..., 2:]) / (2 * stride)).long()
        xs, ys = (cell[..., 0, None] + steps)[..., None, :], (cell[..., 1, None] + steps)[..., None]
        real.append(((xs >= 0) & (xs < width) & (ys >= 0) & (ys < height)).flatten(2))
        indices.append((first + ys.clamp(0, height - 1) * width + xs.clamp(0, width - 1)).flatten(2))
        first += height * width
    return torch.cat(indices, 2), torch.cat(real, 2)
