"""Stitching from end to end."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from mosaic_ir import fusion
from mosaic_ir.errors import MosaicError, Problem, named_arguments
from mosaic_ir.limits import check_views
from mosaic_ir.models.devices import check_device
from mosaic_ir.pair import Pair
from mosaic_ir.stitching.arrange import Projection, arrange
from mosaic_ir.stitching.crop import cropped
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.networks.choice import Networks, choose_networks
from mosaic_ir.stitching.painting.exposure import Exposure
from mosaic_ir.stitching.painting.hot_spots import restore_hot_spots
from mosaic_ir.stitching.painting.painter import Painting, paint, plan_layers
from mosaic_ir.stitching.painting.pictures import Pictures, make_pictures
from mosaic_ir.stitching.painting.seams import find_seams
from mosaic_ir.stitching.painting.warps import warp_locally
from mosaic_ir.stitching.panorama import Panorama
from mosaic_ir.stitching.placing.graph import find_links
from mosaic_ir.stitching.placing.link import Link, Linker, Links, Method
from mosaic_ir.stitching.view import View
from mosaic_ir.thermal import Levels, Thermal, to_display

SMALLEST_SIDE = 24


@named_arguments
def stitch(
    views: Sequence[Pair | View],
    method: Method = "auto",
    *,
    projection: Projection = "auto",
    crop: bool = False,
    networks: str | Path | None = None,
    device: str = "auto",
    advance: Callable[[], object] = lambda: None,
) -> Panorama:
    """Join overlapping views, in any order, into one wide pair. Both bands share one geometry.

    `crop` keeps the largest rectangle that has no gap. `networks` is a training run's folder, whose models the method
    "network" then runs in place of the bundled ones. `advance` is called each time that a view joins.
    """
    views = _checked(views, method, projection, device)
    models = choose_networks(method, networks)
    graph = find_links(views, Linker(method, models.homography, device), advance)
    if not graph.links:
        raise MosaicError(_refusal(views, graph.tried, method))
    placements, canvas_hw = arrange(views, graph.links, projection, graph.lens, graph.prior)
    pictures = make_pictures([views[placement.index] for placement in placements], Exposure(placements, canvas_hw))
    if method != "network" and not graph.coarse:  # optical flow would follow the noise of coarse views
        placements = list(warp_locally(placements, canvas_hw, pictures))
    layout = Layout(canvas_hw, len(views), tuple(placements), find_seams(placements, canvas_hw, pictures))
    panorama = _panorama(layout, pictures, crop, models if method == "network" else None, device)
    return replace(panorama, dropped=_dropped(views, layout, graph.links, graph.tried))


def repaint(
    views: Sequence[Pair | View],
    layout: Layout,
    method: Method = "auto",
    *,
    crop: bool = False,
    networks: str | Path | None = None,
    device: str = "auto",
) -> Panorama:
    """The panorama of new frames from cameras that have not moved since `layout` was found."""
    views = _checked(views, method, "auto", device)
    if not isinstance(layout, Layout):
        raise MosaicError(f"repaint takes a panorama's `layout`, not a {type(layout).__name__}.")
    models = choose_networks(method, networks)
    pictures = make_pictures(layout.select(views), Exposure(layout.placements, layout.size_hw))
    panorama = _panorama(layout, pictures, crop, models if method == "network" else None, device)
    return replace(panorama, dropped=layout.left_out(views))


def fused_picture(
    painting: Painting, levels: Levels, model: str | Path | None = None, device: str = "auto"
) -> np.ndarray:
    """Where one band has no data, the other shows. Measured values alone are only scaled, so they keep their order."""
    if painting.rgb is None and painting.measured is not None:
        return fusion.fuse(Pair(None, to_display(painting.measured, levels)))
    pair = painting.pair(Thermal(painting.heat.values()) if painting.heat else None)
    return fusion.fuse(pair, model=model, device=device)


def check_alike(views: Sequence[View]) -> None:
    def bands(view: View) -> str:
        thermal = [f"thermal ({view.thermal.unit})"] if view.thermal else []
        return " and ".join(["visible"] * (view.rgb is not None) + thermal)

    for view in views:
        if bands(view) != bands(views[0]):
            raise MosaicError(
                f"{view.name} has {bands(view)}, but {views[0].name} has {bands(views[0])}. "
                "Give every view the same bands, in the same unit."
            )


def _checked(pairs: Sequence[Pair | View], method: str, projection: str, device: str) -> list[View]:
    for name, value, choices in (
        ("method", method, get_args(Method)),
        ("projection", projection, get_args(Projection)),
    ):
        if not isinstance(value, str) or value not in choices:
            raise MosaicError(f"there is no {name} {value!r}. Choose from {', '.join(choices)}.")
    check_device(device)
    pairs = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if not all(isinstance(pair, Pair | View) for pair in pairs):
        raise MosaicError("stitch takes a list of Pairs. Make them with read_pair or Pair(rgb, thermal).")
    if len(pairs) < 2:
        raise MosaicError(f"stitching needs two or more views, and got {len(pairs)}. Give all the overlapping views.")
    check_views(len(pairs))
    views = [View.of(pair) for pair in pairs]
    check_alike(views)
    for view in views:
        if min(view.size_hw) < SMALLEST_SIDE:
            raise MosaicError(f"{view.name} is too small to place. Views need {SMALLEST_SIDE} pixels a side or more.")
    return views


def _panorama(layout: Layout, pictures: Pictures, crop: bool, networks: Networks | None, device: str) -> Panorama:
    views = pictures.views
    if crop:
        layout = cropped(layout, pictures)
        pictures = make_pictures(views, Exposure(layout.placements, layout.size_hw))
    painting = paint(layout.size_hw, plan_layers(layout, pictures), pictures, views[0].measured)
    if networks:
        from mosaic_ir.stitching.painting.learned import reconstruct_seams

        reconstruct_seams(painting, layout, pictures, networks.reconstruction, device)
    heat, measured = painting.heat, painting.measured
    if heat and measured is not None:
        restored = restore_hot_spots(measured, heat.sources, layout, views, pictures.levels[1] - pictures.levels[0])
        heat.picture[restored] = to_display(measured[restored], pictures.levels)
    pair = painting.pair(_thermal(heat.values() if measured is None else measured, views) if heat else None)
    fused = fused_picture(painting, pictures.levels, networks.fusion if networks else None, device)
    numbers = np.array([0, *(placement.index + 1 for placement in layout.placements)], np.uint16)
    return Panorama(pair, fused, pair.valid, numbers[painting.sources], layout)


def _thermal(values: np.ndarray, views: Sequence[View]) -> Thermal:
    first, *others = (view.thermal for view in views if view.thermal)
    alike = all(other.radiometry == first.radiometry for other in others)
    return Thermal(values, first.unit, first.radiometry if alike else None, origin="panorama", note=first.note)


def _refusal(views: Sequence[View], tried: Links, method: Method) -> str:
    who = f"{views[0].name} and {views[1].name} do not" if len(views) == 2 else f"no two of the {len(views)} views"
    way_out = "Give views of one scene that overlap by a quarter or more" if method == "auto" else "Try --method auto"
    return f"{who} link up: {_shortfall(list(tried.values()))}. {way_out}."


def _dropped(views: Sequence[View], layout: Layout, links: Links, tried: Links) -> tuple[Problem, ...]:
    problems = []
    for index in sorted(set(range(len(views))) - {placement.index for placement in layout.placements}):
        if partners := [views[sum(edge) - index].name for edge in links if index in edge]:
            reason = f"it links to {', '.join(partners[:3])}, but not to the panorama. Stitch those on their own."
        else:
            shortfall = _shortfall([link for edge, link in tried.items() if index in edge])
            reason = f"it links to no other view: {shortfall}. Add a view that overlaps it and the rest."
        problems.append(Problem(views[index].name, reason))
    return tuple(problems)


def _shortfall(attempts: Sequence[Link]) -> str:
    best = max((link.verdict for link in attempts), key=lambda verdict: verdict.strength, default=None)
    if best is None or best.share < 0.01:
        return "no shared detail was found"
    if best.astray:
        return "the network's answer is too far from where the views meet"
    if best.expected is False and replace(best, expected=None).holds:
        return "it fits only where the cameras' recorded positions say that it cannot be"
    if best.rivalled:
        return "two placements fit about equally, as with a repeating pattern or a large thing that moved"
    if best.share > 0.5:
        return "the shared detail is too little, or too like plain lines, to fix a place"
    return f"at best {best.share:.0%} of the detail in an overlap agrees, which chance could give"
