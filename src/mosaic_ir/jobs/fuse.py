"""`mosaic fuse`: one colour picture for each pair, or one video."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mosaic_ir import fusion
from mosaic_ir.batch.folder import output_folder
from mosaic_ir.batch.runner import run_batch
from mosaic_ir.batch.settings import input_settings, model_settings
from mosaic_ir.batch.video_spool import VideoSpool
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.images import write_image
from mosaic_ir.fusion.picture import check_levels, model_for, thermal_grey
from mosaic_ir.fusion.runners import load_runner
from mosaic_ir.pair import Pair
from mosaic_ir.report.drawing import heat_picture
from mosaic_ir.report.frames import ReportFrame, write_frame
from mosaic_ir.report.page import Page, write_page
from mosaic_ir.report.progress import say
from mosaic_ir.sources import Inputs, open_source
from mosaic_ir.thermal import Levels

VIDEO = "fused.webm"


@dataclass(frozen=True)
class FuseOptions:
    method: fusion.Method = "auto"
    model: str | None = None  # in place of the method's own
    levels: Levels | None = None
    suffix: str = "png"


@dataclass(frozen=True)
class Fused:
    name: str
    files: list[str]
    frame: ReportFrame | None  # for the page
    time: float | None = None  # of a video's frame


def fuse(
    inputs: Inputs,
    out: Path,
    options: FuseOptions,
    *,
    device: str = "auto",
    overwrite: bool = False,
    resume: bool = False,
) -> list[Problem]:
    model = model_for(options.method, options.model)
    check_levels(options.levels)
    if inputs.path is None and (inputs.rgb is None) != (inputs.ir is None):
        raise MosaicError("fusion needs both bands. Give --rgb and --ir, or one path that holds both.")
    load_runner(model, device)  # a bad model would otherwise fail every frame in turn
    source = open_source(inputs)
    fps = source.fps
    spool = VideoSpool(out, VIDEO) if fps else None

    def process(pairs: list[Pair]) -> Iterator[np.ndarray]:
        for pair in pairs:
            if pair.rgb is None or pair.thermal is None:
                raise MosaicError(f"it has no {'visible' if pair.rgb is None else 'thermal'} band. Fusion needs both.")
            yield fusion.fuse(pair, levels=options.levels, model=model, device=device)

    def write(pair: Pair, picture: np.ndarray) -> Fused:
        files = [] if spool else [f"fused/{pair.name}.{options.suffix}"]
        if spool:
            spool.add(pair.name, picture)
            return Fused(pair.name, files, None, pair.time)
        write_image(out / files[0], picture)
        frame = _frame(out, pair, picture, options.levels)
        return Fused(pair.name, [*files, *frame.files], frame)

    videos = [VIDEO] if spool else []
    levels = options.levels and list(options.levels)
    with output_folder(out, source.files, overwrite=overwrite, resume=resume) as folder:
        finished = run_batch(
            source,
            folder,
            settings={"command": "fuse", "levels": levels, "format": options.suffix}
            | model_settings(model)
            | input_settings(inputs),
            process=process,
            write=write,
            record=Fused,
            files_of=lambda record: record.files,
        )
        if finished is None:
            return []
        names = [record.name for record in finished.records]
        if spool and fps:
            times = [record.time for record in finished.records]
            spool.finish(names, fps, () if None in times else times)  # older resume state holds no times
        frames = (record.frame for record in finished.records if record.frame)
        facts = {"Frames": len(names), "Model": Path(model).name}
        page = Page("Fusion", facts, frames, finished.problems, notes=finished.notes, files=videos, inputs=source.files)
        write_page(out, page)
    say(f"Frames: {len(names)}. See {out / 'index.html'}")
    return finished.problems


def _frame(out: Path, pair: Pair, picture: np.ndarray, levels: Levels | None) -> ReportFrame:
    grid = pair.aligned()
    assert grid.rgb is not None and grid.thermal
    layers = {"Visible": grid.rgb, "Thermal": heat_picture(thermal_grey(grid.thermal, levels)), "Fused": picture}
    return write_frame(out, pair.name, layers, thermal=pair.thermal)
