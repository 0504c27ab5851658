"""`mosaic stitch`: stills into a panorama, or a fixed rig's videos into one wide video."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from mosaic_ir import stitching
from mosaic_ir.batch.folder import output_folder
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.formats.video import VideoWriter
from mosaic_ir.inference import loading
from mosaic_ir.jobs.stitch.outputs import VIDEO, write_panorama, write_video_page
from mosaic_ir.jobs.stitch.videos import in_step
from mosaic_ir.limits import check_views
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import progress, say
from mosaic_ir.sources import Inputs, Source, open_source, open_videos
from mosaic_ir.stitching.fixed_rig import FixedRig
from mosaic_ir.stitching.layout import Layout
from mosaic_ir.stitching.layout_file import read_layout
from mosaic_ir.stitching.networks.chosen import choose_networks

MAX_TOTAL_PIXELS = 1_000_000_000  # of all views, which are held in memory together


@dataclass(frozen=True)
class StitchOptions:
    method: stitching.Method = "auto"
    projection: stitching.Projection = "auto"
    layout: Path | None = None
    model: str | None = None  # to run over the panorama
    min_score: float = 0.5
    device: str = "auto"
    networks: Path | None = None  # a training run's folder


def stitch(inputs: Inputs, out: Path, plan: StitchOptions, *, overwrite: bool = False) -> list[Problem]:
    layout = read_layout(plan.layout) if plan.layout else None
    models = choose_networks(plan.method, plan.networks).files  # a wrong folder is refused before any view is read
    videos = open_videos(inputs)
    sources = videos if len(videos) > 1 else [open_source(inputs)]
    files = [file for source in sources for file in source.files]
    if len(sources) == 1 and sources[0].fps:
        raise MosaicError(f"{inputs} is one recording. Give a folder with a video for each camera, or still views.")
    with output_folder(out, [*files, *models, *filter(None, [plan.layout])], overwrite=overwrite):
        if len(sources) > 1:
            problems = _videos(sources, files, out, plan, layout)
        else:
            problems = _stills(sources[0], out, plan, layout)
    for note in dict.fromkeys(note for source in sources for note in source.notes):
        say(note)
    say(f"See {out / 'index.html'}")
    return problems


def _stills(source: Source, out: Path, plan: StitchOptions, layout: Layout | None) -> list[Problem]:
    check_views(source.count or 0)
    predictor = loading.load_model(plan.model, device=plan.device) if plan.model else None
    views, problems, pixels = [], list(source.problems), 0
    with progress("Reading", source.count) as advance:
        for item in source.pairs():
            if isinstance(item, Problem):
                problems.append(item)
            else:
                views.append(item.aligned())  # lets go of a large photo
                pixels += item.size_hw[0] * item.size_hw[1]
            if pixels > MAX_TOTAL_PIXELS:
                raise MosaicError("the views pass the limit of a gigapixel in all. Shrink them, or stitch in groups.")
            advance()
    if problems and (layout or len(views) < 2):  # with a layout, every later view would take its neighbour's place
        raise MosaicError(f"cannot stitch without {problems[0].name}: {problems[0].reason}")
    if layout:
        panorama = stitching.repaint(views, layout, plan.method, networks=plan.networks, device=plan.device)
    else:
        panorama = _stitched(views, plan)
    write_panorama(
        panorama,
        out,
        predictor=predictor,
        min_score=plan.min_score,
        notes=source.notes,
        problems=problems,
        inputs=source.files,
    )
    return [*problems, *panorama.dropped]


def _videos(
    sources: Sequence[Source], files: list[Path], out: Path, plan: StitchOptions, layout: Layout | None
) -> list[Problem]:
    if plan.model or plan.method == "network":
        raise MosaicError("--predict and --method network take still views. Leave them out for a rig's videos.")
    check_views(len(sources))
    problems = list(sources[0].problems)
    if problems and layout:
        raise MosaicError(f"cannot stitch without {problems[0].name}: {problems[0].reason}")
    moments = in_step(sources, problems)
    first = next(moments)
    if layout:
        problems += layout.left_out(first)
    else:
        panorama = _stitched(first, plan)
        layout = panorama.layout
        problems += panorama.dropped
    rig, count = FixedRig(layout, first), 0
    with VideoWriter(out / VIDEO, sources[0].fps or 1) as video, progress("Frames", sources[0].count) as advance:
        for frame in rig.play(chain([first], moments)):
            video.write(frame)
            count += 1
            advance()
    notes = [f"{source.name}: {note}" for source in sources for note in source.notes]
    write_video_page(out, layout, count, notes, problems, files)
    return problems


def _stitched(views: list[Pair], plan: StitchOptions) -> stitching.Panorama:
    with progress("Linking", len(views), done=1) as advance:
        return stitching.stitch(
            views, plan.method, projection=plan.projection, networks=plan.networks, device=plan.device, advance=advance
        )
