"""From links to placements: choose the views, the surface and a canvas of bounded size."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from typing import Literal

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW, corners, translation
from mosaic_ir.pair import Pair
from mosaic_ir.stitching.adjust import Ideal, Poses, adjust, misfit
from mosaic_ir.stitching.layout import Cylinder, Placement
from mosaic_ir.stitching.placing.graph import Edge
from mosaic_ir.stitching.placing.link import Link
from mosaic_ir.stitching.placing.model import distortion, unit_from_view
from mosaic_ir.stitching.turning import find_turning

Projection = Literal["auto", "plane", "cylinder"]
Tree = list[tuple[int, int]]  # (view, the earlier view that it hangs on); the first hangs on itself

MAX_CANVAS_PIXELS, MAX_CANVAS_SIDE = 100_000_000, 32_000
MILD_STRETCH = 1.4  # up to here, one view keeps its own pixels and the others bend to it
PLANE_STRETCH = 2.0  # past this, a cylinder is tried
WORST_STRETCH = 8.0
WORST_MISFIT = 0.02


def arrange(
    views: Sequence[Pair], links: Mapping[Edge, Link], projection: Projection
) -> tuple[list[Placement], SizeHW]:
    """Place the largest group of linked views."""
    tree = _tree(links)
    sizes = {view: views[view].size_hw for view, _ in tree}
    links = {edge: link for edge, link in links.items() if edge[0] in sizes}

    def placed(poses: Poses, cylinder: Cylinder | None = None) -> list[Placement]:
        return [Placement(view, views[view].name, sizes[view], pose, cylinder) for view, pose in poses.items()]

    options = []
    if projection != "cylinder":
        options.append(placed(_on_plane(tree, links, sizes)))
    wanted = not options or (projection == "auto" and _stretch(options[0]) > PLANE_STRETCH)
    if wanted and (rolled := _on_cylinder(tree, links, sizes)):
        options.append(placed(*rolled))
    if not options:
        raise MosaicError("the views are not those of a camera that turns on the spot. Use --projection plane.")
    best = min(options, key=_stretch)
    if _stretch(best) > WORST_STRETCH:
        way_out = "Use --projection auto" if projection != "auto" else "Stitch fewer views at a time"
        raise MosaicError(f"the views span too wide an angle to lie on one canvas without tearing. {way_out}.")
    return _framed(best)


def check_canvas(height: float, width: float) -> None:
    if height * width > MAX_CANVAS_PIXELS or max(height, width) > MAX_CANVAS_SIDE:
        raise MosaicError(
            f"the panorama would have {width:.0f}x{height:.0f} pixels, over the limit of {MAX_CANVAS_PIXELS // 10**6} "
            f"megapixels and {MAX_CANVAS_SIDE} a side. Shrink the views, or stitch them in groups."
        )


def _tree(links: Mapping[Edge, Link]) -> Tree:
    """The strongest links that span the largest group, grown from its middle."""
    neighbours = defaultdict(list)
    for (a, b), link in links.items():
        neighbours[a].append((-link.verdict.strength, b, a))
        neighbours[b].append((-link.verdict.strength, a, b))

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


def _chained(
    tree: Tree, links: Mapping[Edge, Link], first: np.ndarray, tidy: Callable[[int, np.ndarray], np.ndarray]
) -> Poses:
    poses = {tree[0][0]: first}
    for view, parent in tree[1:]:
        step = links[parent, view].a_from_b if parent < view else np.linalg.inv(links[view, parent].a_from_b)
        poses[view] = tidy(view, poses[parent] @ step)
    return poses


def _solved(poses: Poses, links: Mapping[Edge, Link], sizes: Mapping[int, SizeHW], ideal: Ideal, tree: Tree) -> Poses:
    """Adjust, and again without the links that the others contradict: a repeating pattern can fool one pair."""
    links, spanning = dict(links), {tuple(sorted(branch)) for branch in tree}
    for _ in range(8):
        solved = adjust(poses, links, sizes, ideal)
        misfits = {edge: misfit(solved, edge, links[edge], sizes[edge[0]]) for edge in links.keys() - spanning}
        if (worst := max(misfits.values(), default=0)) <= WORST_MISFIT:
            break
        links = {edge: link for edge, link in links.items() if misfits.get(edge, 0) < 0.7 * worst}
    return solved


def _on_plane(tree: Tree, links: Mapping[Edge, Link], sizes: Mapping[int, SizeHW]) -> Poses:
    root = tree[0][0]
    if len(links) == 1:
        poses = _chained(tree, links, np.eye(3), lambda _, pose: pose)
        if _stretch([Placement(view, "", sizes[view], pose) for view, pose in poses.items()]) < MILD_STRETCH:
            return poses

    def ideal(view: int, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.r_[np.zeros(4), distortion(pose, sizes[view])], np.diag([0.0] * 4 + [1.0] * 4)

    poses = _chained(tree, links, np.eye(3), lambda view, pose: _similar(pose, sizes[view]))
    poses = _solved(poses, links, sizes, ideal, tree)
    level = np.linalg.inv(_similar(poses[root], sizes[root]))
    return {view: level @ pose for view, pose in poses.items()}


def _on_cylinder(tree: Tree, links: Mapping[Edge, Link], sizes: Mapping[int, SizeHW]) -> tuple[Poses, Cylinder] | None:
    if (camera := find_turning(links, sizes)) is None:
        return None
    root = tree[0][0]
    poses = _solved(_chained(tree, links, camera.ray_from_view(root), camera.nearest), links, sizes, camera.ideal, tree)
    radius = camera.focal * max(sizes[root]) / 2
    plane_from_ray = np.diag([radius, radius, 1]) @ camera.upright(poses)
    return {view: plane_from_ray @ pose for view, pose in poses.items()}, Cylinder(radius, (0, 0))


def _similar(pose: np.ndarray, size_hw: SizeHW) -> np.ndarray:
    """The shift, turn and zoom that act as the pose does at the view's centre."""
    unit = unit_from_view(size_hw)
    matrix = pose @ np.linalg.inv(unit)
    matrix /= matrix[2, 2]
    (xx, xy), (yx, yy) = matrix[:2, :2] - np.outer(matrix[:2, 2], matrix[2, :2])
    cos, sin = (xx + yy) / 2, (yx - xy) / 2
    return np.array([[cos, -sin, matrix[0, 2]], [sin, cos, matrix[1, 2]], [0, 0, 1]]) @ unit


