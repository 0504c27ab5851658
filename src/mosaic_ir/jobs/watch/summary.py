"""The report of a watch, as it stands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mosaic_ir.errors import Problem
from mosaic_ir.formats.images import write_image
from mosaic_ir.jobs.watch.budget import worded_size
from mosaic_ir.jobs.watch.clips import clip_start
from mosaic_ir.jobs.watch.records import EVENTS, LATEST, TRACKS
from mosaic_ir.jobs.watch.watcher import Watcher
from mosaic_ir.report.page import Page, write_page
from mosaic_ir.report.watch import WatchReport, worded_time
from mosaic_ir.sources import Source
from mosaic_ir.sources.live.source import LiveSource


def write_report(
    out: Path, watcher: Watcher, source: Source, problems: Sequence[Problem], notes: Sequence[str]
) -> dict[str, object]:
    """Returns the headline figures."""
    records, running, files = watcher.records, watcher.open_tracks(), watcher.budget.names()
    classes = records.classes + Counter(track["class"] for track in running)
    backdrops = {}
    for band in watcher.painter.bands if watcher.backdrop else ():
        assert watcher.backdrop
        backdrops[band] = f"report/{band}.jpg"
        write_image(out / backdrops[band], watcher.painter.plain(watcher.backdrop, band))

    facts: dict[str, object] = {"Tracks": classes.total(), "Events": records.event_count}
    facts |= {"Watched": worded_time(watcher.time - watcher.start), "Frames": watcher.frames}
    if isinstance(source, LiveSource):
        facts["Dropped"] = source.dropped
    facts["Model"] = Path(watcher.options.model).name
    notes = [*notes, *source.notes]
    if max(records.classes.total(), records.event_count) > LATEST:
        notes.append(f"The counts cover everything. The lists show the latest {LATEST}; the files below hold all.")
    if deleted := watcher.budget.deleted:
        notes.append(
            f"{deleted} old clips and pictures were deleted to stay within {worded_size(watcher.budget.limit)}."
        )

    report = WatchReport(
        span=(watcher.start, watcher.time),
        tracks=[*records.tracks, *running],
        events=list(records.events),
        classes=classes,
        passes=records.passes,
        clips={name: clip_start(name) for name in sorted(files) if name.endswith(".webm")},
        files=files,
        zones=watcher.zones,
        size_hw=watcher.size_hw,
        backdrops=backdrops,
    )
    page = Page(
        "Watch", facts, (), problems, notes=notes, files=[TRACKS, EVENTS], inputs=source.files, parts=[report.part()]
    )
    write_page(out, page)
    return {**classes, **facts}
