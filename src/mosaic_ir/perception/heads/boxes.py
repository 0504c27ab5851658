"""Box arithmetic on whole batches. No shape depends on a value, so nothing waits for the GPU and all exports."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

NMS_ROUNDS = 8
MOST_DETECTIONS = 100
PADDING, IGNORED = -1, -2


class Targets(NamedTuple):
    boxes: Tensor  # (B, G, 4) xyxy
    labels: Tensor  # (B, G): a class, PADDING or IGNORED


class Found(NamedTuple):
    """MOST_DETECTIONS rows per image, by falling score. Rows with a score of zero are filling."""

    boxes: Tensor
    scores: Tensor
    labels: Tensor


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersection(a: Tensor, b: Tensor) -> Tensor:
    """(..., N, 4) with (..., M, 4) gives (..., N, M)."""
    a, b = a.movedim(-1, 0).contiguous()[..., :, None], b.movedim(-1, 0).contiguous()[..., None, :]  # for SIMD
    across, down = (torch.minimum(a[k + 2], b[k + 2]) - torch.maximum(a[k], b[k]) for k in (0, 1))
    return across.relu() * down.relu()


def take(boxes: Tensor, index: Tensor) -> Tensor:
    return boxes.gather(1, index[..., None].expand(-1, -1, 4))


def clip(boxes: Tensor, height: int, width: int) -> Tensor:
    return torch.stack([boxes[..., k].clamp(0, side) for k, side in enumerate((width, height) * 2)], -1)


def _centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, (boxes[..., 2:] - boxes[..., :2]).clamp(min=1e-2)


def encode(boxes: Tensor, origins: Tensor, weights: tuple[float, float] = (1, 1)) -> Tensor:
    (centre, size), (from_centre, from_size) = _centre_and_size(boxes), _centre_and_size(origins)
    return torch.cat([weights[0] * (centre - from_centre) / from_size, weights[1] * (size / from_size).log()], -1)


def decode(deltas: Tensor, origins: Tensor, weights: tuple[float, float] = (1, 1)) -> Tensor:
    centre, size = _centre_and_size(origins)
    centre = centre + deltas[..., :2] / weights[0] * size
    half = (deltas[..., 2:] / weights[1]).clamp(max=math.log(1000 / 16)).exp() * size / 2
    return torch.cat([centre - half, centre + half], -1)


def topk_padded(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The `count` highest of scores (B, N) in 0..1, and their places. Where N is too few, zeros fill up."""
    top, index = F.pad(scores, (0, count), value=-1.0).topk(count)
    return top.relu(), index * (top >= 0)


def nms_keep(boxes: Tensor, threshold: float, labels: Tensor | None = None) -> Tensor:
    """NMS on boxes (B, N, 4) sorted by falling score: 1 for those that stay, else 0.

    Each round settles one more link of a chain of overlaps (Cluster-NMS), so the result is
    that of greedy NMS unless such a chain is longer than NMS_ROUNDS.
    """
    order = torch.arange(boxes.shape[1], device=boxes.device)
    areas = area(boxes) * (threshold / (1 + threshold))  # IoU > threshold, without a division
    beats = (intersection(boxes, boxes) > areas[:, :, None] + areas[:, None]) & (order[:, None] < order)
    if labels is not None:
        beats = beats & (labels[:, :, None] == labels[:, None])
    matrix, kept = beats.float(), torch.ones_like(boxes[:, None, :, 0])
    for _ in range(NMS_ROUNDS):
        kept = (kept @ matrix == 0).float()
    return kept[:, 0]


class Match(NamedTuple):
    overlaps: Tensor  # (B, G, N)
    iou: Tensor  # (B, N) with the nearest target
    target: Tensor  # (B, N): its index
    excused: Tensor  # (B, N): mostly inside an ignored box, so no background


def covered(points: Tensor, boxes: Tensor) -> Tensor:
    """(B, N): which of the points (N, 2) lie in any of an image's boxes (B, G, 4)."""
    left, top, right, bottom = boxes[..., None].unbind(2)
    xs, ys = points.T.contiguous()
    return ((xs > left) & (xs < right) & (ys > top) & (ys < bottom)).any(1)


def match(boxes: Tensor, targets: Targets) -> Match:
    shared, areas = intersection(targets.boxes, boxes), area(boxes)[..., None, :]
    overlaps = (
        shared / (area(targets.boxes)[..., None] + areas - shared).clamp(min=1e-6) * (targets.labels >= 0)[..., None]
    )
    excused = ((shared > areas / 2) & (targets.labels == IGNORED)[..., None]).any(1)
    return Match(overlaps, *overlaps.max(1), excused)


def sample(positive: Tensor, negative: Tensor, count: int, positive_share: float) -> tuple[Tensor, Tensor]:
    """Draw `count` places per row: positives up to their share, then negatives. Also says which draws are real."""
    keys = torch.rand(positive.shape, device=positive.device)
    count = min(count, keys.shape[1])
    cut = (keys * positive).topk(max(int(count * positive_share), 1)).values[:, -1:]
    top, index = torch.where(positive & (keys >= cut), keys + 2, torch.where(negative, keys + 1, 0)).topk(count)
    return index, top > 0
