"""The files of one frame's prediction, and the record of it that the lists and the page are made from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mosaic_ir import fusion
from mosaic_ir.batch.video_spool import VideoSpool
from mosaic_ir.findings.sky import scene_levels
from mosaic_ir.formats.images import write_image
from mosaic_ir.geometry import SizeHW
from mosaic_ir.jobs.predict.finds import Find, HotFind, detections_in
from mosaic_ir.jobs.predict.named_file import NamedFile
from mosaic_ir.pair import Pair
from mosaic_ir.report.colours import palette_colours
from mosaic_ir.report.drawing import Mark, Scale, Tint, annotate, heat_picture, shrink, tints_of
from mosaic_ir.report.frames import PICTURE_SIDE, THERMAL, ReportFrame, write_frame
from mosaic_ir.results import Prediction
from mosaic_ir.thermal import Radiometry, Unit, to_display

_LEGIBLE = 640  # pixels


@dataclass(frozen=True)
class Predicted:
    name: str
    file_name: str
    time: float | None
    skew: float
    frozen: bool
    size_hw: SizeHW  # of the named file
    radiometry: Radiometry | None
    detections: list[Find] | None  # None where none were looked for
    hotspots: list[HotFind] | None
    files: list[str] = field(default_factory=list)
    frame: ReportFrame | None = None  # for the page
    unit: Unit | None = None

    @property
    def marks(self) -> list[Mark] | None:
        if self.detections is None and self.hotspots is None:
            return None
        return [find.mark for finds in (self.detections, self.hotspots) for find in finds or ()]


def write_prediction(
    out: Path,
    pair: Pair,
    prediction: Prediction,
    *,
    hotspots: list[HotFind] | None = None,
    named: NamedFile | None = None,
    fused: np.ndarray | None = None,
    tints: Mapping[str, Tint] | None = None,
    spool: VideoSpool | None = None,
    on_page: bool = True,
) -> Predicted:
    """Write the mask, the saliency map, the overlay (to `spool`, if given) and the page's pictures.

    `tints` are shown in the page besides the prediction's own.
    """
    named, own_tints = named or NamedFile.of(pair), tints_of(prediction)
    record = _record(pair, prediction, hotspots, named)
    grid = pair.aligned()
    levels = scene_levels(pair.thermal) if pair.thermal and pair.thermal.measured else None
    display = to_display(grid.thermal.values, levels or grid.thermal.levels) if grid.thermal else None
    pictures = {
        f"masks/{pair.name}.png": prediction.mask,
        f"saliency/{pair.name}.png": own_tints["Saliency"].indices if "Saliency" in own_tints else None,
    }
    if named.is_written:
        pictures[named.name] = display if grid.rgb is None else grid.rgb
    scale = Scale(palette_colours("white-hot"), levels, pair.thermal.unit) if levels and pair.thermal else None
    # A hot spot's label is wider than a small sensor's whole frame.
    zoom = 1 if hotspots is None else max(1, _LEGIBLE // max(pair.size_hw))
    marks = [mark.enlarged(zoom) for mark in record.marks or ()]
    bands = [
        annotate(cv2.resize(annotate(band, (), own_tints.values()), None, fx=zoom, fy=zoom), marks, scale=its_scale)
        for band, its_scale in ((grid.rgb, None), (display, scale))
        if band is not None
    ]
    overlay = np.concatenate(bands, axis=0 if pair.size_hw[1] > 2 * pair.size_hw[0] else 1)
    if spool:
        spool.add(pair.name, overlay)
    else:
        pictures[f"overlays/{pair.name}.jpg"] = shrink(overlay, 8 * PICTURE_SIDE)  # JPEG ends at 65,500 pixels
    files = []
    for name, picture in pictures.items():
        if picture is not None:
            write_image(out / name, picture)
            files.append(name)
    if not on_page:
        return replace(record, files=files)

    layers = {} if grid.rgb is None else {"Visible": grid.rgb}
    if display is not None:
        layers[THERMAL] = heat_picture(display)
    if len(layers) == 2:
        layers["Fused"] = fusion.fuse(grid) if fused is None else fused
    shown: dict[str, Any] = {"marks": record.marks, "tints": {**own_tints, **(tints or {})}, "notes": _notes(record)}
    frame = write_frame(out, pair.name, layers, thermal=pair.thermal, levels=levels, **shown)
    return replace(record, files=[*files, *frame.files], frame=frame)


def _record(pair: Pair, prediction: Prediction, hotspots: list[HotFind] | None, named: NamedFile) -> Predicted:
    detections = None if prediction.detections is None else detections_in(pair, prediction.detections)
    return Predicted(
        pair.name,
        named.name,
        pair.time,
        pair.capture.skew,
        pair.capture.frozen,
        named.size_hw,
        pair.thermal.radiometry if pair.thermal else None,
        detections and [replace(find, file_box=named.box(pair, find.box)) for find in detections],
        hotspots and [replace(spot, file_box=named.box(pair, spot.box)) for spot in hotspots],
        unit=pair.thermal.unit if pair.thermal else None,
    )


def _notes(record: Predicted) -> list[str]:
    notes = [] if record.time is None else [f"At {record.time:.2f} s."]
    if record.frozen:
        notes.append("The thermal camera is frozen here: it repeats an earlier frame.")
    return [*notes, *filter(None, [record.radiometry and record.radiometry.method])]  # type: ignore[list-item]
