"""What the homography network minimises. Each function gives one value per example."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

from mosaic_ir.stitching.networks import transforms
from mosaic_ir.stitching.networks.stage import Estimate

LEAST_OVERLAP = 0.1  # of a view


def overlap_loss(a: Tensor, b: Tensor, a_from_b: Tensor) -> Tensor:
    """The paper's L1 between views (N, C, S, S) where they overlap, but per unit of that area.

    As a plain sum it is least when the views do not meet at all. Here an overlap too small to judge costs as much as
    the difference of unrelated pictures.
    """
    warped, shared = transforms.warp(a, a_from_b)
    area = shared.float().mean(1)
    difference = ((warped - b).abs().mean(1).flatten(1) * shared).mean(1)
    unrelated = (a.flip(2, 3) - b).abs().mean((1, 2, 3))
    return (difference + unrelated * (LEAST_OVERLAP - area).relu()) / area.clamp_min(LEAST_OVERLAP)


def placement_loss(a_from_b: Tensor, truth: Tensor) -> Tensor:
    """Grows with the error's logarithm, so that hopeless examples do not drown the rest."""
    return (transforms.overlap_error(a_from_b, truth) / 0.02).log1p()


def uncertainty_loss(estimate: Estimate, truth: Tensor) -> Tensor:
    error = transforms.overlap_error(estimate.a_from_b.detach(), truth).clamp(1e-3, 1)
    return functional.smooth_l1_loss(estimate.log_error, error.log(), reduction="none", beta=0.5)


def matching_losses(estimate: Estimate, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The cross-entropy of each cell's true match, and that of the trust in the match that it found."""
    side, window = (math.isqrt(length) for length in estimate.log_probabilities.shape[1:])
    points = transforms.cell_centres(side, truth.device)
    in_a = transforms.transform(truth, points)
    target = transforms.transform(torch.linalg.inv_ex(estimate.start).inverse, in_a).nan_to_num(9).clamp(-9, 9)
    visible = transforms.inside(in_a)

    place = (target + 1) * (side / 2) - 0.5 - estimate.origins
    reachable = visible & ((place > -0.5) & (place < window - 0.5)).all(-1)
    place = place.clamp(0, window - 1.001)
    # The true place is spread over its four cells, which teaches the soft argmax fractions of a cell.
    x, y = place.long().unbind(-1)
    right, down = place.frac().unbind(-1)
    index = (y * window + x)[..., None] + x.new_tensor([0, 1, window, window + 1])
    shares = torch.stack([(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down], -1)
    surprise = -(estimate.log_probabilities.gather(-1, index) * shares).sum(-1)
    matching = (surprise * reachable).sum(1) / reachable.sum(1).clamp_min(0.15 * side**2)

    miss = (estimate.matches.detach() - target).square().sum(-1) * (side / 2) ** 2
    right_match = (-miss / 0.7).clamp_min(-20).exp() * visible
    return matching, functional.binary_cross_entropy_with_logits(estimate.trust, right_match, reduction="none").mean(1)
