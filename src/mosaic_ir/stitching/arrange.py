"""From links to placements: choose the views, the surface and a canvas of bounded size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.geometry import SizeHW, corners, project
from mosaic_ir.stitching.adjust import Anchors, Sizes, adjust
from mosaic_ir.stitching.layout import Cylinder, Placement, check_canvas
from mosaic_ir.stitching.lens import Lens
from mosaic_ir.stitching.loops import consistent_links
from mosaic_ir.stitching.placing.homography import distortion, similarity
from mosaic_ir.stitching.placing.link import Links
from mosaic_ir.stitching.placing.positions import PositionPrior
from mosaic_ir.stitching.rotation import fit_rotating_camera
from mosaic_ir.stitching.tree import Poses, Tree, chain_poses, spanning_tree
from mosaic_ir.stitching.view import View

Projection = Literal["auto", "plane", "cylinder"]
Surface = tuple[Poses, Cylinder | None]

MILD_STRETCH = 1.4  # up to here, one of two views keeps its own pixels and the other bends to it
FAIR_STRETCH = 2.5  # past this, the other surface is tried
WORST_STRETCH = 8.0


def arrange(
    views: Sequence[View],
    links: Links,
    projection: Projection,
    lens: Lens | None = None,
    prior: PositionPrior | None = None,
) -> tuple[list[Placement], SizeHW]:
    """Place the largest group of linked views."""
    tree = spanning_tree(links)
    sizes = {view: views[view].size_hw for view, _ in tree}
    links = consistent_links({edge: link for edge, link in links.items() if edge[0] in sizes}, sizes)
    tree = spanning_tree(links)

    def placed(poses: Poses, cylinder: Cylinder | None) -> list[Placement]:
        return [Placement(view, views[view].name, sizes[view], pose, cylinder) for view, pose in poses.items()]

    chained = placed(chain_poses(tree, links, np.eye(3)), None)
    stretch = _stretch(chained)
    if len(links) == 1 and stretch < MILD_STRETCH and projection != "cylinder":
        return _framed(chained, lens)

    def on_plane(tree: Tree, links: Links, sizes: Sizes) -> Surface | None:
        return _on_plane(tree, links, sizes, prior)

    both = [on_plane, _on_cylinder] if np.isfinite(stretch) or prior else [_on_cylinder, on_plane]
    options: list[list[Placement]] = []
    for attempt in {"auto": both, "plane": [on_plane], "cylinder": [_on_cylinder]}[projection]:
        if surface := attempt(tree, links, sizes):
            options.append(placed(*surface))
            if _stretch(options[-1]) <= FAIR_STRETCH:
                break
    if options and _stretch(best := min(options, key=_stretch)) <= WORST_STRETCH:
        return _framed(best, lens)
    if projection == "auto":
        raise MosaicError("the views link up, but fit neither one plane nor one cylinder. Stitch fewer at a time.")
    raise MosaicError(f"the views link up, but do not fit one {projection}. Use --projection auto.")


def _on_plane(tree: Tree, links: Links, sizes: Sizes, prior: PositionPrior | None) -> Surface | None:
    def ideal(view: int, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.r_[np.zeros(4), distortion(pose, sizes[view])], np.diag([0.0] * 4 + [1.0] * 4)

    start = chain_poses(tree, links, np.eye(3), lambda view, pose: similarity(pose, sizes[view]))
    if (poses := adjust(start, links, sizes, ideal, _anchors(start, sizes, prior) if prior else None)) is None:
        return None
    level = np.linalg.inv(similarity(poses[tree[0][0]], sizes[tree[0][0]]))
    return {view: level @ pose for view, pose in poses.items()}, None


def _anchors(poses: Poses, sizes: Sizes, prior: PositionPrior) -> Anchors:
    """The cameras' places, shifted, turned and scaled onto the centres of their views."""
    first = next(iter(poses))
    places = {view: baseline[0] for view in poses if (baseline := prior.cameras.baseline(first, view))}
    if len(set(places.values())) < 3:
        return {}
    centres = [complex(*project(poses[view], corners(sizes[view]).mean(axis=0))) for view in places]
    design = np.array([(place, 1) for place in places.values()])
    fitted = design @ np.linalg.lstsq(design, np.array(centres), rcond=None)[0]
    return dict(zip(places, np.column_stack([fitted.real, fitted.imag]), strict=True))


def _on_cylinder(tree: Tree, links: Links, sizes: Sizes) -> Surface | None:
    if (camera := fit_rotating_camera(links, sizes)) is None:
        return None
    start = chain_poses(tree, links, camera.ray_from_view(tree[0][0]), camera.nearest)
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


def _through(lens: Lens, placement: Placement) -> Placement:
    """With the lens as its warp, and enlarged by as much as straightening shrinks its middle."""
    zoom = 1 + lens.barrel
    matrix = np.diag([zoom, zoom, 1]) @ placement.canvas_from_view
    cylinder = placement.cylinder and replace(placement.cylinder, radius=zoom * placement.cylinder.radius)
    return replace(placement, canvas_from_view=matrix, cylinder=cylinder, warp=lens.warp(placement.size_hw))


def _framed(placements: Sequence[Placement], lens: Lens | None) -> tuple[list[Placement], SizeHW]:
    """Shift by whole pixels, so that the views start at the canvas's corner."""
    if lens:
        placements = [_through(lens, placement) for placement in placements]
    outlines = np.concatenate([placement.outline() for placement in placements]).round(3)
    low = np.floor(outlines.min(axis=0))
    width, height = np.ceil(outlines.max(axis=0)) - low + 1
    check_canvas(height, width)
    return [placement.shifted(*(-low).tolist()) for placement in placements], (int(height), int(width))
