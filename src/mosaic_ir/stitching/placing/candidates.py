"""Which pairs of views are worth trying, at a cost that grows with their number and not with its square."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np

from mosaic_ir.stitching.placing.evidence import Evidence
from mosaic_ir.stitching.placing.positions import Edge
from mosaic_ir.stitching.view import View

FEW = 5  # up to so many views, every pair is a candidate


def successive(views: Sequence[View], step: int = 1) -> list[Edge]:
    """Each view with the one taken `step` later: by the cameras' clocks, or else in the order given."""
    order = list(range(len(views)))
    if all(view.capture.taken for view in views):
        order.sort(key=lambda index: views[index].capture.taken.timestamp())  # type: ignore[union-attr]
    return [(min(edge), max(edge)) for edge in zip(order, order[step:], strict=False)]


def look_alikes(views: Sequence[Evidence]) -> list[Edge]:
    """Likeliest first: the pairs with the most keypoints alike, then successive ones."""
    if len(views) == 2:
        return [(0, 1)]
    votes: Counter[Edge] = Counter()
    for band in zip(*(view.keypoints for view in views), strict=True):
        votes.update(_votes([found.descriptors for found in band]))
    strong = [edge for edge, count in votes.most_common() if count >= 4]
    rest = combinations(range(len(views)), 2) if len(views) <= FEW else successive([one.view for one in views])
    weak = [edge for edge, _ in votes.most_common(len(strong) + 2 * len(views))]
    return list(dict.fromkeys([*strong, *rest, *weak]))


def _votes(descriptors: list[np.ndarray]) -> list[Edge]:
    """One vote for each keypoint that is much closer to one in another view than to the common run."""
    owners = np.repeat(np.arange(len(descriptors)), [len(some) for some in descriptors])
    if len(owners) < 16:
        return []
    pooled = np.concatenate(descriptors)
    cv2.setRNGSeed(0)  # the trees are random
    index = cv2.flann.Index(pooled, {"algorithm": 1, "trees": 2})
    found, squares = index.knnSearch(pooled, 12, params={"checks": 48})
    nearest = np.asarray(found, np.int32)
    asking, rank = np.nonzero((squares < 0.55 * squares[:, -1:]) & (owners[nearest] != owners[:, None]))
    edges = np.sort([owners[asking], owners[nearest[asking, rank]]], axis=0)
    return [(a, b) for a, b in edges.T.tolist()]
