"""What is gathered about a track while it lasts, for its row and its card."""

from __future__ import annotations

from datetime import datetime

import numpy as np

from mosaic_ir.jobs.watch.pictures import Painter, View
from mosaic_ir.jobs.watch.records import Line
from mosaic_ir.measurements import Measurement
from mosaic_ir.tracking import Track
from mosaic_ir.tracking.events import feet_of

MAX_PATH = 32  # points


class History:
    def __init__(self, track: Track, clock: datetime | None) -> None:
        self.track, self._clock = track, clock
        self.portrait: np.ndarray | None = None  # its best look, until that is saved
        self.picture: str | None = None
        self.clip: Line = {}
        self.places: dict[str, dict[str, None]] = {"zone": {}, "line": {}}  # names, in order
        self._path, self._stride = [feet_of(track.box)], 1
        self._frames, self._scores, self._best = 0, 0.0, 0.0
        self._hottest: Measurement | None = None

    def add(self, view: View, painter: Painter, measured: Measurement | None) -> None:
        track = self.track
        self._frames, self._scores = self._frames + 1, self._scores + track.score
        if self._frames % self._stride == 0:
            self._path.append(feet_of(track.box))
            if len(self._path) > MAX_PATH:
                self._path, self._stride = self._path[::2], 2 * self._stride
        if measured and (not self._hottest or measured.highest > self._hottest.highest):
            self._hottest = measured
        merit = track.score**2 * len(view.bands) * float(np.prod(track.box[2:] - track.box[:2])) ** 0.25
        if merit > 1.05 * self._best:
            self._best, self.portrait = merit, painter.portrait(view, track.box)

    def row(self) -> Line:
        track, hottest = self.track, self._hottest
        path = np.rint([*self._path, feet_of(track.box)]).astype(int).tolist()
        return {
            "id": track.id,
            "class": track.name,
            "first": round(track.first, 3),
            "last": round(track.last, 3),
            "clock": self._clock and self._clock.isoformat(timespec="seconds"),
            "frames": track.frames,
            "score": round(self._scores / self._frames, 3),
            "highest": hottest and round(hottest.highest, 2),
            "unit": hottest and hottest.unit,
            **dict(zip(("first_x", "first_y", "last_x", "last_y"), (*path[0], *path[-1]), strict=True)),
            "zones": "; ".join(self.places["zone"]),
            "lines": "; ".join(self.places["line"]),
            "picture": self.picture,
            **self.clip,
            "path": path,
        }
