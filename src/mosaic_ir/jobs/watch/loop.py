"""Takes what the source gives until it ends or is told to, and keeps the report fresh."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from time import monotonic

from mosaic_ir.errors import Problem
from mosaic_ir.jobs.watch.summary import write_report
from mosaic_ir.jobs.watch.watcher import Watcher
from mosaic_ir.pair import Pair
from mosaic_ir.report.progress import progress, say
from mosaic_ir.report.watch import worded_time
from mosaic_ir.sources import Source
from mosaic_ir.sources.live.source import Outage
from mosaic_ir.tracking.events import Event

REPORT_EVERY = 30.0  # seconds

Item = Pair | Problem | Outage | float


class Loop:
    """`offset` is added to the source's times. `every` spaces out frames that have none."""

    def __init__(self, out: Path, source: Source, watcher: Watcher, offset: float, every: int) -> None:
        self._out, self._source, self._watcher, self._offset = out, source, watcher, offset
        self._problems, self._notes = list(source.problems), list[str]()
        self._outages: list[Event] = []
        self._still_period = every / watcher.options.fps
        if offset:
            self._notes.append("This watch was resumed. The time watched and the frames are those since then.")
        if source.fps is None:
            self._notes.append(f"Frames in a folder are taken to come at {watcher.options.fps:g} a second (--fps).")

    def run(self, items: Iterable[Item], stopped: Callable[[], bool]) -> list[Problem]:
        watcher, page, due = self._watcher, self._out / "index.html", monotonic()
        if watcher.live:
            say(f"Watching. Ctrl-C ends it. {page} is renewed every {REPORT_EVERY:g} seconds.")
        try:
            with progress("Frames", self._source.count, show=not watcher.live) as advance:
                for index, item in enumerate(items):
                    self._take(item, index)
                    advance()
                    if stopped():
                        self._notes += [f"Stopped at {worded_time(watcher.time)}, before the end."] * (not watcher.live)
                        break
                    if watcher.frames and monotonic() >= due:
                        self._report("The watch was still running when this was written.")
                        due = monotonic() + REPORT_EVERY
        finally:
            watcher.close()
            facts = self._report()
        for note in (*self._notes, *self._source.notes):
            say(f"note: {note}")
        say(f"{', '.join(f'{key}: {value}' for key, value in facts.items())}. See {page}")
        return self._problems

    def _take(self, item: Item, index: int) -> None:
        if isinstance(item, Pair):
            time = index * self._still_period if self._source.fps is None else self._offset + (item.time or 0)
            self._watcher.see(item, time)
            self._report_outages(time)
        elif isinstance(item, Problem):
            self._problems.append(item)
        elif isinstance(item, Outage):
            self._outages.append(Event("restored" if item.over else "lost", None, {"band": item.band}))
            if not item.over:  # a return waits for the frame that shows it
                self._report_outages(self._offset + item.time)
        else:
            self._watcher.idle(self._offset + item)

    def _report_outages(self, time: float) -> None:
        if self._outages:
            self._watcher.report(self._outages, time, datetime.now().astimezone())
            self._outages = []

    def _report(self, *notes: str) -> dict[str, object]:
        return write_report(self._out, self._watcher, self._source, self._problems, [*self._notes, *notes])
