"""Clips that start before what set them off. They are coded on another thread, so that no event waits for them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from mosaic_ir.formats.webm import WebmWriter, encode_frame
from mosaic_ir.formats.writing import cannot_write, sync
from mosaic_ir.jobs.watch.budget import CLIPS, DiskBudget
from mosaic_ir.jobs.watch.pictures import Painter, View

FPS = 10
MAX_SECONDS = 60.0  # of one clip, and
MAX_SHARE = 0.25  # of the budget; then the next one begins, so that old footage can go in small pieces
MAX_BEHIND = 3 * FPS  # frames that may wait for the coder, besides those from before the event
FILE_BYTES, FRAME_BYTES = 1000, 200  # the most that WebM adds to a file, and to a frame


@dataclass
class Clip:
    name: str  # below the output folder
    start: float
    continues: bool  # it takes over from a full one, and so starts with no run-up
    size: int = 0
    file: BinaryIO | None = None
    writer: WebmWriter | None = None


class Recorder:
    """A live watch leaves frames out of a clip when the coder falls behind. A recording waits for it."""

    def __init__(self, budget: DiskBudget, painter: Painter, margin: float, live: bool) -> None:
        self._budget, self._painter, self._margin, self._live = budget, painter, margin, live
        self._recent: deque[View] = deque()
        self._passed_over: View | None = None  # the latest frame, if it came too soon after the one before
        self._clip: Clip | None = None
        self._until = 0.0
        self._number = max((clip_number(name) for name in budget.names() if name.endswith(".webm")), default=0)
        self._coder, self._jobs = ThreadPoolExecutor(1), deque[Future[None]]()

    def add(self, view: View) -> None:
        self._passed_over = view if self._recent and _slot(view) == _slot(self._recent[-1]) else None
        if self._budget.limit and not self._passed_over:
            self._take(view)

    def view_at(self, time: float) -> View | None:
        near = [view for view in self._recent if abs(view.time - time) < 1 / FPS]
        return min(near, key=lambda view: abs(view.time - time), default=None)

    def reveal(self, track_ids: list[int]) -> None:
        """Mark these tracks in the seconds before they were known to move."""
        for view in self._recent:
            view.marks.extend(view.unmoved.pop(each) for each in track_ids if each in view.unmoved)

    def tick(self, time: float) -> None:
        if time > self._until:
            self._end()

    def keep(self, time: float, event: bool) -> Clip | None:
        """Record from the margin before `time` until the margin after it. Returns the clip that shows `time`."""
        if not self._recent:
            return None
        self._until = time + self._margin
        if event and self._passed_over:
            self._take(self._passed_over)
            self._passed_over = None
        clip = self._clip
        if not clip or (event and clip.continues and clip.start > self._recent[0].time):
            clip = self._begin(self._recent[0].time, continues=False)
            for view in self._recent:
                self._write(clip, view)
        if event:
            self._budget.mark_event(clip.name)
        return clip

    def close(self) -> None:
        self._end()
        self._coder.shutdown()
        while self._jobs:
            self._jobs.popleft().result()

    def _take(self, view: View) -> None:
        self._recent.append(view)
        while self._recent[0].time < view.time - self._margin - 1 / FPS:
            self._recent.popleft()
        self.tick(view.time)
        if clip := self._clip:
            if view.time - clip.start >= MAX_SECONDS or clip.size > MAX_SHARE * self._budget.limit:
                clip = self._begin(view.time, continues=True)
            self._write(clip, view)

    def _begin(self, start: float, continues: bool) -> Clip:
        self._end()
        self._number += 1
        self._clip = clip = Clip(f"{CLIPS}/{self._number:06d}_{start:.2f}s.webm", start, continues)
        path = self._budget.begin_clip(clip.name)

        def begin() -> None:
            if self._budget.reserve(clip.name, FILE_BYTES):
                path.parent.mkdir(exist_ok=True)
                clip.file = self._budget.folder.admit(path).open("wb")
                clip.writer = WebmWriter(clip.file, self._painter.size_hw, FPS)

        self._submit(clip, begin)
        return clip

    def _write(self, clip: Clip, view: View) -> None:
        def write() -> None:
            frame = encode_frame(self._painter.paint(view))
            if clip.writer and self._budget.reserve(clip.name, len(frame) + FRAME_BYTES):
                clip.writer.write(frame, view.time - clip.start)
                clip.size += len(frame)

        self._collect(keep=None if self._live else 1)
        if len(self._jobs) <= MAX_BEHIND + len(self._recent):
            self._submit(clip, write)

    def _end(self) -> None:
        if (clip := self._clip) is None:
            return

        def end() -> None:
            size = 0
            if clip.file and clip.writer:
                with clip.file:
                    clip.writer.finish()
                    size = clip.file.tell()
                if (path := self._path(clip)).exists():
                    sync(path)
            self._budget.end_clip(clip.name, size)

        self._clip = None
        self._submit(clip, end)

    def _submit(self, clip: Clip, job: Callable[[], None]) -> None:
        def run() -> None:
            try:
                job()
            except OSError as error:
                raise cannot_write(self._path(clip), error) from error

        self._jobs.append(self._coder.submit(run))

    def _collect(self, keep: int | None) -> None:
        """Raise what the finished jobs raised. With `keep`, first wait until no more than so many are left."""
        while self._jobs and (self._jobs[0].done() or (keep is not None and len(self._jobs) > keep)):
            self._jobs.popleft().result()

    def _path(self, clip: Clip) -> Path:
        return self._budget.folder.path / clip.name


def clip_number(name: str) -> int:
    return int(Path(name).stem.partition("_")[0])


def clip_start(name: str) -> float:
    return float(Path(name).stem.partition("_")[2].removesuffix("s"))


def _slot(view: View) -> int:
    return int(view.time * FPS + 0.01)
