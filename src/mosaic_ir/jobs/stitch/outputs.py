"""The files of a panorama."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mosaic_ir.errors import Problem
from mosaic_ir.findings.sky import scene_levels
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.jobs.predict.finds import hotspots_in
from mosaic_ir.jobs.predict.lists import write_lists
from mosaic_ir.jobs.predict.named_file import NamedFile
from mosaic_ir.jobs.predict.outputs import write_prediction
from mosaic_ir.report.drawing import Tint, heat_picture
from mosaic_ir.report.page import Page, ReportFrame, Table, write_frame, write_page
from mosaic_ir.results import Prediction
from mosaic_ir.stitching import Panorama
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.layout_file import write_layout
from mosaic_ir.thermal import to_display

if TYPE_CHECKING:
    from mosaic_ir.inference.predictor import Predictor

VIDEO, LAYOUT = "fused.webm", "layout.json"


def write_panorama(
    panorama: Panorama,
    out: Path,
    *,
    predictor: Predictor | None = None,
    min_score: float = 0.5,
    hotspots: float | None = None,
    title: str = "Panorama",
    notes: Sequence[str] = (),
    problems: Sequence[Problem] = (),
    inputs: Sequence[Path] = (),
) -> Prediction | None:
    """The pictures, the layout, what `predictor` finds, the hot spots above the difference `hotspots`, and the page."""
    pair, facts = panorama.pair, _facts(panorama.layout)
    prediction = predictor.predict(pair, min_score=min_score) if predictor else None
    spots = hotspots_in(pair, hotspots, views=panorama.sources) if hotspots else None
    pictures = {"fused.png": panorama.fused, "rgb.png": pair.rgb, "valid.png": panorama.valid * np.uint8(255)}
    files = [name for name, picture in pictures.items() if picture is not None]
    for name, picture in pictures.items():
        if picture is not None:
            write_image(out / name, picture)
    if pair.thermal:
        write_thermal(out / "thermal.tiff", pair.thermal)
        files.append("thermal.tiff")
    write_layout(out / LAYOUT, panorama.layout)
    seams = {"Seams": Tint.of_seams(panorama.sources)}
    if prediction or hotspots:
        named, found = NamedFile("fused.png", pair.size_hw), prediction or Prediction()
        record = write_prediction(out, pair, found, hotspots=spots, named=named, fused=panorama.fused, tints=seams)
        info: dict[str, object] = {"command": "stitch", "hotspots": hotspots}
        if predictor:
            info |= {"model": predictor.name, "min_score": min_score, "mask_classes": predictor.mask_classes}
            facts["Model"] = predictor.name
        if spots is not None:
            facts["Hot spots"] = len(spots)
        files += write_lists(out, [record], predictor.box_classes if predictor else (), info, hotspots=bool(hotspots))
        frame = record.frame
    else:
        frame = _plain_frame(out, panorama, seams)
    frames = [*filter(None, [frame]), _views_frame(out, panorama, seams)]
    if pair.thermal and pair.thermal.measured:
        notes = [
            *notes,
            "Each thermal value is as one view measured it, so a sensor's drift shows as a step at a seam.",
        ]
    problems, table = [*problems, *panorama.dropped], _table(panorama.layout)
    write_page(
        out,
        Page(
            title, facts, frames, problems, [table], notes, [*files, LAYOUT], inputs=inputs, ranks_boxes=bool(predictor)
        ),
    )
    return prediction


def write_video_page(
    out: Path, layout: Layout, count: int, notes: Sequence[str], problems: Sequence[Problem], inputs: Sequence[Path]
) -> None:
    write_layout(out / LAYOUT, layout)
    facts = _facts(layout) | {"Frames": count}
    write_page(out, Page("Wide video", facts, (), problems, [_table(layout)], notes, [VIDEO, LAYOUT], inputs=inputs))


def _plain_frame(out: Path, panorama: Panorama, seams: dict[str, Tint]) -> ReportFrame:
    pair, layers = panorama.pair, {}
    if pair.rgb is not None:
        layers["Visible"] = pair.rgb
    if pair.thermal:
        levels = scene_levels(pair.thermal) if pair.thermal.measured else None
        layers["Thermal"] = heat_picture(to_display(pair.thermal.values, levels))
    if len(layers) == 2:
        layers["Fused"] = panorama.fused
    return write_frame(out, pair.name, layers, thermal=pair.thermal, tints=seams)


def _views_frame(out: Path, panorama: Panorama, seams: dict[str, Tint]) -> ReportFrame:
    names = {placement.index: placement.name for placement in panorama.layout.placements}
    cycled = np.where(panorama.sources > 0, (panorama.sources - 1) % 255 + 1, 0).astype(np.uint8)
    tint = Tint.of_mask(cycled, ["", *(names.get(index, str(index)) for index in range(255))])
    tint = tint if len(tint.legend) <= 20 else replace(tint, legend=())
    return write_frame(out, "views", {"Fused": panorama.fused}, tints={"Views": tint, **seams})


def _facts(layout: Layout) -> dict[str, object]:
    return {
        "Views placed": f"{len(layout.placements)} of {layout.view_count}",
        "Size": f"{layout.size_hw[1]} x {layout.size_hw[0]}",
        "Projection": "cylinder" if layout.placements[0].cylinder else "plane",
    }


def _table(layout: Layout) -> Table:
    areas = np.bincount(layout.owners.ravel(), minlength=len(layout.placements) + 1)[1:]
    rows = []
    for view, area in sorted(zip(layout.placements, areas, strict=True), key=lambda item: item[0].index):
        x, y = view.outline().mean(axis=0)
        warp = "none" if view.warp is None else f"up to {np.linalg.norm(view.warp, axis=2).max():.1f} px"
        rows.append((view.name, f"{x:.0f}, {y:.0f}", f"{area / max(1, areas.sum()):.0%}", warp))
    return Table("Views", ("View", "Centre", "Share of the picture", "Local warp"), rows)
