"""One band, read on its own thread as fast as it comes, so that no delay can build up in a buffer."""

from __future__ import annotations

import atexit
import threading
from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import numpy as np

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.video import Video, VideoFrame
from mosaic_ir.sources.live.address import is_live, shown
from mosaic_ir.sources.live.camera import Camera

THREAD = "camera"
RETRY = 0.5  # seconds between attempts to connect
LATE_RETRY = 5.0  # the same after a minute of them
STALLED = 2.0  # seconds without a frame after which an open connection counts as lost
LOST_PERIODS = 5  # a camera of few frames a second is given so many of them
KEPT = 0.3  # seconds of frames, besides those that wait for the other band
MAX_KEPT = 400  # frames, however they burst in


class Arrival(NamedTuple):
    number: int
    time: float  # on the monotonic clock, less the band's delay
    pixels: np.ndarray


class Stream:
    """A camera is reconnected for ever. A video file plays once, at its own pace.

    `delay` is how late this band arrives, and `wait` how long its frames must wait for the other's.
    """

    def __init__(
        self, given: object, thermal: bool, news: threading.Condition, delay: float, wait: float, option: str = ""
    ) -> None:
        self.name, self.delay = f"{option} {shown(given)}".strip(), delay  # two bands often share their host
        self.camera = Camera(given, thermal) if is_live(given) else None
        self.file = None if self.camera else Path(str(given))
        if self.file and not self.file.is_file():
            raise MosaicError(f"{given} is no video file. Beside a camera, give another camera or one video.")
        self._video = Video(self.file, thermal) if self.file else None
        self._news, self._keep = news, wait + KEPT
        self._thread: threading.Thread | None = None
        self._closing = threading.Event()
        self.frames: deque[Arrival] = deque(maxlen=MAX_KEPT)  # read it only while holding `news`
        self.period = 0.1  # seconds between frames, lately
        self.connected = self.ended = False
        self.failure: BaseException | None = None

    @property
    def recorded(self) -> bool:
        return self.camera is None or self.camera.recorded

    @property
    def lost(self) -> bool:
        with self._news:
            if self.recorded or not self.frames:
                return False
            silent = monotonic() - self.delay - self.frames[-1].time
        return silent > max(STALLED if self.connected else RETRY, LOST_PERIODS * self.period)

    def start(self) -> None:
        """From the beginning, if it is a recording."""
        self.close()
        self.join()
        self._closing.clear()
        self.frames.clear()
        self.ended = False
        self._thread = threading.Thread(target=self._run, name=THREAD, daemon=True)
        atexit.register(self._wait_at_exit)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()

    def join(self, timeout: float | None = None) -> None:
        if self._thread:
            self._thread.join(timeout)
            if not self._thread.is_alive():
                atexit.unregister(self._wait_at_exit)

    def _wait_at_exit(self) -> None:
        """A thread that comes back from FFmpeg while Python shuts down aborts the process."""
        self.close()
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        try:
            while not self._closing.is_set():
                began = monotonic()
                self._play()
                self.connected = False
                if not self.frames and self.camera and not self._closing.is_set():
                    raise MosaicError(f"{self.name} sends no video. {self.camera.why_silent()}")
                if self.recorded or not self.frames:
                    break
                # An address that serves one picture at a time is asked again at once.
                silent = monotonic() - self.delay - self.frames[-1].time
                pause = 0.1 if silent < RETRY else RETRY if silent < 60 else LATE_RETRY
                self._closing.wait(began + pause - monotonic())
        except BaseException as error:  # raised again where the pairs are taken
            self.failure = error
        with self._news:
            self.ended = True
            self._news.notify_all()

    def _play(self) -> None:
        origin = None
        with closing(self._open()) as frames:
            for frame in frames:
                if self.recorded:
                    origin = monotonic() - frame.time if origin is None else origin
                    self._closing.wait(origin + frame.time - monotonic())
                if self._closing.is_set():
                    return
                self._add(frame.pixels)

    def _open(self) -> Generator[VideoFrame]:
        source = self.camera or self._video
        assert source
        return source.frames()

    def _add(self, pixels: np.ndarray) -> None:
        time, frames = monotonic() - self.delay, self.frames
        with self._news:
            if frames:
                self.period += 0.1 * (min(time - frames[-1].time, 4 * self.period + 0.5) - self.period)
            self.connected = True
            frames.append(Arrival(frames[-1].number + 1 if frames else 0, time, pixels))
            while len(frames) > 2 and frames[0].time < time - self._keep:
                frames.popleft()
            self._news.notify_all()
