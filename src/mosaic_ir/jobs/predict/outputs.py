"""The files of one frame's prediction, and the record of it that the lists and the page are made from."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mosaic_ir import fusion
from mosaic_ir.batch.video_spool import VideoSpool
from mosaic_ir.formats.images import write_image
from mosaic_ir.geometry import SizeHW
from mosaic_ir.jobs.predict.finds import Find, HotFind, detections_in
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import Mark, Tint, annotate, heat_picture, shrink
from mosaic_ir.report.frames import PICTURE_SIDE, ReportFrame, write_frame
from mosaic_ir.results import Prediction
from mosaic_ir.thermal import Radiometry, to_display


@dataclass(frozen=True)
class Predicted:
    name: str
    file_name: str
    time: float | None
    skew: float
    frozen: bool
    size_hw: SizeHW
    radiometry: Radiometry | None
    detections: list[Find] | None  # None where none were looked for
    hotspots: list[HotFind] | None
    files: list[str] = field(default_factory=list)
    frame: ReportFrame | None = None  # for the page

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
    fused: np.ndarray | None = None,
    spool: VideoSpool | None = None,
    on_page: bool = True,
) -> Predicted:
    """Write the mask, the saliency map, the overlay (to `spool`, if given) and the page's pictures."""
    record = Predicted(
        pair.name,
        pair.file_name or f"{pair.name}.png",
        pair.time,
        pair.capture.skew,
        pair.capture.frozen,
        pair.size_hw,
        pair.thermal.radiometry if pair.thermal else None,
        None if prediction.detections is None else detections_in(pair, prediction.detections),
        hotspots,
    )
    pictures, tints = {}, {}
    if prediction.mask is not None:
        pictures[f"masks/{pair.name}.png"] = prediction.mask
        tints["Masks"] = Tint.of_mask(prediction.mask, prediction.mask_classes)
    if prediction.saliency is not None:
        pictures[f"saliency/{pair.name}.png"] = grey = (prediction.saliency * 255 + 0.5).astype(np.uint8)
        tints["Saliency"] = Tint.of_saliency(grey)

    grid = pair.aligned()
    display = to_display(grid.thermal.values, grid.thermal.levels) if grid.thermal else None
    bands = [annotate(band, record.marks or (), tints.values()) for band in (grid.rgb, display) if band is not None]
    overlay = np.concatenate(bands, axis=0 if pair.size_hw[1] > 2 * pair.size_hw[0] else 1)
    if spool:
        spool.add(pair.name, overlay)
    else:
        pictures[f"overlays/{pair.name}.jpg"] = shrink(overlay, 8 * PICTURE_SIDE)  # JPEG ends at 65,500 pixels
    for name, picture in pictures.items():
        write_image(out / name, picture)
    if not on_page:
        return replace(record, files=[*pictures])

    layers = {} if grid.rgb is None else {"Visible": grid.rgb}
    if display is not None:
        layers["Thermal"] = heat_picture(display)
    if len(layers) == 2:
        layers["Fused"] = fusion.fuse(grid) if fused is None else fused
    frame = write_frame(
        out, pair.name, layers, thermal=pair.thermal, marks=record.marks, tints=tints, notes=_notes(record)
    )
    return replace(record, files=[*pictures, *frame.files], frame=frame)


def _notes(record: Predicted) -> list[str]:
    notes = [] if record.time is None else [f"At {record.time:.2f} s."]
    if record.frozen:
        notes.append("The thermal camera is frozen here: it repeats an earlier frame.")
    if used := record.radiometry:
        whose = "overridden" if used.overridden else "as in the file"
        notes.append(f"Emissivity {used.emissivity:.2f}, reflected temperature {used.reflected:.1f} °C ({whose}).")
    return notes
