"""A fixed rig's videos into one wide video, which a stopped run carries on with."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from mosaic_ir.batch.folder import OutputFolder
from mosaic_ir.batch.journal import Journal
from mosaic_ir.batch.settings import digest, input_settings
from mosaic_ir.batch.video_spool import VideoSpool
from mosaic_ir.errors import MosaicError, Problem
from mosaic_ir.jobs.stitch.options import StitchOptions, make_panorama
from mosaic_ir.jobs.stitch.outputs import VIDEO, write_video_page
from mosaic_ir.jobs.stitch.playback import in_step
from mosaic_ir.limits import check_views
from mosaic_ir.report.progress import progress, say
from mosaic_ir.sources import Inputs, Source
from mosaic_ir.stitching.fixed_rig import FixedRig
from mosaic_ir.stitching.layout import Layout


@dataclass(frozen=True)
class Painted:
    name: str  # of the first camera's frame
    time: float


def stitch_videos(
    inputs: Inputs, sources: Sequence[Source], folder: OutputFolder, options: StitchOptions, layout: Layout | None
) -> list[Problem]:
    if options.model or options.hotspots or options.method == "network":
        raise MosaicError("--predict, --hotspots and --method network take still views. Leave them out for videos.")
    check_views(len(sources))
    problems = list(sources[0].problems)
    if problems and layout:
        raise MosaicError(f"cannot stitch without {problems[0].name}: {problems[0].reason}")
    journal, spool = Journal(folder.path, Painted), VideoSpool(folder.path, VIDEO)
    if afresh := not (folder.resume and journal.begun):
        folder.start_afresh()
    moments = in_step(sources, problems)
    if (first := next(moments, None)) is None:
        raise MosaicError(f"the videos of {inputs} share no moment. Check that they start together.")
    panorama = make_panorama(first.views, options, layout)  # the same frames give a resumed run the same layout
    problems += panorama.dropped
    if afresh:
        folder.begin()
    journal.begin(_settings(inputs, sources, options), [match for source in sources for match in source.matches])
    done, rig = journal.names(), FixedRig(panorama.layout, first.views)
    shots = ((Painted(moment.name, moment.time), moment.views) for moment in chain([first], moments))
    try:
        with progress("Frames", sources[0].count, done=len(done)) as advance:
            for record, picture in rig.play(shots, skip=lambda record: record.name in done):
                spool.add(record.name, picture)
                journal.add(record.name, record, ())
                advance()
    except KeyboardInterrupt:
        say("Stopped. Add --resume to carry on.")
        raise
    records = list(journal)
    spool.finish((record.name for record in records), sources[0].fps or 1, (record.time for record in records))
    notes = [f"{source.name}: {note}" for source in sources for note in source.notes]
    files = [file for source in sources for file in source.files]
    write_video_page(folder.path, panorama.layout, len(records), notes, problems, files)
    return problems


def _settings(inputs: Inputs, sources: Sequence[Source], options: StitchOptions) -> dict[str, object]:
    # The journal notices a change only in the video that names the frames.
    states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for each in sources for file in each.files]
    return input_settings(inputs) | {
        "command": "stitch",
        "method": options.method,
        "projection": options.projection,
        "crop": options.crop,
        "layout": options.layout and digest(options.layout)[:16],
        "the videos' checksum": f"{zlib.crc32(repr(states).encode()):08x}",
    }
