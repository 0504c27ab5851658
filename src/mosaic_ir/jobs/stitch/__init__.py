"""`mosaic stitch`: stills into a panorama, or a fixed rig's videos into one wide video."""

from __future__ import annotations

from pathlib import Path

from mosaic_ir.batch.folder import output_folder
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.jobs.stitch.options import StitchOptions
from mosaic_ir.jobs.stitch.stills import stitch_stills
from mosaic_ir.jobs.stitch.videos import stitch_videos
from mosaic_ir.report.progress import say
from mosaic_ir.sources import Inputs, open_source, open_videos
from mosaic_ir.stitching.layout_file import read_layout
from mosaic_ir.stitching.networks.choice import choose_networks

__all__ = ["StitchOptions", "stitch"]


def stitch(
    inputs: Inputs, out: Path, options: StitchOptions, *, overwrite: bool = False, resume: bool = False
) -> list[Problem]:
    layout = read_layout(options.layout) if options.layout else None
    models = choose_networks(options.method, options.networks).files  # a wrong folder is refused before any reading
    videos = open_videos(inputs)
    if len(videos) == 1:
        raise MosaicError(f"{inputs} is one recording. Give a folder with a video for each camera, or still views.")
    if resume and not videos:
        raise MosaicError("--resume is for a rig's videos. Still views are stitched in one go: use --overwrite.")
    sources = videos or [open_source(inputs)]
    files = [*(file for source in sources for file in source.files), *models, *filter(None, [options.layout])]
    with output_folder(out, files, overwrite=overwrite, resume=resume) as folder:
        if videos:
            problems = stitch_videos(inputs, videos, folder, options, layout)
        else:
            problems = stitch_stills(sources[0], out, options, layout)
    for note in dict.fromkeys(note for source in sources for note in source.notes):
        say(note)
    say(f"See {out / 'index.html'}")
    return problems
