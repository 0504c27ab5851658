"""How the answers of two views, and of two heads, become one. Nothing here learns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mosaic_ir.perception.config import MULTIPLE
from mosaic_ir.perception.heads import boxes as box
from mosaic_ir.perception.heads.setr import STRIDE

LARGE = (128, 192)  # a box's longer side: the half view answers from the first on, and the full view up to the second
SAME_IOU, PART_OF = 0.5, 0.7
HALF_SHARE = 0.3  # of the mask logits
MARGIN = 0.1  # of its sides, by which a box is widened for its mask
SURE, UNBOXED = 0.5, 6.0  # the score from which a box fully backs its pixels, and the logits that others lose
FILLED = 0.3  # the share of a box that its class must fill in the mask, for the box to keep its score


def halved(bands: Tensor) -> Tensor:
    """A network that learnt from crops knows a thing that fills the frame only at half the size."""
    size: list[Any] = [MULTIPLE * torch.sym_max((side // MULTIPLE + 1) // 2, 2) for side in bands.shape[2:]]
    return F.interpolate(bands, size, mode="bilinear")


def with_large(found: box.Found, half: box.Found, zoom_xy: Sequence[float]) -> box.Found:
    """A box gives way to a better one from the other view that shows the same thing, or holds it as a part."""
    enlarged = torch.stack([half.boxes[..., k] * zoom_xy[k % 2] for k in range(4)], -1)
    small, large = ((each[..., 2:] - each[..., :2]).amax(-1) for each in (found.boxes, enlarged))
    own, other = (found.scores * (small < LARGE[1]))[:, :, None], (half.scores * (large > LARGE[0]))[:, None]
    shared = box.intersection(found.boxes, enlarged) * (found.labels[:, :, None] == half.labels[:, None])
    own_area, other_area = box.area(found.boxes)[:, :, None], box.area(enlarged)[:, None]
    same = shared > SAME_IOU * (own_area + other_area - shared)
    own_lost = ((same | (shared > PART_OF * own_area)) & (other > own)).any(2)
    other_lost = ((same | (shared > PART_OF * other_area)) & (own >= other)).any(1)
    scores, index = torch.cat([own[..., 0] * ~own_lost, other[:, 0] * ~other_lost], 1).topk(box.MOST_DETECTIONS)
    boxes, labels = torch.cat([found.boxes, enlarged], 1), torch.cat([found.labels, half.labels], 1)
    return box.Found(box.take(boxes, index), scores, labels.gather(1, index))


def blended(logits: Tensor, half: Tensor) -> Tensor:
    return (1 - HALF_SHARE) * logits + HALF_SHARE * F.interpolate(half, logits.shape[2:], mode="bilinear")


def backed_by(found: box.Found, logits: Tensor, places: Sequence[int | None]) -> Tensor:
    """A mask class that also has boxes is unlikely outside them. `places` has each one's box class."""
    box_labels = found.labels.new_tensor([-1 if place is None else place for place in places])
    columns, rows = _spans(found.boxes, logits, MARGIN, cells=1)
    weights = found.scores[:, None].square() * (found.labels[:, None] == box_labels[:, None])
    with torch.autocast(logits.device.type, enabled=False):
        backing = ((weights[:, :, None] * rows.mT[:, None]) @ columns[:, None]).sqrt()
    return logits - UNBOXED * (1 - backing / SURE).relu() * (box_labels >= 0)[:, None, None]


def confirmed(found: box.Found, logits: Tensor, places: Sequence[int | None]) -> box.Found:
    """In strange scenes the detector is sure of boxes in which the mask head sees nothing. They lose score."""
    columns, rows = _spans(found.boxes, logits, 0, cells=0.5)
    shares = torch.ones_like(found.scores)
    with torch.autocast(logits.device.type, enabled=False):
        odds = (logits - logits.amax(1, keepdim=True)).float().exp()  # ONNX Runtime's softmax is slow across channels
        chances, cells = odds / odds.sum(1, keepdim=True), (rows.sum(-1) * columns.sum(-1)).clamp(min=1)
        for label, place in enumerate(places):
            if place is not None:
                shown = ((rows @ chances[:, label]) * columns).sum(-1) / cells
                shares = torch.where(found.labels == place, shown, shares)
    scores, index = (found.scores * (shares / FILLED).clamp(max=1).sqrt()).topk(box.MOST_DETECTIONS)
    return box.Found(box.take(found.boxes, index), scores, found.labels.gather(1, index))


def _spans(boxes: Tensor, logits: Tensor, margin: float, cells: float) -> tuple[Tensor, Tensor]:
    """1 for the columns (B, N, W) and the rows of the logits that each box covers, widened by a share and by cells."""
    low, high = boxes[..., :2] / STRIDE, boxes[..., 2:] / STRIDE
    reach = (0.5 + margin) * (high - low) + cells
    columns, rows = (
        (torch.arange(side, device=logits.device) + 0.5 - (low + high)[..., k, None] / 2).abs() < reach[..., k, None]
        for k, side in enumerate((logits.shape[3], logits.shape[2]))
    )
    return columns.float(), rows.float()