def _stretch(placements: Sequence[Placement]) -> float:
    """The most that one corner of a view is enlarged over another, or over the typical view."""
    zooms = []
    for placement in placements:
        ends, matrix = corners(placement.size_hw), placement.canvas_from_view
        if placement.cylinder is None and (ends @ matrix[2, :2] + matrix[2, 2]).min() <= 0:
            return np.inf
        steps = placement.to_canvas(ends[:, None] + np.eye(2)) - placement.to_canvas(ends)[:, None]
        zooms.append(np.sqrt(np.abs(np.linalg.det(steps))))
    table = np.array(zooms)
    return float(np.nan_to_num(max((table.max(1) / table.min(1)).max(), table.max() / np.median(table)), nan=np.inf))


def _framed(placements: Sequence[Placement]) -> tuple[list[Placement], SizeHW]:
    """Shift by whole pixels, so that the views start at the canvas's corner."""
    outlines = np.concatenate([placement.outline() for placement in placements]).round(3)
    low = np.floor(outlines.min(axis=0))
    width, height = np.ceil(outlines.max(axis=0)) - low + 1
    check_canvas(height, width)
    cylinder = placements[0].cylinder and replace(placements[0].cylinder, centre_xy=tuple((-low).tolist()))
    shifted = [
        replace(placement, canvas_from_view=translation(*-low) @ placement.canvas_from_view, cylinder=cylinder)
        for placement in placements
    ]
    return shifted, (int(height), int(width))
