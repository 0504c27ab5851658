"""A repeating pattern can link two views that do not meet. Going round a loop of links shows it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from mosaic_ir.geometry import SizeHW
from mosaic_ir.stitching.placing.homography import mean_distance
from mosaic_ir.stitching.placing.link import Links
from mosaic_ir.stitching.placing.positions import Edge
from mosaic_ir.stitching.tree import chain_poses, spanning_tree

LONGEST_PATH = 6  # links; along more, honest errors add up to as much as a false link's
MISFIT_PER_LINK = 0.02  # of a view's longer side


def consistent_links(links: Links, sizes: Mapping[int, SizeHW]) -> Links:
    """The links of one group, less those that a path of better ones contradicts. The group stays joined."""
    while True:
        borne_out: set[Edge] = set()
        against: Counter[Edge] = Counter()
        contradicted = set()
        for edge, path, agrees in _loops(links, sizes):
            if agrees:
                borne_out.update(path)
            else:
                contradicted.add(edge)
                against.update(dict.fromkeys(path, links[edge].verdict.merit))
        # Several links can outweigh a better one that none bears out.
        odds = {edge: total / links[edge].verdict.merit for edge, total in against.items() if edge not in borne_out}
        if not odds or odds[worst := max(odds, key=odds.__getitem__)] <= 1:
            return {edge: link for edge, link in links.items() if edge not in contradicted}
        links = {edge: link for edge, link in links.items() if edge != worst}


def _loops(links: Links, sizes: Mapping[int, SizeHW]) -> Iterator[tuple[Edge, list[Edge], bool]]:
    """Each link that closes a short loop in the tree of the best links, the tree's path, and whether they agree."""
    tree = spanning_tree(links)
    poses, lineages = chain_poses(tree, links, np.eye(3)), {tree[0][0]: [tree[0][0]]}
    for view, parent in tree[1:]:
        lineages[view] = [*lineages[parent], view]
    for (a, b), link in links.items():
        to_a, to_b = ({(min(step), max(step)) for step in pairwise(lineages[view])} for view in (a, b))
        if 1 < len(path := sorted(to_a ^ to_b)) <= LONGEST_PATH:
            misfit = mean_distance(link.a_from_b, np.linalg.inv(poses[a]) @ poses[b], link.points) / max(sizes[a])
            yield (a, b), path, misfit <= MISFIT_PER_LINK * (len(path) + 1)
