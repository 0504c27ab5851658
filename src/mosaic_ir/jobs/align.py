"""`mosaic align`: find the rig, store it, and show what it does."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from mosaic_ir.alignment.calibrate import judge
from mosaic_ir.alignment.edges import Shot
from mosaic_ir.alignment.points import rig_from_points
from mosaic_ir.batch.folder import output_folder
from mosaic_ir.batch.runner import run_batch
from mosaic_ir.batch.settings import input_settings
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.formats.writing import write_bytes
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import heat_picture
from mosaic_ir.report.page import Page, ReportFrame, write_frame, write_page
from mosaic_ir.report.progress import say
from mosaic_ir.rig import NO_RIG, Rig
from mosaic_ir.sources import Inputs, find_source, open_source
from mosaic_ir.sources.source import POOLED, Source, shots_of
from mosaic_ir.thermal import to_display

_BASES = {"pictures": "the pictures", "metadata": "the camera's metadata", "points": "your points", "given": "a file"}


@dataclass(frozen=True)
class _Aligned:
    files: list[str]
    frame: ReportFrame | None  # for the page
    own_placement: bool = False


def align(
    inputs: Inputs, out: Path, points: Path | None = None, *, overwrite: bool = False, resume: bool = False
) -> list[Problem]:
    source: Source = find_source(inputs)
    if points and inputs.rig:
        raise MosaicError("--points and --rig each say how the bands line up. Give one of them.")
    if points:
        shot = shots_of(source.both_bands(POOLED))[0][0]
        rig, missed = rig_from_points(points, shot.rgb.size_hw, shot.thermal.size_hw)
        facts = _facts(rig) | {"Points missed by": f"{missed:.1f} thermal pixels on average"}
    else:
        rig = source.calibrate()
        facts = _facts(rig)
    if points or source.fps:
        # Of a video only a few frames are kept, to judge the rig by.
        every = inputs.every * ((source.count or 1) // POOLED + 1 if source.fps else 1)
        source = open_source(replace(inputs, rig=rig, every=every))
        source.files += [Path(file) for file in (points, inputs.rig) if isinstance(file, str | Path) and file != NO_RIG]

    with output_folder(out, source.files, overwrite=overwrite, resume=resume) as folder:
        finished = run_batch(
            source,
            folder,
            settings={"command": "align"} | input_settings(inputs) | {"rig": rig.thermal_from_rgb.round(6).tolist()},
            process=lambda pairs: map(_check_bands, pairs),
            write=lambda pair, _: _write_pair(out, pair, rig),
            record=_Aligned,
            files_of=lambda record: record.files,
        )
        if finished is None:
            return []
        write_bytes(out / "rig.json", rig.to_json())
        if apart := sum(record.own_placement for record in finished.records):
            facts["Pairs that the rig does not fit"] = f"{apart}, each aligned by itself"
        frames = (record.frame for record in finished.records if record.frame)
        problems, notes = finished.problems, finished.notes
        write_page(
            out, Page("Alignment", facts, frames, problems, notes=notes, files=["rig.json"], inputs=source.files)
        )
    say("; ".join(f"{fact}: {value}" for fact, value in facts.items()))
    say(f"Judge it in {out / 'index.html'}, and pass --rig {out / 'rig.json'} to other commands.")
    return finished.problems


def _check_bands(pair: Pair) -> None:
    if pair.rgb is None or not pair.thermal:
        raise MosaicError("it has only one band, so there is nothing to align. Leave it out.")


def _facts(rig: Rig) -> dict[str, str]:
    return {
        "Found from": _BASES[rig.basis],
        "Confidence": "not measured" if rig.confidence is None else f"{rig.confidence} (unrelated bands reach about 6)",
        "Visible pixels per thermal pixel": f"{rig.zoom:.3f}",
        "Lens distortion": f"{rig.distortion:.3f}",
    }


def _write_pair(out: Path, recorded: Pair, rig: Rig) -> _Aligned:
    pair, name = recorded.aligned(), recorded.name
    assert pair.rgb is not None and pair.thermal
    display, files = to_display(pair.thermal.values), []
    overlay = _overlay(pair.rgb, display, recorded)
    pictures = {f"aligned/vi/{name}.png": pair.rgb, f"valid/{name}.png": pair.valid, f"overlays/{name}.jpg": overlay}
    if pair.thermal.measured or np.isnan(pair.thermal.values).any():
        files.append(f"aligned/ir/{name}.tiff")
        write_thermal(out / files[0], pair.thermal)
    else:
        pictures[f"aligned/ir/{name}.png"] = to_display(pair.thermal.values, (0, 255))
    for file, picture in pictures.items():
        write_image(out / file, picture)
    own = not (recorded.rig and np.allclose(recorded.rig.thermal_from_rgb, rig.thermal_from_rgb))
    notes = [_verdict(recorded, own)]
    layers = {"Visible": pair.rgb, "Thermal": heat_picture(display), "Thermal edges on visible": overlay}
    frame = write_frame(out, name, layers, thermal=pair.thermal, notes=notes)
    return _Aligned([*files, *pictures, *frame.files], frame, own)


def _verdict(pair: Pair, own: bool) -> str:
    """The rig's confidence is that of all pairs together, and says nothing of this one."""
    assert pair.rgb is not None and pair.thermal
    judged = judge([Shot.of(pair.rgb, pair.thermal)], pair.rig)
    if judged.better:
        return "The rig does not fit this pair: its edges agree at another placement."
    placement = (
        f"has a placement of its own, at {pair.rig.zoom if pair.rig else 1:.3f} visible pixels per thermal pixel"
    )
    agreement = f"agree with confidence {judged.agreement:.1f}" if judged.confirmed else "are too few to confirm it"
    return f"This pair {placement if own else 'is placed by rig.json'}. Its edges {agreement}."


def _overlay(rgb: np.ndarray, display: np.ndarray, recorded: Pair) -> np.ndarray:
    """The thermal band's strongest edges, drawn on the visible band."""
    assert recorded.thermal
    smooth = cv2.GaussianBlur(
        display.astype(np.float32), (0, 0), max(1.5, 0.7 * len(display) / len(recorded.thermal.values))
    )
    x, y = (cv2.Sobel(smooth, -1, *order, scale=16).astype(np.int16) for order in ((1, 0), (0, 1)))
    strong = max(float(np.quantile(np.hypot(x[::4, ::4], y[::4, ::4]), 0.9)), 32)
    edges = cv2.Canny(x, y, 0.7 * strong, strong, L2gradient=True)
    edges = cv2.dilate(edges, np.ones((1 + len(edges) // 900,) * 2, np.uint8))
    return np.where(edges[..., None], np.array([255, 0, 255], np.uint8), rgb)
