"""What a user chooses for `mosaic stitch`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mosaic_ir import stitching
from mosaic_ir.batch.threshold import check_delta
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import progress
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.view import View


@dataclass(frozen=True)
class StitchOptions:
    method: stitching.Method = "auto"
    projection: stitching.Projection = "auto"
    layout: Path | None = None
    model: str | None = None  # to run over the panorama
    min_score: float = 0.5
    device: str = "auto"
    networks: Path | None = None  # a training run's folder
    crop: bool = False
    hotspots: float | None = None

    def __post_init__(self) -> None:
        check_delta(self.hotspots, "--hotspots")


def make_panorama(views: Sequence[Pair | View], options: StitchOptions, layout: Layout | None) -> stitching.Panorama:
    method, crop, networks, device = options.method, options.crop, options.networks, options.device
    if layout:
        return stitching.repaint(views, layout, method, crop=crop, networks=networks, device=device)
    with progress("Linking", len(views), done=1) as advance:
        return stitching.stitch(
            views, method, projection=options.projection, crop=crop, networks=networks, device=device, advance=advance
        )
