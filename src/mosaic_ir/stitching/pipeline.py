"""Stitching from end to end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from mosaic_ir import fusion
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.limits import check_views
from mosaic_ir.pair import Pair
from mosaic_ir.stitching.arrange import Projection, arrange
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.networks.chosen import Networks, choose_networks
from mosaic_ir.stitching.painting.exposure import Exposure
from mosaic_ir.stitching.painting.looks import Looks, look_at
from mosaic_ir.stitching.painting.painter import Painting, paint, plan_layers
from mosaic_ir.stitching.painting.seams import find_seams
from mosaic_ir.stitching.painting.warps import warp_locally
from mosaic_ir.stitching.panorama import Panorama
from mosaic_ir.stitching.placing.evidence import Evidence
from mosaic_ir.stitching.placing.graph import Links, find_links
from mosaic_ir.stitching.placing.link import Link, Method
from mosaic_ir.thermal import Thermal

SMALLEST_SIDE = 24


def stitch(
    views: Sequence[Pair],
    method: Method = "auto",
    *,
    projection: Projection = "auto",
    networks: str | Path | None = None,
    device: str = "auto",
    advance: Callable[[], object] = lambda: None,
) -> Panorama:
    """Join overlapping views, in any order, into one wide pair. Both bands share one geometry.

    `networks` is a training run's folder, whose models the method "network" then runs in place of the bundled ones.
    `advance` is called each time that a view joins.
    """
    _check(views, method, projection)
    models = choose_networks(method, networks)
    views = [view.aligned() for view in views]
    tried = find_links([Evidence(view) for view in views], method, models.homography, device, advance)
    links = {edge: link for edge, link in tried.items() if link.verdict.holds}
    if not links:
        raise MosaicError(_refusal(views, tried, method))
    placements, canvas_hw = arrange(views, links, projection)
    looks = look_at([views[placement.index] for placement in placements], Exposure(placements, canvas_hw))
    if method != "network":
        placements = list(warp_locally(placements, canvas_hw, looks))
    layout = Layout(canvas_hw, len(views), tuple(placements), find_seams(placements, canvas_hw, looks))
    panorama = _panorama(layout, looks, method, models, device)
    return replace(panorama, dropped=_dropped(views, layout, links, tried))


def repaint(
    views: Sequence[Pair],
    layout: Layout,
    method: Method = "auto",
    *,
    networks: str | Path | None = None,
    device: str = "auto",
) -> Panorama:
    """The panorama of new frames from cameras that have not moved since `layout` was found."""
    _check(views, method)
    models = choose_networks(method, networks)
    looks = look_at(layout.select(views), Exposure(layout.placements, layout.size_hw))
    return replace(_panorama(layout, looks, method, models, device), dropped=layout.left_out(views))


def fused_picture(painting: Painting, model: str | Path | None = None, device: str = "auto") -> np.ndarray:
    return fusion.fuse(Pair(painting.rgb, painting.heat), valid=painting.valid, model=model, device=device)


def check_alike(views: Sequence[Pair]) -> None:
    def bands(view: Pair) -> str:
        thermal = [f"thermal ({view.thermal.unit})"] if view.thermal else []
        return " and ".join(["visible"] * (view.rgb is not None) + thermal)

    for view in views:
        if bands(view) != bands(views[0]):
            raise MosaicError(
                f"{view.name} has {bands(view)}, but {views[0].name} has {bands(views[0])}. "
                "Give every view the same bands, in the same unit."
            )


def _check(views: Sequence[Pair], method: str, projection: str = "auto") -> None:
    for name, value, choices in (
        ("method", method, get_args(Method)),
        ("projection", projection, get_args(Projection)),
    ):
        if value not in choices:
            raise MosaicError(f"there is no {name} {value!r}. Choose from {', '.join(choices)}.")
    if not isinstance(views, Sequence) or not all(isinstance(view, Pair) for view in views):
        raise MosaicError("stitch takes a list of Pairs. Make them with read_pair or Pair(rgb, thermal).")
    if len(views) < 2:
        raise MosaicError(f"stitching needs two or more views, and got {len(views)}. Give all the overlapping views.")
    check_views(len(views))
    check_alike(views)
    for view in views:
        if min(view.size_hw) < SMALLEST_SIDE:
            raise MosaicError(f"{view.name} is too small to place. Views need {SMALLEST_SIDE} pixels a side or more.")


def _panorama(layout: Layout, looks: Looks, method: Method, models: Networks, device: str) -> Panorama:
    painting = paint(layout.size_hw, plan_layers(layout, looks.valid), looks)
    if method == "network":
        from mosaic_ir.stitching.painting.learned import reconstructed

        canvas = reconstructed(layout.placements, layout.size_hw, looks, models.reconstruction, device)
        canvas *= painting.valid[..., None]
        rgb, heat = canvas[..., :3].copy() if looks.rgb else None, canvas[..., 3].copy() if looks.heat else None
        painting = replace(painting, rgb=rgb, heat=heat)
    thermal = None
    if (first := looks.views[0].thermal) and painting.heat is not None:
        values = painting.measured if first.measured else np.where(painting.valid, painting.heat, np.float32("nan"))
        alike = all(view.thermal and view.thermal.radiometry == first.radiometry for view in looks.views)
        thermal = Thermal(np.asarray(values), first.unit, first.radiometry if alike else None, origin="panorama")
    pair = Pair(painting.rgb, thermal, name="panorama", covered=painting.valid)
    fused = fused_picture(painting, models.fusion if method == "network" else None, device)
    return Panorama(pair, fused, painting.valid, layout)


def _refusal(views: Sequence[Pair], tried: Links, method: Method) -> str:
    who = f"{views[0].name} and {views[1].name} do not" if len(views) == 2 else f"no two of the {len(views)} views"
    way_out = "Give views of one scene that overlap by a quarter or more" if method == "auto" else "Try --method auto"
    return f"{who} link up: {_shortfall(list(tried.values()))}. {way_out}."


def _dropped(views: Sequence[Pair], layout: Layout, links: Links, tried: Links) -> tuple[Problem, ...]:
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
    if best.rivalled:
        return "two placements fit about equally, as with a repeating pattern or a large thing that moved"
    if best.share > 0.5:
        return "the shared detail is too little, or too like plain lines, to fix a place"
    return f"at best {best.share:.0%} of the detail in an overlap agrees, which chance could give"
