"""events.jsonl and tracks.csv. Both grow a line at a time, and memory holds only the totals and the latest lines."""

from __future__ import annotations

import csv
import io
import json
import os
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mosaic_ir.batch.folder import OutputFolder
from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.lists import as_text
from mosaic_ir.formats.writing import cannot_write

EVENTS, TRACKS = "events.jsonl", "tracks.csv"
COLUMNS = (
    *("id", "class", "first", "last", "clock", "frames", "score", "highest", "unit"),
    *("first_x", "first_y", "last_x", "last_y", "zones", "lines", "picture", "clip", "clip_time"),
)
LATEST = 1000  # events, and tracks, that the report shows

Line = dict[str, Any]


class Records:
    """Reads what an earlier run left, where the folder is being resumed."""

    def __init__(self, folder: OutputFolder) -> None:
        folder.begin()
        self._events, self._tracks = (folder.admit(folder.path / name) for name in (EVENTS, TRACKS))
        self.events, self.tracks = deque[Line](maxlen=LATEST), deque[Line](maxlen=LATEST)
        self.classes = Counter[str]()  # of the tracks that have ended
        self.passes = Counter[tuple[str, str, str]]()  # by zone or line, direction and class
        self.event_count, self.last_id, self.last_time = 0, 0, 0.0
        self.clips_with_events: set[str] = set()  # of the earlier run
        try:
            self._read()
        except (ValueError, KeyError, TypeError, csv.Error) as error:
            raise MosaicError(
                f"cannot resume {folder.path}: {EVENTS} or {TRACKS} was edited. Restore it, or choose another -o."
            ) from error

    def add_event(self, event: Line) -> None:
        _append(self._events, json.dumps(event) + "\n")
        self._count_event(event)

    def add_track(self, track: Line) -> None:
        _append(self._tracks, _row(as_text(track.get(column)) for column in COLUMNS))
        self._count_track(track)

    def _count_event(self, event: Line) -> None:
        self.events.append(event)
        self.event_count, self.last_time = event["number"], max(self.last_time, event["time"])
        self.last_id = max(self.last_id, event.get("track", 0))
        if event["event"] in ("enter", "cross"):
            self.passes[event.get("zone") or event["line"], event.get("direction", ""), event["class"]] += 1

    def _count_track(self, track: Line) -> None:
        self.tracks.append(track)
        self.classes[track["class"]] += 1
        self.last_id, self.last_time = max(self.last_id, track["id"]), max(self.last_time, track["last"])

    def _read(self) -> None:
        for path in (self._events, self._tracks):
            with path.open("a+b") as file:  # a power cut may have left half a line
                file.seek(0)
                file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        with self._events.open("rb") as lines:
            for event in map(json.loads, lines):
                self._count_event(event)
                if event.get("clip") and (self._events.parent / event["clip"]).exists():
                    self.clips_with_events.add(event["clip"])
        with self._tracks.open(encoding="utf-8-sig", newline="") as table:
            for row in csv.DictReader(table):
                self._count_track(_typed(row))
        if not self._tracks.stat().st_size:
            _append(self._tracks, _row(COLUMNS))


def _typed(row: Mapping[str, str]) -> Line:
    numbers = {key: float(row[key]) for key in ("first", "last", "score", "highest", "clip_time") if row[key]}
    return {key: row[key] or None for key in COLUMNS} | numbers | {"id": int(row["id"])}


def _row(cells: Iterable[object]) -> str:
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue()


def _append(path: Path, line: str) -> None:
    """On the disk when it returns."""
    try:
        with path.open("ab") as file:
            file.write(line.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise cannot_write(path, error) from error
