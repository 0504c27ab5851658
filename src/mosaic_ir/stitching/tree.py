"""The best links that hold the views together, and the poses that follow from them alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from heapq import heappop, heappush

import numpy as np

from mosaic_ir.stitching.placing.link import Links

Tree = list[tuple[int, int]]  # (view, the earlier view that it hangs on); the first hangs on itself
Poses = dict[int, np.ndarray]  # canvas_from_view, by the view's index


def spanning_tree(links: Links) -> Tree:
    """The tree of the largest group of views, grown from its middle."""
    neighbours = defaultdict(list)
    for (a, b), link in links.items():
        neighbours[a].append((-link.verdict.merit, b, a))
        neighbours[b].append((-link.verdict.merit, a, b))

    def grow(root: int) -> Tree:
        parents: dict[int, int] = {}
        frontier = [(0.0, root, root)]
        while frontier:
            _, view, parent = heappop(frontier)
            if view not in parents:
                parents[view] = parent
                for entry in neighbours[view]:
                    heappush(frontier, entry)
        return list(parents.items())

    left, largest = set(neighbours), Tree()
    while left:
        tree = grow(min(left))
        left -= {view for view, _ in tree}
        largest = max(largest, tree, key=len)
    below = dict.fromkeys(neighbours, 1)
    for view, parent in largest[:0:-1]:
        below[parent] += below[view]
    return grow(min((view for view, _ in largest if 2 * below[view] > len(largest)), key=below.__getitem__))


def chain_poses(
    tree: Tree, links: Links, first: np.ndarray, tidy: Callable[[int, np.ndarray], np.ndarray] = lambda _, pose: pose
) -> Poses:
    poses = {tree[0][0]: first}
    for view, parent in tree[1:]:
        step = links[parent, view].a_from_b if parent < view else np.linalg.inv(links[view, parent].a_from_b)
        poses[view] = tidy(view, poses[parent] @ step)
    return poses
