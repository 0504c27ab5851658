"""The losses of the SETR heads. Logits come as `Setr` gives them; labels are (B, H, W), with IGNORE where unknown."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from mosaic_ir.classes import IGNORE
from mosaic_ir.perception.heads.setr import STRIDE
from mosaic_ir.perception.layers import enlarge

AUXILIARY_WEIGHT = 0.4


def class_weights(pixel_counts: Tensor) -> Tensor:
    return 1 / torch.log(1.02 + pixel_counts / pixel_counts.sum().clamp(min=1))


def segmentation_losses(logits: list[Tensor], labels: Tensor, weights: Tensor, dice: float) -> dict[str, Tensor]:
    def entropy(scores: Tensor, wanted: Tensor) -> Tensor:
        total = F.cross_entropy(scores, wanted, weights, ignore_index=IGNORE, reduction="sum")
        return total / (weights[wanted * (wanted != IGNORE)] * (wanted != IGNORE)).sum().clamp(min=1e-6)

    labels = labels.long()
    coarse = _coarse(labels)
    losses = {
        "mask": entropy(enlarge(logits[0].contiguous(), STRIDE), labels),
        "mask_auxiliary": AUXILIARY_WEIGHT * torch.stack([entropy(extra, coarse) for extra in logits[1:]]).sum(),
    }
    return losses | {"mask_dice": dice * _dice(logits[0], coarse)} if dice else losses


def outside_loss(logits: Tensor, outside: Tensor, boxed: Tensor) -> Tensor:
    """A pixel `outside` (B, H, W) all boxes has none of the classes that are `boxed` (B, classes), mask or no mask."""
    others = logits.log_softmax(1).masked_fill(boxed[..., None, None], -1e4).logsumexp(1)
    return -(others * _coarse(outside)).mean()


def saliency_losses(logits: list[Tensor], labels: Tensor) -> dict[str, Tensor]:
    def entropy(scores: Tensor, wanted: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(scores[:, 0], (wanted == 1).float(), (wanted != IGNORE).float())

    full = enlarge(logits[0], STRIDE)
    found, truth = full[:, 0].sigmoid() * (labels != IGNORE), (labels == 1).float()
    shared = (found * truth).sum((1, 2))
    return {
        "saliency": entropy(full, labels),
        "saliency_iou": 1 - ((shared + 1) / ((found + truth).sum((1, 2)) - shared + 1)).mean(),
        "saliency_ssim": 1 - ssim(found, truth),
        "saliency_auxiliary": AUXILIARY_WEIGHT
        * torch.stack([entropy(extra, _coarse(labels)) for extra in logits[1:]]).sum(),
    }


def ssim(a: Tensor, b: Tensor) -> Tensor:
    """Mean SSIM of maps (B, H, W) in 0..1, under Gaussian windows of sigma 1.5 with zeros beyond the edge."""

    def blur(side: int) -> Tensor:  # as a band matrix, which is many times faster than a one-channel convolution
        distance = torch.arange(side, device=a.device)[:, None] - torch.arange(side, device=a.device)
        return (-(distance**2) / 4.5).exp() * (distance.abs() <= 5) / 3.7592

    with torch.autocast(a.device.type, enabled=False):
        mean_a, mean_b, squares, product = (
            blur(a.shape[1]) @ torch.stack([a, b, a * a + b * b, a * b]) @ blur(a.shape[2])
        )
    cross, own = mean_a * mean_b, mean_a**2 + mean_b**2
    return ((2 * cross + 1e-4) * (2 * (product - cross) + 9e-4) / ((own + 1e-4) * (squares - own + 9e-4))).mean()


def _coarse(labels: Tensor) -> Tensor:
    return labels[:, STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]


def _dice(logits: Tensor, labels: Tensor) -> Tensor:
    """Soft Dice over the classes that the batch shows, so that a small class counts as much as a large one."""
    found = logits.softmax(1) * (labels != IGNORE)[:, None]
    truth = labels[:, None] == torch.arange(logits.shape[1], device=labels.device)[:, None, None]
    shared, predicted, present = (x.sum((0, 2, 3)) for x in (found * truth, found, truth))
    misses = 1 - (2 * shared + 1) / (predicted + present + 1)
    return (misses * (present > 0)).sum() / (present > 0).sum().clamp(min=1)
