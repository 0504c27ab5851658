"""From links to placements: choose the views, the surface and a canvas of bounded size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW, corners, translation
from mosaic_ir.pair import Pair
from mosaic_ir.stitching.adjust import Sizes, adjust
from mosaic_ir.stitching.layout import Cylinder, Placement, check_canvas
from mosaic_ir.stitching.placing.graph import Links
from mosaic_ir.stitching.placing.model import distortion, similarity
from mosaic_ir.stitching.tree import Poses, Tree, chain, span
from mosaic_ir.stitching.turning import find_turning

Projection = Literal["auto", "plane", "cylinder"]
Surface = tuple[Poses, Cylinder | None]

MILD_STRETCH = 1.4  # up to here, one of two views keeps its own pixels and the other bends to it
FAIR_STRETCH = 2.5  # past this, the other surface is tried
WORST_STRETCH = 8.0


def arrange(views: Sequence[Pair], links: Links, projection: Projection) -> tuple[list[Placement], SizeHW]:
    """Place the largest group of linked views."""
    tree = span(links)
    sizes = {view: views[view].size_hw for view, _ in tree}
    links = {edge: link for edge, link in links.items() if edge[0] in sizes}

    def placed(poses: Poses, cylinder: Cylinder | None) -> list[Placement]:
        return [Placement(view, views[view].name, sizes[view], pose, cylinder) for view, pose in poses.items()]

    chained = placed(chain(tree, links, np.eye(3)), None)
    stretch = _stretch(chained)
    if len(links) == 1 and stretch < MILD_STRETCH and projection != "cylinder":
        return _framed(chained)
    both = [_on_plane, _on_cylinder] if np.isfinite(stretch) else [_on_cylinder, _on_plane]
    options: list[list[Placement]] = []
    for attempt in {"auto": both, "plane": [_on_plane], "cylinder": [_on_cylinder]}[projection]:
        if surface := attempt(tree, links, sizes):
            options.append(placed(*surface))
            if _stretch(options[-1]) <= FAIR_STRETCH:
                break
    if options and _stretch(best := min(options, key=_stretch)) <= WORST_STRETCH:
        return _framed(best)
    if projection == "auto":
        raise MosaicError("the views link up, but fit neither one plane nor one cylinder. Stitch fewer at a time.")
    raise MosaicError(f"the views link up, but do not fit one {projection}. Use --projection auto.")


def _on_plane(tree: Tree, links: Links, sizes: Sizes) -> Surface | None:
    def ideal(view: int, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.r_[np.zeros(4), distortion(pose, sizes[view])], np.diag([0.0] * 4 + [1.0] * 4)

    start = chain(tree, links, np.eye(3), lambda view, pose: similarity(pose, sizes[view]))
    if (poses := adjust(start, links, sizes, ideal)) is None:
        return None
    level = np.linalg.inv(similarity(poses[tree[0][0]], sizes[tree[0][0]]))
    return {view: level @ pose for view, pose in poses.items()}, None


def _on_cylinder(tree: Tree, links: Links, sizes: Sizes) -> Surface | None:
    if (camera := find_turning(links, sizes)) is None:
        return None
    start = chain(tree, links, camera.ray_from_view(tree[0][0]), camera.nearest)
    if (poses := adjust(start, links, sizes, camera.ideal)) is None:
        return None
    radius = camera.focal * max(sizes[tree[0][0]]) / 2
    plane_from_ray = np.diag([radius, radius, 1]) @ camera.upright(poses)
    return {view: plane_from_ray @ pose for view, pose in poses.items()}, Cylinder(radius, (0, 0))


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
