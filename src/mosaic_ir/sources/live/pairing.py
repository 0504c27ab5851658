"""Live bands paired by when they arrive."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from time import monotonic
from typing import NamedTuple

from mosaic_ir.sources.live.stream import Arrival, Stream

MAX_SKEW = 0.4  # seconds; an older frame would put a walker in two places, so the other band goes on alone
SLOW_PERIODS = 2.5  # the same for a camera of few frames a second, in its own frames


class Moment(NamedTuple):
    time: float
    frames: list[Arrival | None]  # one for each stream


class ArrivalPairing:
    """Gives the newest moment that both bands have reached. The first stream sets the pace while it flows."""

    def __init__(self, streams: Sequence[Stream], news: threading.Condition, every: int = 1) -> None:
        self._streams, self._news, self._every = streams, news, every
        self._delay = max(stream.delay for stream in streams)
        self._last: tuple[Stream, Arrival] | None = None
        self.dropped = 0  # frames that were passed over because a newer one had come

    def next(self, timeout: float) -> Moment | None:
        deadline = monotonic() + timeout
        with self._news:
            while not (moment := self._newest()) and (left := deadline - monotonic()) > 0:
                self._news.wait(min(left, 0.01) if self._delay else left)
            return moment

    def _newest(self) -> Moment | None:
        horizon = monotonic() - self._delay
        for stream in self._streams:
            lead = next((frame for frame in reversed(stream.frames) if frame.time <= horizon), None)
            if lead and horizon - lead.time <= _patience(stream):
                break
        else:
            return None
        if self._last:
            steps = lead.number - self._last[1].number if self._last[0] is stream else self._every
            if lead.time <= self._last[1].time or steps < self._every:
                return None
            self.dropped += steps // self._every - 1
        self._last = stream, lead
        return Moment(lead.time, [_nearest(each, lead.time) for each in self._streams])


def _nearest(stream: Stream, time: float) -> Arrival | None:
    frame = min(stream.frames, key=lambda frame: abs(frame.time - time), default=None)
    return frame if frame and abs(frame.time - time) <= _patience(stream) else None


def _patience(stream: Stream) -> float:
    return max(MAX_SKEW, SLOW_PERIODS * stream.period)
