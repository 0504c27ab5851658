"""Two videos on one clock."""

from __future__ import annotations

from collections.abc import Generator
from typing import Generic, Protocol, TypeVar

import cv2
import numpy as np

from mosaic_ir.formats.video import TICK, Cue, VideoFrame, number_at

MIN_FREEZE = 0.25  # seconds; a 9 Hz camera repeats each frame for less

Content = TypeVar("Content", covariant=True)


class Timed(Protocol[Content]):
    times: np.ndarray
    period: float

    def cues(self, start: float = 0) -> Generator[Cue[Content]]: ...


class Playhead(Generic[Content]):
    """A recording being played. A frame is converted only if it is read."""

    def __init__(self, recording: Timed[Content], start: float = 0) -> None:
        self._recording, self._cues = recording, recording.cues(start)
        self._cue = next(self._cues, None)
        self._content: Content | None = None
        self.ended = self._cue is None
        self.number, self.time = (self._cue.number, self._cue.time) if self._cue else (-1, -recording.period)

    @property
    def end(self) -> float:
        return self.time + self._recording.period

    def read(self) -> Content:
        if self._content is None:
            assert self._cue
            self._content = self._cue.read()
        return self._content

    def advance(self) -> bool:
        self._cue = next(self._cues, None)
        if self._cue:
            self.number, self.time, self._content = self._cue.number, self._cue.time, None
        self.ended = self._cue is None
        return not self.ended

    def follow(self, time: float) -> bool:
        """Play on to the frame that is nearest to `time`. False if the recording ends before it."""
        times = self._recording.times
        while not self.ended:
            coming = number_at(times, self.time) + 1
            if time <= (self.time + (times[coming] if coming < len(times) else self.end)) / 2 + TICK / 2:
                return True
            if coming >= len(times) - 1:  # once the decoder has run out, it no longer gives the last frame
                self.read()
            self.advance()
        return self._content is not None and time < self.end - 2 * TICK

    def close(self) -> None:
        self._cues.close()


class Freezes:
    """The spans in which a thermal camera repeats one frame, as it does while it recalibrates."""

    def __init__(self, lossless: bool = False) -> None:
        self._lossless = lossless
        self.spans: dict[float, float] = {}
        self._held: tuple[float, np.ndarray, np.ndarray] | None = None  # since when, and both bands at that time

    def update(self, visible: VideoFrame, values: np.ndarray) -> bool:
        """Whether these thermal values are a repeat."""
        scene, heat = (cv2.resize(band, (80, 60), interpolation=cv2.INTER_AREA) for band in (visible.pixels, values))
        # A codec changes a repeated frame a little, and most at a keyframe, which must not end a freeze.
        slack = 0 if self._lossless else 8 if self._held and self._held[0] in self.spans else 3
        if self._held is None or (np.abs(heat - self._held[2]) > slack).any():
            self._held = visible.time, scene, heat
        since, scene_then, _ = self._held
        # A scene in which nothing moves is not a freeze. With one video there is no telling the two apart.
        if visible.time - since >= MIN_FREEZE and (since in self.spans or cv2.absdiff(scene, scene_then).max() > 24):
            self.spans[since] = visible.time
        return since in self.spans
