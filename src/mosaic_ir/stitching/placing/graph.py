"""Which of many views link up, at a cost that grows with their number and not with its square."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.stitching.placing.evidence import Evidence
from mosaic_ir.stitching.placing.link import Link, Method, link

Edge = tuple[int, int]  # (a, b), a < b
Links = Mapping[Edge, Link]

FEW = 5  # up to so many views, every pair is a candidate
LINKS_PER_VIEW = 4  # a view takes more only to join groups that are still apart
QUICK_MISSES, THOROUGH_MISSES = 6, 3  # failed attempts after which a view is left alone


def find_links(
    views: Sequence[Evidence], method: Method, model: str | Path, device: str, advance: Callable[[], object]
) -> dict[Edge, Link]:
    """The best placement of each pair that was tried, whether it holds or not."""
    candidates = _candidates(views)
    tried: dict[Edge, Link] = {}
    group, links = np.arange(len(views)), np.zeros(len(views), int)
    # With two views, a quick pass would only be repeated by the thorough one.
    passes = [True] if method != "auto" or len(views) == 2 else [False, True]
    for number, thorough in enumerate(passes):
        misses, patience = np.zeros(len(views), int), THOROUGH_MISSES if number else QUICK_MISSES
        for a, b in candidates:
            apart = group[a] != group[b]
            wanted = apart or (number == 0 and min(links[a], links[b]) < LINKS_PER_VIEW)
            if not wanted or (len(views) > FEW and max(misses[a], misses[b]) >= patience):
                continue
            found = link(views[a], views[b], method, thorough, model, device)
            if found:
                tried[a, b] = found
            if found and found.verdict.holds:
                links[[a, b]] += 1
                group[group == group[b]] = group[a]
                if apart:
                    advance()
            else:
                misses[[a, b]] += 1
    return tried


def _candidates(views: Sequence[Evidence]) -> list[Edge]:
    """Pairs of views, likeliest first: those with the most look-alike keypoints, then neighbours in the input."""
    if len(views) == 2:
        return [(0, 1)]
    votes: Counter[Edge] = Counter()
    for band in zip(*(view.keypoints for view in views), strict=True):
        votes.update(_votes([found.codes for found in band]))
    strong = [edge for edge, count in votes.most_common() if count >= 4]
    rest = combinations(range(len(views)), 2) if len(views) <= FEW else ((a, a + 1) for a in range(len(views) - 1))
    weak = [edge for edge, _ in votes.most_common(len(strong) + 2 * len(views))]
    return list(dict.fromkeys([*strong, *rest, *weak]))


def _votes(codes: list[np.ndarray]) -> list[Edge]:
    """One vote for each keypoint that is much closer to one in another view than to the common run."""
    owners = np.repeat(np.arange(len(codes)), [len(some) for some in codes])
    if len(owners) < 16:
        return []
    pooled = np.concatenate(codes)
    cv2.setRNGSeed(0)  # the trees are random
    index = cv2.flann.Index(pooled, {"algorithm": 1, "trees": 2})
    found, squares = index.knnSearch(pooled, 12, params={"checks": 48})
    nearest = np.asarray(found, np.int32)
    asking, rank = np.nonzero((squares < 0.55 * squares[:, -1:]) & (owners[nearest] != owners[:, None]))
    edges = np.sort([owners[asking], owners[nearest[asking, rank]]], axis=0)
    return [(a, b) for a, b in edges.T.tolist()]
